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

// Signs are the labels by which a row of a table knows its GPU. recipes/nodes/gpus.yaml describes the fields.
type Signs struct {
	Families      globs `json:"families"`
	Products      globs `json:"products"`
	InstanceTypes globs `json:"instanceTypes"`
	Accelerators  globs `json:"accelerators"`
}

func (s Signs) signs() Signs { return s }

var models = Table[struct {
	GPUs []struct {
		Model `json:",inline"`
		Signs `json:",inline"`
	} `json:"gpus"`
}]("gpus.yaml")

// Model returns the node's kind of GPU, which has no name if nothing tells it.
// guessedFrom is the key of the label that told, or "" where GFD has seen the card or the node is known to be that cloud's.
func (n Node) Model() (model Model, guessedFrom string) {
	row, guessedFrom := findRow(n, models().GPUs)
	return row.Model, guessedFrom
}

// findRow returns the first row that GFD's labels match, or else the first that the machine's do, or else the zero one.
func findRow[Row interface{ signs() Signs }](n Node, rows []Row) (found Row, guessedFrom string) {
	for _, row := range rows {
		if signs := row.signs(); signs.Families.match(n.Labels[FamilyLabel]) || signs.Products.match(n.Labels[ProductLabel]) {
			return row, ""
		}
	}
	isCloudsType, _ := n.instanceType()
	inKnownCloud := slices.ContainsFunc(machines().InstanceTypes, func(c cloud) bool { return c.runs(n) })
	for _, key := range MachineLabels() {
		value, labelled := n.Labels[key]
		for _, row := range rows {
			switch signs := row.signs(); {
			case !labelled, !signs.Accelerators.match(value) && (!isCloudsType || !signs.InstanceTypes.match(value)):
			case inKnownCloud:
				return row, ""
			default:
				return row, key
			}
		}
	}
	return found, ""
}

// HasRunADriver reports whether GFD has seen the node's GPU.
func (n Node) HasRunADriver() bool {
	return n.Labels[FamilyLabel] != "" || n.Labels[ProductLabel] != ""
}

// MachineLabels are the keys of the labels that a cloud gives every node of one kind, from its start.
func MachineLabels() []string {
	return append([]string{corev1.LabelInstanceTypeStable, corev1.LabelInstanceType}, machines().AcceleratorLabels...)
}
