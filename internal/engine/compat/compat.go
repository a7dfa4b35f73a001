// Package compat says whether a stack suits a cluster: its nodes' systems and GPUs, its Kubernetes, and the operator that it runs now.
// What suits what is data, in recipes/nodes. It does no I/O.
package compat

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// NotChecked says what aicr had too few facts to judge. It is a note, and fails no command, even with --strict.
const NotChecked finding.Kind = "compatibility-unknown"

// Input is what is judged.
type Input struct {
	Stack *desired.Stack
	Nodes []node.Node

	// KubeVersion is the cluster's. Where it is "", the nodes' kubelets tell.
	KubeVersion string
	// InstalledOperator is the version of the GPU Operator that Stack replaces, or "".
	InstalledOperator string
	// Before is the stack that Stack replaces, or nil.
	Before *desired.Stack
	// Images are the answers for ImagesToLookUp. The table of builds judges an image that has none.
	Images ImageAnswers
	// ConfigMaps has those of SharingConfigMaps that could be read.
	ConfigMaps map[object.Ref]object.Object
}

// Check returns all that does not suit, and a finding of the kind NotChecked for what it could not judge.
func Check(in Input) []finding.Finding {
	return slices.Concat(checkFit(in), checkStacksSharing(in))
}

// CheckRunning is Check for a stack that is installed. It keeps the errors, but for a missing image, which shows in the pods.
// Of sharing it keeps everything, since anyone can change a label or a ConfigMap after the install.
func CheckRunning(in Input) []finding.Finding {
	faults := finding.Select(checkFit(in), func(f finding.Finding) bool { return finding.IsError(f) && f.Kind != NoDriverImage })
	return slices.Concat(faults, checkStacksSharing(in))
}

func checkFit(in Input) []finding.Finding {
	if in.Stack.Operator == nil {
		return checkPlatform(in)
	}
	return slices.Concat(checkPlatform(in), checkFollowing(in), checkValues(in), checkDrivers(in), checkKubernetes(in), checkUpgrade(in))
}
