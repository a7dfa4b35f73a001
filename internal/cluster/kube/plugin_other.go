//go:build !unix

package kube

import "os/exec"

func endWithChildren(*exec.Cmd) {}
