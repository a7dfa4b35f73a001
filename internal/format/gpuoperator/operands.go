package gpuoperator

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// mode is the set of operands that the operator picks for a node.
type mode int

const (
	container mode = 1 << iota
	passthrough
	vgpu
	dra
)

// Operand is a DaemonSet that the operator makes. It selects nvidia.com/gpu.deploy.LABEL=true.
type Operand struct {
	Label string
	// DaemonSet is "" for a label that the operator sets and nothing selects.
	DaemonSet string
	// Also is one more label that must be "true".
	Also string
	// Validated says that its pods wait for the validator's verdict before they start.
	Validated bool
	// Section is its key in the values, or "" if it cannot be turned off.
	Section string

	on    bool // the chart's default
	modes mode
	since string
}

var driverOperand = Operand{Label: "driver", DaemonSet: "nvidia-driver-daemonset", Section: "driver", on: true, modes: container | dra}

var operands = []Operand{
	driverOperand,
	{Label: "container-toolkit", DaemonSet: "nvidia-container-toolkit-daemonset", Section: "toolkit", on: true, modes: container},
	{Label: "operator-validator", DaemonSet: "nvidia-operator-validator", on: true, modes: container},
	{
		Label: "device-plugin", DaemonSet: "nvidia-device-plugin-daemonset", Validated: true,
		Section: "devicePlugin", on: true, modes: container,
	},
	{
		Label: "device-plugin", DaemonSet: "nvidia-device-plugin-mps-control-daemon", Also: "nvidia.com/mps.capable", Validated: true,
		Section: "devicePlugin", on: true, modes: container,
	},
	{Label: "gpu-feature-discovery", DaemonSet: "gpu-feature-discovery", Validated: true, Section: "gfd", on: true, modes: container},
	{Label: "dcgm", DaemonSet: "nvidia-dcgm", Validated: true, Section: "dcgm", modes: container},
	{Label: "dcgm-exporter", DaemonSet: "nvidia-dcgm-exporter", Validated: true, Section: "dcgmExporter", on: true, modes: container},
	{Label: "mig-manager", DaemonSet: "nvidia-mig-manager", Validated: true, Section: "migManager", on: true, modes: container},
	{Label: "node-status-exporter", DaemonSet: "nvidia-node-status-exporter", Section: "nodeStatusExporter", modes: container},
	{
		Label: "sandbox-device-plugin", DaemonSet: "nvidia-sandbox-device-plugin-daemonset",
		Section: "sandboxDevicePlugin", on: true, modes: passthrough | vgpu,
	},
	{Label: "sandbox-validator", DaemonSet: "nvidia-sandbox-validator", on: true, modes: passthrough | vgpu},
	{Label: "vfio-manager", DaemonSet: "nvidia-vfio-manager", Section: "vfioManager", on: true, modes: passthrough},
	{Label: "vgpu-manager", DaemonSet: "nvidia-vgpu-manager-daemonset", Section: "vgpuManager", modes: vgpu},
	{Label: "vgpu-device-manager", DaemonSet: "nvidia-vgpu-device-manager", Section: "vgpuDeviceManager", on: true, modes: vgpu},
	{Label: "cc-manager", DaemonSet: "nvidia-cc-manager", Section: "ccManager", modes: passthrough | vgpu},
	{Label: "kata-manager", modes: passthrough},
	{
		Label: "kata-sandbox-device-plugin", DaemonSet: "nvidia-kata-sandbox-device-plugin-daemonset",
		Section: "kataSandboxDevicePlugin", on: true, modes: passthrough, since: "v26.3.0",
	},
	{Label: "dra-driver", DaemonSet: "nvidia-dra-driver-kubelet-plugin", on: true, modes: dra, since: "v26.7.0"},
	{Label: "dra-validator", DaemonSet: "nvidia-dra-validator", on: true, modes: dra, since: "v26.7.0"},
	{Label: "dcgm-dra", DaemonSet: "nvidia-dcgm-dra", Section: "dcgm", modes: dra, since: "v26.7.0"},
	{Label: "dcgm-exporter-dra", DaemonSet: "nvidia-dcgm-exporter-dra", Section: "dcgmExporter", on: true, modes: dra, since: "v26.7.0"},
}

func labelsOf(keep func(Operand) bool) (names []string) {
	for _, operand := range operands {
		if keep(operand) && !slices.Contains(names, operand.Label) {
			names = append(names, operand.Label)
		}
	}
	return names
}

// OperandNames lists the operands of every known version.
func OperandNames() []string { return labelsOf(func(Operand) bool { return true }) }

// OperandSwitchedBy returns the operand that a path like toolkit.enabled turns on and off, or "".
func OperandSwitchedBy(path string) string {
	for _, operand := range operands {
		if path == operand.Section+".enabled" {
			return operand.Label
		}
	}
	return ""
}

// Labels lists the operands that this operator has deploy labels for.
func (o Operator) Labels() []string {
	return labelsOf(func(operand Operand) bool { return o.has(operand, container|passthrough|vgpu) })
}

func (o Operator) has(operand Operand, modes mode) bool {
	if o.UsesGPUCluster() {
		modes = dra
	}
	return operand.modes&modes != 0 && o.AtLeast(operand.since)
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
	modes := container
	if o.sandboxed() {
		modes |= passthrough | vgpu
	}
	for _, operand := range operands {
		enabled := values.Path{operand.Section, "enabled"}
		isEnabled := values.Flag(spec, enabled, values.Flag(o.Values, enabled, operand.on))
		if isEnabled && operand.DaemonSet != "" && o.has(operand, modes) && !o.isUnusedSandboxPlugin(operand) {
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

func (o Operator) nodeMode(labels map[string]string) mode {
	if !o.sandboxed() {
		return container
	}
	workload := cmp.Or(labels["nvidia.com/gpu.workload.config"], values.At[string](o.Values, "sandboxWorkloads", "defaultWorkload"))
	switch workload {
	case "vm-passthrough":
		return passthrough
	case "vm-vgpu":
		return vgpu
	default:
		return container
	}
}

func migCapable(labels map[string]string) bool {
	if capable, known := labels["nvidia.com/mig.capable"]; known {
		return capable == "true"
	}
	product := strings.ToLower(labels["nvidia.com/gpu.product"])
	return strings.Contains(product, "h100") || strings.Contains(product, "a100") || strings.Contains(product, "a30")
}
