package gpuoperator

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/recipes"
)

// The modes, each a set of operands that the operator picks for a node.
const (
	container   = "container"
	passthrough = "vm-passthrough"
	vgpu        = "vm-vgpu"
	dra         = "dra"
)

// Operand is a DaemonSet that the operator makes. recipes/nodes/operands.yaml describes the fields.
type Operand struct {
	Label     string   `json:"label"`
	DaemonSet string   `json:"daemonSet"`
	Also      string   `json:"also"`
	Validated bool     `json:"validated"`
	Section   string   `json:"section"`
	OptIn     bool     `json:"optIn"`
	Modes     []string `json:"modes"`
	Since     string   `json:"since"`
}

var table = yamlfile.Embedded[struct {
	Operands        []Operand `json:"operands"`
	SandboxSections []string  `json:"sandboxSections"`
	PoolFields      []string  `json:"poolFields"`
}](recipes.Files, "nodes/operands.yaml")

func labelsOf(keep func(Operand) bool) (names []string) {
	for _, operand := range table().Operands {
		if keep(operand) && !slices.Contains(names, operand.Label) {
			names = append(names, operand.Label)
		}
	}
	return names
}

// OperandNames lists the operands of every known version.
func OperandNames() []string { return labelsOf(func(Operand) bool { return true }) }

// OperandSwitchedBy returns the operand that a path like toolkit.enabled turns on and off.
func OperandSwitchedBy(path string) (label string, found bool) {
	for _, operand := range table().Operands {
		if path == operand.Section+".enabled" {
			return operand.Label, true
		}
	}
	return "", false
}

// Labels lists the operands that this operator has deploy labels for.
func (o Operator) Labels() []string {
	return labelsOf(func(operand Operand) bool { return o.has(operand, container, passthrough, vgpu) })
}

func (o Operator) has(operand Operand, modes ...string) bool {
	if o.UsesGPUCluster() {
		modes = []string{dra}
	}
	return slices.ContainsFunc(modes, func(mode string) bool { return slices.Contains(operand.Modes, mode) }) && o.AtLeast(operand.Since)
}

func (o Operator) sandboxed() bool { return values.At[bool](o.Values, "sandboxWorkloads", "enabled") }

// isUnusedSandboxPlugin reports whether operand is the sandbox device plugin that the sandbox mode does not use.
func (o Operator) isUnusedSandboxPlugin(operand Operand) bool {
	kata := values.At[string](o.Values, "sandboxWorkloads", "mode") == "kata"
	return operand.Label == "kata-sandbox-device-plugin" && !kata || operand.Label == "sandbox-device-plugin" && kata
}

// Operands returns the DaemonSets that the operator makes. spec is the rendered ClusterPolicy's or GPUCluster's,
// which has the chart's defaults filled in; without a chart it is nil.
func (o Operator) Operands(spec values.Map) (out []Operand) {
	modes := []string{container}
	if o.sandboxed() {
		modes = append(modes, passthrough, vgpu)
	}
	for _, operand := range table().Operands {
		enabled := values.Path{operand.Section, "enabled"}
		isEnabled := values.Flag(spec, enabled, values.Flag(o.Values, enabled, !operand.OptIn))
		if isEnabled && operand.DaemonSet != "" && o.has(operand, modes...) && !o.isUnusedSandboxPlugin(operand) {
			out = append(out, operand)
		}
	}
	return out
}

// SteeringLabels are the node labels, besides the deploy labels, that LabelNode reads.
var SteeringLabels = []string{"nvidia.com/gpu.workload.config", "nvidia.com/mig.capable", "nvidia.com/gpu.product"}

// LabelNode changes labels as the operator does once NFD has found a GPU on the node.
func (o Operator) LabelNode(labels map[string]string) {
	labels[PresentLabel] = "true"
	if labels[OperandsLabel] == "false" && !o.UsesGPUCluster() {
		for _, name := range append(OperandNames(), "client") {
			delete(labels, DeployPrefix+name)
		}
		return
	}
	nodeMode := o.nodeMode(labels)
	own := labelsOf(func(operand Operand) bool { return o.has(operand, nodeMode) })
	for _, name := range o.Labels() {
		if !slices.Contains(own, name) { // left from another mode
			delete(labels, DeployPrefix+name)
		}
	}
	names := labelsOf(func(operand Operand) bool {
		return o.has(operand, nodeMode) && !o.isUnusedSandboxPlugin(operand) && (operand.Label != "mig-manager" || migCapable(labels))
	})
	if o.CheckClients() == nil {
		names = append(names, "client")
	}
	for _, name := range names {
		labels[DeployPrefix+name] = cmp.Or(labels[DeployPrefix+name], "true")
	}
}

func (o Operator) nodeMode(labels map[string]string) string {
	mode := cmp.Or(labels["nvidia.com/gpu.workload.config"], values.At[string](o.Values, "sandboxWorkloads", "defaultWorkload"))
	if o.sandboxed() && (mode == passthrough || mode == vgpu) {
		return mode
	}
	return container
}

func migCapable(labels map[string]string) bool {
	if capable, known := labels["nvidia.com/mig.capable"]; known {
		return capable == "true"
	}
	product := strings.ToLower(labels["nvidia.com/gpu.product"])
	return strings.Contains(product, "h100") || strings.Contains(product, "a100") || strings.Contains(product, "a30")
}
