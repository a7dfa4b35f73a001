//go:build unix

package kube

import (
	"os/exec"
	"syscall"
)

// endWithChildren gives cmd a process group, all of which ends with its context. Many plugins are scripts around another program.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
