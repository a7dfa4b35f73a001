package node

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/format/gpuoperator"
)

// GPUResource is what the device plugin advertises, and the key of the usual taint on GPU nodes.
const GPUResource = gpuoperator.GPUResource

// cloud is what one provider's instance types show. recipes/nodes/machines.yaml describes the fields.
type cloud struct {
	Source      string   `json:"source"`
	ProviderIDs []string `json:"providerIDs"`
	Form        globs    `json:"form"`
	Other       globs    `json:"other"`
	NVIDIA      globs    `json:"nvidia"`
}

func (c cloud) runs(n Node) bool {
	return slices.ContainsFunc(c.ProviderIDs, func(prefix string) bool { return strings.HasPrefix(n.ProviderID, prefix) })
}

var machines = Table[struct {
	InstanceTypes     []cloud  `json:"instanceTypes"`
	AcceleratorLabels []string `json:"acceleratorLabels"`
	Virtual           []string `json:"virtual"`
	ControlPlane      []string `json:"controlPlane"`
}]("machines.yaml")

// findGPU goes by the strongest evidence: what has seen the hardware, then what the cloud says, then a hint.
func (n *Node) findGPU() {
	hasNVIDIA, known := n.instanceType()
	namesNVIDIA := func(key string) bool { return strings.HasPrefix(n.Labels[key], "nvidia") }
	switch {
	case n.IsWindows() || n.matchesAny(machines().Virtual):
	case n.AdvertisesGPUs, n.NFDFoundNVIDIA(), n.Labels[gpuoperator.PresentLabel] == "true":
		n.HasGPU = true
	case hasNVIDIA, slices.ContainsFunc(machines().AcceleratorLabels, namesNVIDIA):
		n.HasGPU = true
	case known, n.Labels[gpuoperator.PresentLabel] == "false":
	case n.Labels[GPUResource] == "true", slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == GPUResource }):
		n.HasGPU = true
		n.GPUIsGuess = n.Discovered() // its owner has said what it is, unless NFD has looked and found no GPU
	}
}

// InstanceType is the cloud's name for the machine, or "".
func (n Node) InstanceType() string {
	return cmp.Or(n.Labels[corev1.LabelInstanceTypeStable], n.Labels[corev1.LabelInstanceType])
}

// HasFixedGPUs reports whether the instance type decides how many GPUs the node has.
func (n Node) HasFixedGPUs() bool {
	hasNVIDIA, _ := n.instanceType()
	return hasNVIDIA
}

func (n Node) instanceType() (hasNVIDIA, known bool) {
	name := n.InstanceType()
	for _, cloud := range machines().InstanceTypes {
		if n.ProviderID != "" && !cloud.runs(n) || len(cloud.Form) > 0 && !cloud.Form.match(name) {
			continue
		}
		if cloud.Other.match(name) {
			return false, true
		}
		if cloud.NVIDIA.match(name) {
			return true, true
		}
	}
	return false, false
}

func (n Node) matchesAny(selectors []string) bool {
	return slices.ContainsFunc(selectors, func(text string) bool {
		key, value, hasValue := strings.Cut(text, "=")
		return labels.Set(n.Labels).Has(key) && (!hasValue || n.Labels[key] == value)
	})
}

// MayHaveGPU reports whether nothing shows that the node has a GPU, and nothing that it has none.
func (n Node) MayHaveGPU() bool {
	if n.HasGPU || n.IsWindows() || n.Discovered() || n.matchesAny(machines().Virtual) {
		return false
	}
	_, known := n.instanceType()
	return !known
}

// IsControlPlane reports whether the node runs the cluster itself.
func (n Node) IsControlPlane() bool { return n.matchesAny(machines().ControlPlane) }

// WithGPUsSettled returns a copy of nodes in which named, unless nil, says which have a GPU. If then none has one and guess is set,
// each undiscovered worker counts as a GPU node.
func WithGPUsSettled(nodes []Node, named labels.Selector, guess bool) (settled []Node, guessed []string) {
	settled = slices.Clone(nodes)
	if named != nil {
		for i, n := range settled {
			settled[i].HasGPU = named.Matches(labels.Set(n.Labels))
			settled[i].GPUIsGuess = false
		}
	}
	if !guess || slices.ContainsFunc(settled, func(n Node) bool { return n.HasGPU }) {
		return settled, nil
	}
	for i, n := range settled {
		if n.MayHaveGPU() && (!n.IsControlPlane() || len(settled) == 1) {
			settled[i].HasGPU = true
			settled[i].GPUIsGuess = true
			guessed = append(guessed, n.Name)
		}
	}
	return settled, guessed
}
