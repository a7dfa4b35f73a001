// Package workload says which pods an object makes, be it rendered or live, and what places them. It does no I/O.
package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// Spec is the part of a pod's spec that places it.
type Spec struct {
	Tolerations  []corev1.Toleration `json:"tolerations"`
	NodeSelector map[string]string   `json:"nodeSelector"`
	Affinity     *corev1.Affinity    `json:"affinity"`
	NodeName     string              `json:"nodeName"`
	HostNetwork  bool                `json:"hostNetwork"`
	RuntimeClass string              `json:"runtimeClassName"`
}

// TolerationList returns the tolerations in aicr's own type.
func (s Spec) TolerationList() []scheduling.Toleration {
	out := make([]scheduling.Toleration, len(s.Tolerations))
	for i, t := range s.Tolerations {
		out[i] = scheduling.Toleration(t)
	}
	return out
}

// RequiredTerms returns the terms of the required node affinity.
func (s Spec) RequiredTerms() []corev1.NodeSelectorTerm {
	if a := s.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// Tolerate adds tolerations, leaving the list that it had untouched.
func (s *Spec) Tolerate(tolerations ...scheduling.Toleration) {
	s.Tolerations = slices.Clip(s.Tolerations)
	for _, t := range tolerations {
		s.Tolerations = append(s.Tolerations, corev1.Toleration(t))
	}
}

// Workload is something that makes pods: a built-in kind, or a resource that an operator turns into one.
type Workload struct {
	// Name is KIND/NAME.
	Name string
	// Component is the one that brings it.
	Component string
	// Hook lists the Helm hooks that run it, if any.
	Hook string
	// Daemon says that it wants a pod on each node that it selects.
	Daemon bool
	Spec   Spec
	// Operand is set for one of the GPU Operator's DaemonSets.
	Operand *gpuoperator.Operand
	// Pool is set for an NVIDIADriver.
	Pool *gpuoperator.Pool
	// Reboots says that it restarts each node that it runs on.
	Reboots bool

	// TolerationPath and SelectorPath are the registered paths that reach it, or nil.
	TolerationPath *componentspec.TolerationPath
	SelectorPath   *componentspec.SelectorPath
	// Marked is its Spec when each path is written out and marked.
	Marked Spec
}

// HookAnnotation marks a Helm hook.
const HookAnnotation = "helm.sh/hook"

// IsTest reports whether o is only made by helm test, which Flux does not run.
func IsTest(o object.Object) bool { return strings.HasPrefix(o.Annotation(HookAnnotation), "test") }

// custom describes a resource that an operator makes pods from.
type custom struct {
	tolerations, selector values.Path
	daemon                bool
}

var inSpec = custom{tolerations: values.Path{"spec", "tolerations"}, selector: values.Path{"spec", "nodeSelector"}}

// customKinds make pods even when they list no toleration. Any other kind shows that it does by having such a list.
var customKinds = map[string]custom{
	"Prometheus": inSpec, "PrometheusAgent": inSpec, "Alertmanager": inSpec, "ThanosRuler": inSpec,
	"NicClusterPolicy": {inSpec.tolerations, inSpec.selector, true},
	driverKind:         {inSpec.tolerations, inSpec.selector, true},
	"Skyhook":          {values.Path{"spec", "additionalTolerations"}, values.Path{"spec", "nodeSelectors", "matchLabels"}, true},
}

// Of returns the workloads that o stands for. operator may be nil.
func Of(o object.Object, operator *gpuoperator.Operator) ([]Workload, error) {
	ref := o.Ref()
	w := Workload{Name: ref.Kind + "/" + cmp.Or(ref.Name, o.Text("metadata", "generateName")), Hook: o.Annotation(HookAnnotation)}
	var specs []values.Map
	kind, known := customKinds[ref.Kind]
	switch path := object.PodSpecPath(ref); {
	case IsTest(o), o.Map("spec")["replicas"] == int64(0):
	case path != nil:
		w.Daemon = ref.Kind == "DaemonSet"
		specs = append(specs, o.Map(path...))
	case operator != nil && gpuoperator.IsPolicy(ref):
		if err := values.To(values.Map{"tolerations": o.Map("spec", "daemonsets")["tolerations"]}, &w.Spec); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Name, err)
		}
		return Operands(*operator, o.Map("spec"), w.Spec), nil
	case known:
		tolerations, _ := values.Get(o, kind.tolerations)
		w.Daemon = kind.daemon
		specs = []values.Map{{"tolerations": tolerations, "nodeSelector": o.Map(kind.selector...), "affinity": o.Map("spec", "affinity")}}
	case ref.IsCustom():
		specs = embeddedSpecs(o)
	}
	out := make([]Workload, len(specs))
	for i, spec := range specs {
		out[i] = w
		if err := values.To(spec, &out[i].Spec); err != nil {
			return nil, fmt.Errorf("%s: the API server would refuse its pods: %w", w.Name, err)
		}
		switch ref.Kind {
		case driverKind:
			out[i].asDriverPool(o.Map("spec"))
		case "Skyhook":
			out[i].asSkyhook(o)
		}
	}
	return out, nil
}

// embeddedSpecs returns each part of a custom resource that has a list of tolerations.
func embeddedSpecs(o object.Object) (specs []values.Map) {
	collect := func(_ values.Path, v any) {
		if m, isMap := v.(values.Map); isMap && m["tolerations"] != nil {
			specs = append(specs, values.Map{"tolerations": m["tolerations"], "nodeSelector": object.Object(m).Map("nodeSelector")})
		}
	}
	values.Visit(values.Map{"spec": o["spec"]}, collect)
	return specs
}

// Operands returns the operator's DaemonSets, each with the tolerations in shared. policy is nil without a chart.
func Operands(operator gpuoperator.Operator, policy values.Map, shared Spec) (out []Workload) {
	if len(shared.Tolerations) == 0 { // the operator keeps the entry in its own manifests
		shared.Tolerate(gpuoperator.OwnToleration)
	}
	separateDriver := operator.UsesDriverPools() || values.At[bool](policy, "driver", "useNvidiaDriverCRD")
	for _, operand := range operator.Operands(policy) {
		if operand.Label == "driver" && separateDriver { // an NVIDIADriver stands for it
			continue
		}
		spec := Spec{Tolerations: shared.Tolerations, NodeSelector: withLabels(nil, gpuoperator.DeployPrefix+operand.Label, operand.Also)}
		out = append(out, Workload{Name: "DaemonSet/" + operand.DaemonSet, Daemon: true, Spec: spec, Operand: &operand})
	}
	if policy == nil {
		out = append(out, chartPools(operator, shared)...)
	}
	return out
}

func withLabels(selector map[string]string, keys ...string) map[string]string {
	if selector == nil {
		selector = map[string]string{}
	}
	for _, key := range keys {
		if key != "" {
			selector[key] = "true"
		}
	}
	return selector
}

// Class is the class of the paths that reach the workload, or "" if none does.
func (w Workload) Class() scheduling.Class {
	switch {
	case w.Operand != nil:
		return scheduling.Accelerated
	case w.SelectorPath != nil && w.SelectorPath.Class == scheduling.Accelerated:
		return scheduling.Accelerated
	case w.TolerationPath != nil:
		return w.TolerationPath.Class
	}
	return ""
}

// TolerationsIn returns where a built-in workload keeps its tolerations, or nil for any other object.
func TolerationsIn(o object.Object) values.Path {
	if path := object.PodSpecPath(o.Ref()); path != nil {
		return path.Child("tolerations")
	}
	return nil
}

// RequestsGPU reports whether a pod takes a GPU, by request or by claim.
func RequestsGPU(pod corev1.PodSpec) bool {
	for _, container := range pod.Containers {
		for resource := range container.Resources.Limits {
			if strings.HasPrefix(string(resource), "nvidia.com/") {
				return true
			}
		}
	}
	return len(pod.ResourceClaims) > 0
}
