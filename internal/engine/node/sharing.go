package node

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/format/gpuoperator"
)

// SharingTable is recipes/nodes/sharing.yaml.
var SharingTable = Table[struct {
	// PluginFields are the fields of a device plugin's configuration, by the path of the map that holds them.
	PluginFields map[string][]string `json:"pluginFields"`
	MIG          []migRow            `json:"mig"`
}]("sharing.yaml")

type migRow struct {
	MIGModel `json:",inline"`
	Signs    `json:",inline"`
}

// MIGModel is a kind of GPU with the sizes of its MIG devices, like 1g.10gb. One without MIG has none.
type MIGModel struct {
	Name  string   `json:"name"`
	Sizes []string `json:"sizes"`
	// Since is the first GPU Operator that has NVIDIA's profiles for it, or "".
	Since string `json:"since"`
}

// MIGModel is Model for what MIG can make of the node's GPU.
func (n Node) MIGModel() (model MIGModel, guessedFrom string) {
	capable := n.Labels["nvidia.com/mig.capable"]
	if capable == "false" {
		return MIGModel{Name: "no MIG"}, ""
	}
	row, guessedFrom := findRow(n, SharingTable().MIG)
	if capable == "true" && len(row.Sizes) == 0 {
		return MIGModel{}, ""
	}
	return row.MIGModel, guessedFrom
}

// Sharing is how a GPU node's GPUs are shared once the site's rules and the operator have labelled it.
type Sharing struct {
	// PluginConfig is the label that picks the device plugin's configuration, or "". MIG is never "".
	PluginConfig, MIG string
	// GetsPlugin and GetsMIGManager say that the operand is on, and that no deploy label keeps it off.
	GetsPlugin, GetsMIGManager bool
}

// NamesDevicesBySize reports whether the node offers MIG devices under names like nvidia.com/mig-1g.10gb.
func (s Sharing) NamesDevicesBySize(operator gpuoperator.Operator) bool {
	return s.MIG != gpuoperator.NoMIG && operator.MIGStrategy() == gpuoperator.StrategyMixed
}

// SharingUnder returns the zero Sharing for a node on which no container gets a GPU, as it is excluded or runs virtual machines.
func (n Node) SharingUnder(operator gpuoperator.Operator, rules []gpuoperator.NodeRule) Sharing {
	settled := maps.Clone(n.Labels)
	operator.Settle(settled, n.Annotations, rules, true)
	plugin, isForContainers := settled[gpuoperator.DeployPrefix+"device-plugin"]
	if !isForContainers {
		return Sharing{}
	}
	return Sharing{
		PluginConfig:   settled[gpuoperator.PluginConfigLabel],
		MIG:            gpuoperator.MIGProfileOf(settled),
		GetsPlugin:     plugin == "true" && operator.Enables("devicePlugin"),
		GetsMIGManager: settled[gpuoperator.DeployPrefix+"mig-manager"] != "false" && operator.Enables("migManager"),
	}
}

// MayShare is a quick test for the nodes of which SharingUnder has anything to say.
func (n Node) MayShare(rules []gpuoperator.NodeRule) bool {
	return n.HasGPU && (gpuoperator.SharingOf(n.Labels) != "" || gpuoperator.HasNotes(n.Annotations) ||
		len(gpuoperator.SharingRulesFor(n.Labels, rules)) > 0)
}

// LabelledUnder returns the node with the labels and the notes that the rules give it.
func (n Node) LabelledUnder(operator gpuoperator.Operator, rules []gpuoperator.NodeRule) Node {
	patch := operator.PlanNode(n.Labels, n.Annotations, rules)
	n.Labels = labels.Merge(n.Labels, nil)
	n.Annotations = labels.Merge(n.Annotations, nil)
	patch.ApplyTo(n.Labels)
	gpuoperator.NodeChange{Labels: patch.Annotations}.ApplyTo(n.Annotations)
	return n
}

// WithoutNotes returns the node as if its labels had been set by hand, so that no rule's absence undoes one.
func (n Node) WithoutNotes() Node {
	n.Annotations = nil
	return n
}
