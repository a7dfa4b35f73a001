package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// FromValues makes one workload of each toleration path, from what the registry and the values alone can tell.
// Without the chart, its own selectors, affinities and hooks are unknown. operator may be nil.
func FromValues(c desired.Component, operator *gpuoperator.Operator) (workloads []Workload) {
	tree := c.Tree()
	manifests := ofManifests(c)
	for i, t := range c.Scheduling.Tolerations {
		list, err := t.List(tree)
		isInManifest := slices.ContainsFunc(manifests, func(w Workload) bool { return w.TolerationPath == &c.Scheduling.Tolerations[i] })
		if err != nil || isInManifest { // err says that the chart's own list is not known
			continue
		}
		w := Workload{Name: nameAfterPath(c.Name, t.Path), Daemon: t.Class != scheduling.System, SelectorPath: selectorBeside(c, t)}
		w.Spec.Tolerate(slices.Concat(list, t.Fixed)...)
		if w.SelectorPath != nil {
			w.Spec.NodeSelector = selectorAt(tree, w.SelectorPath.Path)
		}
		found := []Workload{w}
		if isOperandsPath(c, t, operator) {
			found = Operands(*operator, nil, w.Spec)
		}
		for _, w := range found {
			w.Component = c.Name
			w.TolerationPath = &c.Scheduling.Tolerations[i]
			workloads = append(workloads, w)
		}
	}
	workloads = append(workloads, manifests...)
	return append(workloads, loneSelectors(c, workloads)...)
}

func isOperandsPath(c desired.Component, t componentspec.TolerationPath, operator *gpuoperator.Operator) bool {
	return operator != nil && operator.Component == c.Name && t.Path.Equal(gpuoperator.TolerationsPath)
}

func parentOf(path values.Path) values.Path { return path[:len(path)-1] }

func nameAfterPath(component string, path values.Path) string {
	if len(path) > 1 && path[len(path)-1] == "tolerations" {
		path = parentOf(path)
	}
	return component + ":" + path.String()
}

// selectorBeside returns the selector path of the same workload as t, or nil.
func selectorBeside(c desired.Component, t componentspec.TolerationPath) *componentspec.SelectorPath {
	for i, s := range c.Scheduling.Selectors {
		inSameManifest := componentspec.IsManifestPath(t.Path) && s.Path[0] == t.Path[0]
		if s.Class == t.Class && (inSameManifest || parentOf(s.Path).Equal(parentOf(t.Path))) {
			return &c.Scheduling.Selectors[i]
		}
	}
	return nil
}

// selectorAt returns the labels at a selector path.
func selectorAt(tree values.Map, path values.Path) map[string]string {
	selector := map[string]string{}
	for key, value := range values.At[values.Map](tree, path...) {
		if text, isText := value.(string); isText { // a null removes one of the chart's keys
			selector[key] = text
		}
	}
	return selector
}

// selectorIn returns a selector path for GPU nodes whose labels a DaemonSet has, or nil.
// A chart may keep one list of tolerations for all its workloads, and a selector for each.
func selectorIn(c desired.Component, daemonSet Workload) *componentspec.SelectorPath {
	for i, s := range c.Scheduling.Selectors {
		selector := selectorAt(c.Tree(), s.Path)
		if s.Class == scheduling.Accelerated && len(selector) > 0 &&
			labels.SelectorFromSet(selector).Matches(labels.Set(daemonSet.Spec.NodeSelector)) {
			return &c.Scheduling.Selectors[i]
		}
	}
	return nil
}

// loneSelectors makes a workload of each selector for GPU nodes that is set, and has no toleration path beside it.
// It gets the tolerations of the first DaemonSet in found.
func loneSelectors(c desired.Component, found []Workload) (workloads []Workload) {
	daemonSet := slices.IndexFunc(found, func(w Workload) bool {
		_, isManifest := w.manifest()
		return w.Daemon && w.Operand == nil && !isManifest
	})
	for i, s := range c.Scheduling.Selectors {
		path := &c.Scheduling.Selectors[i]
		selector := selectorAt(c.Tree(), s.Path)
		isPaired := slices.ContainsFunc(found, func(w Workload) bool { return w.SelectorPath == path })
		if daemonSet >= 0 && s.Class == scheduling.Accelerated && len(selector) > 0 && !isPaired {
			w := found[daemonSet]
			w.Name = nameAfterPath(c.Name, s.Path)
			w.SelectorPath = path
			w.Spec.NodeSelector = selector
			workloads = append(workloads, w)
		}
	}
	return workloads
}
