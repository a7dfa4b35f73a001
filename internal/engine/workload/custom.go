package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const driverKind = "NVIDIADriver"

func (w *Workload) asDriverPool(spec values.Map) {
	label := "driver"
	if spec["driverType"] == "vgpu-host-manager" {
		label = "vgpu-manager"
	}
	w.Operand = &gpuoperator.Operand{Label: label}
	w.Pool = &gpuoperator.Pool{Selector: maps.Clone(w.Spec.NodeSelector), Default: spec["default"] == true}
	if len(w.Pool.Selector) == 0 {
		w.Pool.Selector = withLabels(nil, gpuoperator.PresentLabel)
	}
	w.Spec.Tolerate(gpuoperator.OwnToleration)
	w.Spec.NodeSelector = withLabels(w.Spec.NodeSelector, gpuoperator.DeployPrefix+label)
}

// chartPools returns the NVIDIADrivers that the chart makes from the values: its default one, and those that a site adds.
func chartPools(operator gpuoperator.Operator, shared Spec) (out []Workload) {
	drivers := operator.SitePools()
	if d, made := operator.ChartDriver(); made && operator.UsesDriverPools() {
		drivers = slices.Insert(drivers, 0, d)
	}
	for _, d := range drivers {
		var own Spec
		_ = values.To(values.Map{"tolerations": d.Spec["tolerations"]}, &own) // site.Fill has validated them
		w := Workload{Name: d.Key(), Daemon: true}
		w.Spec = Spec{Tolerations: slices.Concat(shared.Tolerations, own.Tolerations), NodeSelector: d.Selector}
		w.asDriverPool(values.Map{"default": d.FromChart, "driverType": d.Type})
		out = append(out, w)
	}
	return out
}

func (w *Workload) asSkyhook(o object.Object) {
	for name := range o.Map("spec", "packages") {
		interrupts := []object.Object{o.Map("spec", "packages", name, "interrupt")}
		for file := range o.Map("spec", "packages", name, "configInterrupts") {
			interrupts = append(interrupts, o.Map("spec", "packages", name, "configInterrupts", file))
		}
		w.Reboots = w.Reboots || slices.ContainsFunc(interrupts, func(i object.Object) bool { return i.Text("type") == "reboot" })
	}
	var term corev1.NodeSelectorTerm
	if values.To(o.Map("spec", "nodeSelectors")["matchExpressions"], &term.MatchExpressions) == nil && len(term.MatchExpressions) > 0 {
		required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
		w.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
}

// ofManifests returns the workloads of a component's manifests, which need no chart.
func ofManifests(c desired.Component) (workloads []Workload) {
	for _, o := range c.Filled.Manifests {
		workloads = append(workloads, fromLive(c, nil, o)...)
	}
	return workloads
}
