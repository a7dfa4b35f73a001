// Package componentspec holds what the registry knows about one component's value paths.
// A bundle carries these rules, so that a site needs neither the registry nor the chart.
package componentspec

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// Rules describe how a component's values place its pods.
type Rules struct {
	Tolerations []TolerationPath `json:"tolerations,omitempty"`
	Selectors   []SelectorPath   `json:"selectors,omitempty"`
	// GatePaths hold the taint that this component lifts from a node once it is hardened.
	GatePaths []values.Path `json:"gatePaths,omitempty"`
	// Refused are values that would do nothing, or harm.
	Refused []Refusal `json:"refused,omitempty"`
	// OtherPods says, for each workload or kind of pod that no path reaches, why that is so.
	OtherPods map[string]string `json:"otherPods,omitempty"`
	// SetsNodeLabels are the prefixes of node labels that the component sets for its own DaemonSets.
	SetsNodeLabels []string `json:"setsNodeLabels,omitempty"`
}

// TolerationPath is a value path that holds a list of tolerations.
type TolerationPath struct {
	Path  values.Path      `json:"path"`
	Class scheduling.Class `json:"class"`
	// Base is the chart's own list. It is nil where that is not known.
	Base *[]scheduling.Toleration `json:"base,omitempty"`
	// Fixed are what the pods tolerate whatever the list says.
	Fixed []scheduling.Toleration `json:"fixed,omitempty"`
	// GateExempt is the reason why this list may pass the gate, if it may.
	GateExempt string `json:"gateExempt,omitempty"`
}

// SelectorPath is a value path that holds a nodeSelector.
type SelectorPath struct {
	Path  values.Path      `json:"path"`
	Class scheduling.Class `json:"class"`
}

// Refusal forbids any value at Path, or, with Unless, any value but that one.
type Refusal struct {
	// Path is the value that must not be set.
	Path values.Path `json:"path"`
	// Unless is the one value that it may have, if any.
	Unless any `json:"unless,omitempty"`
	// Reason is what the error says.
	Reason string `json:"reason"`
}

// Validate refuses rules that no registry gives.
func (r Rules) Validate() error {
	paths := slices.Clone(r.GatePaths)
	var classes []scheduling.Class
	for _, t := range r.Tolerations {
		paths = append(paths, t.Path)
		classes = append(classes, t.Class)
	}
	for _, s := range r.Selectors {
		paths = append(paths, s.Path)
		classes = append(classes, s.Class)
	}
	for _, refusal := range r.Refused {
		paths = append(paths, refusal.Path)
	}
	if slices.ContainsFunc(paths, func(p values.Path) bool { return len(p) == 0 }) {
		return errors.New("a scheduling entry has no path; build the bundle again")
	}
	for _, class := range classes {
		if class != scheduling.Accelerated && class != scheduling.System && class != scheduling.AllNodes {
			return fmt.Errorf("a scheduling entry has the unknown class %q; build the bundle again", class)
		}
	}
	return nil
}

// TolerationAt returns the registered toleration path that p is, lies in or lies above.
func (r Rules) TolerationAt(p values.Path) (TolerationPath, bool) {
	i := slices.IndexFunc(r.Tolerations, func(t TolerationPath) bool { return t.Path.Overlaps(p) })
	if i < 0 {
		return TolerationPath{}, false
	}
	return r.Tolerations[i], true
}

// List returns the tolerations that pods get from tree: the list at the path, or else the chart's own.
func (t TolerationPath) List(tree values.Map) ([]scheduling.Toleration, error) {
	if v, set := values.Get(tree, t.Path); set {
		return ReadTolerations(v)
	}
	if t.Base == nil {
		return nil, hint.Errorf("nothing says which tolerations the chart has at %s, and a new list would replace them", t.Path).
			WithHint("add the path to baseTolerations in the registry (aicr recipe lint prints the lines), or set the list with --set-json")
	}
	return *t.Base, nil
}

// Extend returns the list in tree followed by add, as a value. It returns nil where add brings nothing new,
// so that the chart's default stays in charge.
func (t TolerationPath) Extend(tree values.Map, add []scheduling.Toleration) ([]any, error) {
	if len(add) == 0 {
		return nil, nil
	}
	list, err := t.List(tree)
	if err != nil {
		return nil, err
	}
	add = scheduling.Additions(list, add)
	if len(add) == 0 {
		return nil, nil
	}
	return TolerationValues(slices.Concat(list, add)), nil
}

// TolerationValues writes tolerations as a chart takes them.
func TolerationValues(list []scheduling.Toleration) []any {
	out := make([]any, len(list))
	for i, t := range list {
		out[i] = values.From(corev1.Toleration(t))
	}
	return out
}

// ByClass yields the two placements with their classes, in a fixed order.
func ByClass[T any](accelerated, system T) iter.Seq2[scheduling.Class, T] {
	return func(yield func(scheduling.Class, T) bool) {
		if !yield(scheduling.Accelerated, accelerated) {
			return
		}
		yield(scheduling.System, system)
	}
}

// For returns the tolerations meant for this path.
func (t TolerationPath) For(accelerated, system scheduling.Placement) (out []scheduling.Toleration) {
	if t.Class.Takes(scheduling.Accelerated) {
		out = append(out, accelerated.Tolerations...)
	}
	if t.Class.Takes(scheduling.System) {
		out = append(out, system.Tolerations...)
	}
	return out
}

// For returns the selector meant for this path.
func (s SelectorPath) For(accelerated, system scheduling.Placement) scheduling.Selector {
	if s.Class == scheduling.System {
		return system.NodeSelector
	}
	return accelerated.NodeSelector
}

// Add writes selector's labels at the path, beside the keys that are there.
func (s SelectorPath) Add(tree values.Map, selector scheduling.Selector) {
	for key, value := range selector {
		values.Set(tree, s.Path.Child(key), value)
	}
}

// Destinations returns the toleration paths that give class's tolerations somewhere to go.
// A pod for all nodes counts only for GPU nodes, and only where the component has nothing else for them:
// the NFD worker on a node is no use without the operands.
func (r Rules) Destinations(class scheduling.Class) []values.Path {
	of := func(class scheduling.Class) (out []values.Path) {
		for _, t := range r.Tolerations {
			if t.Class == class {
				out = append(out, t.Path)
			}
		}
		return out
	}
	if paths := of(class); len(paths) > 0 || class == scheduling.System {
		return paths
	}
	return of(scheduling.AllNodes)
}

// SelectorPaths returns the selector paths of class.
func (r Rules) SelectorPaths(class scheduling.Class) (out []values.Path) {
	for _, s := range r.Selectors {
		if s.Class == class {
			out = append(out, s.Path)
		}
	}
	return out
}
