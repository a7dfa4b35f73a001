package scheduling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Selector is a pod's nodeSelector.
type Selector map[string]string

// ParseSelector reads KEY=VALUE pairs. Each of args may hold several, separated by commas.
func ParseSelector(args ...string) (Selector, error) {
	out := Selector{}
	for _, arg := range args {
		for item := range strings.SplitSeq(arg, ",") {
			key, value, ok := strings.Cut(item, "=")
			key = strings.TrimSpace(key)
			value = strings.TrimSpace(value)
			if !ok {
				return nil, fmt.Errorf("%q is not a label: write KEY=VALUE", item)
			}
			if err := validLabel(key, value); err != nil {
				return nil, fmt.Errorf("%q: %w", item, err)
			}
			if earlier, repeated := out[key]; repeated && earlier != value {
				return nil, fmt.Errorf("%s is given as both %q and %q, and no node has both: keep one", key, earlier, value)
			}
			out[key] = value
		}
	}
	return out, nil
}

// Validate applies Kubernetes' rules for labels.
func (s Selector) Validate() error {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if err := validLabel(key, s[key]); err != nil {
			return err
		}
	}
	return nil
}

// Pairs returns each KEY=VALUE, sorted.
func (s Selector) Pairs() []string {
	var out []string
	for _, key := range slices.Sorted(maps.Keys(s)) {
		out = append(out, key+"="+s[key])
	}
	return out
}

// Placement is what is asked for the pods of one class.
type Placement struct {
	// Tolerations let the pods onto nodes with these taints: KEY:EFFECT for any value, KEY=VALUE:EFFECT, or an object as in a pod.
	Tolerations []Toleration `json:"tolerations,omitempty"`
	// NodeSelector keeps the pods on nodes with these labels.
	NodeSelector Selector `json:"nodeSelector,omitempty"`
}

// Class says which nodes a pod belongs on.
type Class string

// The classes. A pod for all nodes takes the tolerations of both other classes, and never a selector.
const (
	Accelerated Class = "accelerated"
	System      Class = "system"
	AllNodes    Class = "all-nodes"
)

// Takes reports whether a path of class c takes the tolerations meant for other.
func (c Class) Takes(other Class) bool { return c == other || c == AllNodes }

// TolerationFlag is the flag of aicr install that adds a toleration for the class.
func (c Class) TolerationFlag() string {
	if c == System {
		return "--system-toleration"
	}
	return "--toleration"
}

// SelectorFlag is the flag of aicr install that adds a node selector for the class.
func (c Class) SelectorFlag() string {
	if c == System {
		return "--system-node-selector"
	}
	return "--node-selector"
}
