package workload

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// OfStack returns a stack's workloads as the live objects have them. Where a component has no live operand, DaemonSet,
// controller or manifest, that sort is predicted from the values. With no live objects, that is all of them.
func OfStack(stack *desired.Stack, live []object.Object) (workloads []Workload) {
	for _, c := range stack.Components {
		var running []Workload
		for _, o := range live {
			running = append(running, fromLive(c, stack.Operator, o)...)
		}
		predicted := slices.DeleteFunc(FromValues(c, stack.Operator), func(w Workload) bool { return slices.ContainsFunc(running, w.isSameSort) })
		workloads = slices.Concat(workloads, running, predicted)
	}
	return workloads
}

func (w Workload) isSameSort(other Workload) bool {
	manifest, _ := w.manifest()
	otherManifest, _ := other.manifest()
	return w.Daemon == other.Daemon && (w.Operand == nil) == (other.Operand == nil) && (w.Pool == nil) == (other.Pool == nil) &&
		manifest == otherManifest
}

// manifest returns the KIND/NAME of the recipe's manifest that w comes from.
func (w Workload) manifest() (key string, found bool) {
	if w.TolerationPath != nil && componentspec.IsManifestPath(w.TolerationPath.Path) {
		return w.TolerationPath.Path[0], true
	}
	return "", false
}

// fromLive returns the workloads that o stands for if it belongs to c.
func fromLive(c desired.Component, operator *gpuoperator.Operator, o object.Object) []Workload {
	var operand *gpuoperator.Operand
	var reaches func(Workload, componentspec.TolerationPath) bool
	switch {
	case o.Label(flux.ComponentLabel) == c.Name && slices.Contains(c.Filled.Keys(), o.Key()):
		reaches = func(_ Workload, t componentspec.TolerationPath) bool { return t.Path[0] == o.Key() }
	case operator != nil && operator.Component == c.Name && o.Kind() == driverKind && o.Label(flux.ComponentLabel) == "":
		reaches = func(_ Workload, t componentspec.TolerationPath) bool {
			isFromSite := slices.ContainsFunc(operator.SitePools(), func(d gpuoperator.Driver) bool { return d.Name == o.Name() })
			return (o.Name() == gpuoperator.DefaultPool || isFromSite) && isOperandsPath(c, t, operator)
		}
	case c.Owns(o.Annotation):
		reaches = func(w Workload, t componentspec.TolerationPath) bool {
			return w.Daemon == (t.Class != scheduling.System) && !componentspec.IsManifestPath(t.Path) && !isOperandsPath(c, t, operator)
		}
	case operator != nil && operator.Component == c.Name && o.Ref().Namespace == c.Namespace && o.Kind() == object.DaemonSet.Kind:
		operand = gpuoperator.OperandOf(o.Name())
		if operand == nil {
			return nil
		}
		reaches = func(_ Workload, t componentspec.TolerationPath) bool { return isOperandsPath(c, t, operator) }
	default:
		return nil
	}
	workloads, _ := Of(o, nil) // the API server has validated it
	for i := range workloads {
		w := &workloads[i]
		w.Component = c.Name
		if operand != nil {
			w.Operand = operand
		}
		w.TolerationPath = likeliestPath(c, w.Name, func(t componentspec.TolerationPath) bool { return reaches(*w, t) })
		if w.TolerationPath != nil {
			w.SelectorPath = selectorBeside(c, *w.TolerationPath)
			w.Spec.Tolerate(w.TolerationPath.Fixed...)
		}
		if w.SelectorPath == nil && w.Daemon && w.Operand == nil {
			w.SelectorPath = selectorIn(c, *w)
		}
	}
	return workloads
}

// likeliestPath picks the candidate that is named like the workload, or else the first. Only a rendering could prove it,
// and the choice decides no verdict: it words the fix, which is the same for every path of a class.
func likeliestPath(c desired.Component, name string, isCandidate func(componentspec.TolerationPath) bool) *componentspec.TolerationPath {
	var path *componentspec.TolerationPath
	for i, t := range c.Scheduling.Tolerations {
		if !isCandidate(t) {
			continue
		}
		parent := parentOf(t.Path)
		if path == nil || len(parent) > 0 && strings.HasSuffix(name, strings.ToLower(parent[len(parent)-1])) {
			path = &c.Scheduling.Tolerations[i]
		}
	}
	return path
}
