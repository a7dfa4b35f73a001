package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The labels in which GFD names the GPU. It needs a working driver to write them.
const (
	FamilyLabel  = "nvidia.com/gpu.family"
	ProductLabel = "nvidia.com/gpu.product"
)

// Model is a kind of GPU, and the drivers that run it.
type Model struct {
	Name string `json:"name"`
	// OldestDriver is "" and LastBranch 0 where there is no limit.
	OldestDriver string `json:"oldestDriver"`
	LastBranch   int    `json:"lastBranch"`
	// Modules is open or proprietary where only that kind runs it.
	Modules string `json:"modules"`
	// Guest says that it is a virtual GPU, which only the vGPU guest driver runs.
	Guest bool `json:"guest"`
}

var models = Table[struct {
	GPUs []struct {
		Model         `json:",inline"`
		Families      globs `json:"families"`
		Products      globs `json:"products"`
		InstanceTypes globs `json:"instanceTypes"`
		Accelerators  globs `json:"accelerators"`
	} `json:"gpus"`
}]("gpus.yaml")

// Model returns the node's kind of GPU, which has no name if nothing tells it.
// guessedFrom is the key of the label that told, or "" where GFD has seen the card or the node is known to be that cloud's.
func (n Node) Model() (model Model, guessedFrom string) {
	for _, row := range models().GPUs {
		if row.Families.match(n.Labels[FamilyLabel]) || row.Products.match(n.Labels[ProductLabel]) {
			return row.Model, ""
		}
	}
	isCloudsType, _ := n.instanceType()
	inKnownCloud := slices.ContainsFunc(machines().InstanceTypes, func(c cloud) bool { return c.runs(n) })
	for _, key := range MachineLabels() {
		value, labelled := n.Labels[key]
		for _, row := range models().GPUs {
			switch {
			case !labelled, !row.Accelerators.match(value) && (!isCloudsType || !row.InstanceTypes.match(value)):
			case inKnownCloud:
				return row.Model, ""
			default:
				return row.Model, key
			}
		}
	}
	return Model{}, ""
}

// HasRunADriver reports whether GFD has seen the node's GPU.
func (n Node) HasRunADriver() bool {
	return n.Labels[FamilyLabel] != "" || n.Labels[ProductLabel] != ""
}

// MachineLabels are the keys of the labels that a cloud gives every node of one kind, from its start.
func MachineLabels() []string {
	return append([]string{corev1.LabelInstanceTypeStable, corev1.LabelInstanceType}, machines().AcceleratorLabels...)
}
