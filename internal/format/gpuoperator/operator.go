// Package gpuoperator models what the GPU Operator does: its operands, the deploy labels that place them, and its GPU clients.
// Only rules of the operator belong here, as pure functions.
package gpuoperator

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// The node labels that the operator reads and writes.
const (
	DeployPrefix  = "nvidia.com/gpu.deploy."
	PresentLabel  = "nvidia.com/gpu.present"
	DriverLabel   = DeployPrefix + "driver"
	ClientLabel   = DeployPrefix + "client"
	OperandsLabel = DeployPrefix + "operands"
	// DiscoveredLabel is how NFD tells the operator of an NVIDIA device.
	DiscoveredLabel = "feature.node.kubernetes.io/pci-10de.present"
)

// DiscoveredLabels are all of NFD's labels that the operator knows. It sets PresentLabel from them, and overwrites one set by hand.
var DiscoveredLabels = []string{
	DiscoveredLabel, "feature.node.kubernetes.io/pci-0300_10de.present", "feature.node.kubernetes.io/pci-0302_10de.present",
}

// The operator's own kinds, of which a cluster has one or the other.
var (
	ClusterPolicy = object.Ref{APIVersion: "nvidia.com/v1", Kind: "ClusterPolicy"}
	GPUCluster    = object.Ref{APIVersion: "nvidia.com/v1alpha1", Kind: "GPUCluster"}
)

// IsPolicy reports whether ref names a ClusterPolicy or a GPUCluster.
func IsPolicy(ref object.Ref) bool {
	return ref.Group() == ClusterPolicy.Group() && (ref.Kind == ClusterPolicy.Kind || ref.Kind == GPUCluster.Kind)
}

// OwnToleration is the one in the operator's manifests. It stays where a policy has none, and every NVIDIADriver gets it.
var OwnToleration = scheduling.Toleration{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}

// TolerationsPath holds the operands' tolerations, in the chart's values and in the ClusterPolicy's spec.
var TolerationsPath = values.Path{"daemonsets", "tolerations"}

// IsOperator reports whether a component is the GPU Operator.
func IsOperator(component, chart string) bool {
	return chart == "gpu-operator" || component == "gpu-operator" && chart != ""
}

// SelectorAdvice is the way out for someone who wants a selector of class on the operands, or "". It is meant for WithHint.
func SelectorAdvice(class scheduling.Class) string {
	if class != scheduling.Accelerated {
		return ""
	}
	return "the GPU Operator's operands take no selector; keep them off a node with aicr install --exclude-nodes SELECTOR"
}

// Operator is the GPU Operator as one bundle and site configure it.
type Operator struct {
	Component, Namespace, Version string
	Values                        values.Map
	// Owner is the stack that it is part of.
	Owner Owner
	// Removed says that it has been uninstalled, so that no upgrade will ever finish.
	Removed bool
}

// AtLeast compares versions, taking a release candidate for its release.
func (o Operator) AtLeast(version string) bool {
	if version == "" {
		return true
	}
	pair := [2]string{o.Version, version}
	if answer, isKnown := atLeast.Load(pair); isKnown {
		return answer.(bool)
	}
	v, err := semver.NewVersion(o.Version)
	answer := err == nil && !semver.New(v.Major(), v.Minor(), v.Patch(), "", "").LessThan(semver.MustParse(version))
	atLeast.Store(pair, answer)
	return answer
}

// atLeast has the answers of AtLeast, which is asked many times for each node.
var atLeast sync.Map

// UsesGPUCluster reports whether the operator's own DRA stack takes the place of the ClusterPolicy.
func (o Operator) UsesGPUCluster() bool {
	return o.AtLeast("v26.7.0") && values.Flag(o.Values, values.Path{"gpuCluster", "deployCR"}, false)
}

// Enables reports whether a part that is on by default is so. section is its key in the values.
func (o Operator) Enables(section string) bool {
	return values.Flag(o.Values, values.Path{section, "enabled"}, true)
}

// ManagesDriver reports whether the operator installs the driver.
func (o Operator) ManagesDriver() bool { return o.Enables("driver") }

// UsesDriverPools reports whether NVIDIADrivers take the place of the ClusterPolicy's driver.
func (o Operator) UsesDriverPools() bool {
	return o.UsesGPUCluster() || values.Flag(o.Values, values.Path{"driver", "nvidiaDriverCRD", "enabled"}, false)
}

// HasDefaultPool reports whether an NVIDIADriver can be the fallback for nodes that no other one selects.
func (o Operator) HasDefaultPool() bool { return o.AtLeast("v26.7.0") }

// Policy returns the kind of resource that the chart makes for the operator to act on, and whether it makes one.
func (o Operator) Policy() (kind object.Ref, made bool) {
	if o.UsesGPUCluster() {
		return GPUCluster, true
	}
	return ClusterPolicy, !o.AtLeast("v26.7.0") || values.Flag(o.Values, values.Path{"clusterPolicy", "deployCR"}, true)
}

// Validate refuses values that the operator would ignore.
func (o Operator) Validate() error {
	if _, set := values.Get(o.Values, TolerationsPath); set && len(values.At[[]any](o.Values, TolerationsPath...)) == 0 {
		return hint.Errorf("%s:%s: an empty list has no effect, as the operator then keeps its own nvidia.com/gpu entry",
			o.Component, TolerationsPath).WithHint("remove the value, or list what to tolerate")
	}
	return nil
}

// CheckClients returns an error if this operator never sets the client label.
func (o Operator) CheckClients() error {
	const lost = "so no node gets " + ClientLabel + " and the workload would vanish"
	switch {
	case o.UsesGPUCluster():
		return hint.Errorf("this bundle's operator uses a GPUCluster, %s", lost).WithHint("use a bundle with a ClusterPolicy")
	case !o.AtLeast("v26.7.0"):
		return hint.Errorf("this bundle's GPU Operator is %s, %s", o.Version, lost).WithHint("use a bundle with v26.7.0 or later")
	}
	return nil
}

// CheckLabel returns an error unless this operator places pods by the deploy label called name.
func (o Operator) CheckLabel(name string) error {
	known := o.Labels()
	switch {
	case slices.Contains(known, name):
		return nil
	case name == "operands":
		return fmt.Errorf("%q is not one operand: use --exclude-nodes to keep them all off a node", name)
	case name == "client":
		return fmt.Errorf("%q is not an operand: use --gpu-client", name)
	case slices.Contains(OperandNames(), name):
		return fmt.Errorf("this bundle's GPU Operator (%s) never sets %s%s: %w",
			o.Version, DeployPrefix, name, suggest.Unknown("operand", name, known))
	default:
		return suggest.Unknown("operand", name, known)
	}
}
