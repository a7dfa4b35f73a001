package placement

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
)

// AdmissionSelector is a selector that a namespace or a RuntimeClass adds to a DaemonSet's pods, and that a GPU node lacks.
const AdmissionSelector finding.Kind = "admission-selector"

// A namespace's annotations for the admission plugins PodNodeSelector and PodTolerationRestriction, and OpenShift's form of the first.
var namespaceSelectors = []string{"scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector"}

const namespaceTolerations = "scheduler.alpha.kubernetes.io/defaultTolerations"

type admittedSelector struct {
	from     object.Ref
	selector map[string]string
}

// RuntimeClasses names those that Input.Live should hold for these workloads.
func RuntimeClasses(workloads []workload.Workload) (refs []object.Ref) {
	for _, w := range workloads {
		if ref := runtimeClass(w.Spec.RuntimeClass); ref.Name != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func runtimeClass(name string) object.Ref { return object.RuntimeClass.In("", name) }

// admit gives r what admission adds to its pods. The DaemonSet controller picks nodes by the template alone,
// so added tolerations take a DaemonSet nowhere new, and an added selector leaves its pods Pending.
func (e *evaluation) admit(r *row) {
	namespace := object.Namespace.In("", r.component.Namespace)
	for _, annotation := range namespaceSelectors {
		if selector, err := labels.ConvertSelectorToLabelsMap(e.Live[namespace].Annotation(annotation)); err == nil && len(selector) > 0 {
			r.admitted = append(r.admitted, admittedSelector{namespace, selector})
		}
	}
	var tolerations []corev1.Toleration
	_ = json.Unmarshal([]byte(e.Live[namespace].Annotation(namespaceTolerations)), &tolerations) // most have none
	var class nodev1.RuntimeClass
	if ref := runtimeClass(r.Spec.RuntimeClass); values.To(e.Live[ref], &class) == nil && class.Scheduling != nil {
		r.admitted = append(r.admitted, admittedSelector{ref, class.Scheduling.NodeSelector})
		tolerations = append(tolerations, class.Scheduling.Tolerations...)
	}
	if r.Daemon {
		return
	}
	r.Spec.Tolerations = slices.Concat(r.Spec.Tolerations, tolerations)
	for _, admitted := range r.admitted {
		r.Spec.NodeSelector = labels.Merge(r.Spec.NodeSelector, admitted.selector)
	}
}

func (e *evaluation) checkAdmission(r *row) {
	for _, admitted := range r.admitted {
		selector := labels.SelectorFromSet(admitted.selector)
		for i, g := range e.groups {
			if !r.Daemon || !r.cells[i].schedulable() || selector.Matches(labels.Set(g.later.Labels)) {
				continue
			}
			r.cells[i].Cell = Cell{State: Blocked, Fault: g.now.HasGPU}
			if g.now.HasGPU {
				const format = "%s adds the selector %s to pods, which then stay Pending on GPU nodes without it"
				f := finding.Errorf(AdmissionSelector, format, admitted.from, selector)
				f.Label = selector.String()
				f.Fix = finding.Advise("take the selector off %s, or label the nodes", admitted.from)
				e.gpuCause(admitted.from.String(), f).affects(r, g)
			}
		}
	}
}
