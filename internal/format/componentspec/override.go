package componentspec

import (
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// WildcardOverride is a list among the registry's values that keeps a chart's own list, which passes the gate or may, from its pods.
type WildcardOverride struct {
	Path values.Path
	List []any
}

// FindWildcardOverrides returns the lists in a registry entry's values that replace a chart's list which is not known to be safe.
func (r Rules) FindWildcardOverrides(registryValues values.Map) (out []WildcardOverride) {
	for _, t := range r.Tolerations {
		list := values.At[[]any](registryValues, t.Path...)
		safeWithout := t.Base != nil && scheduling.Gates{}.Check(*t.Base...) == nil
		if list != nil && !safeWithout && t.GateExempt == "" {
			out = append(out, WildcardOverride{Path: t.Path, List: list})
		}
	}
	return out
}

// CheckWildcardOverrides refuses a tree that has no list in the place of one of overrides, whichever level of its path was lost.
func (r Rules) CheckWildcardOverrides(component string, tree values.Map, overrides []WildcardOverride) error {
	var errs []error
	for _, s := range overrides {
		reachesPods := slices.ContainsFunc(r.Tolerations, func(t TolerationPath) bool { return t.Path.Equal(s.Path) && t.GateExempt == "" })
		if !reachesPods || isList(tree, s.Path) {
			continue
		}
		assignment := fmt.Sprintf("%s:%s=%s", component, s.Path[:1], values.JSON(s.below(1)))
		if _, isMap := tree[s.Path[0]].(values.Map); isMap {
			assignment = fmt.Sprintf("%s:%s=%s", component, s.Path, values.JSON(s.List))
		}
		errs = append(errs, hint.Errorf("%s:%s: a value at %s removes this list, and the chart's own tolerations pass the gate",
			component, s.Path, lostAt(tree, s.Path)).
			WithHint("drop that value (a key with nothing after it is a null), or give a list: aicr bundle --set-json %s", report.Shell(assignment)))
	}
	return errors.Join(errs...)
}

// below returns the list inside the maps that its path has after the first n keys.
func (s WildcardOverride) below(n int) any {
	tree := values.Map{}
	values.Set(tree, s.Path, s.List)
	v, _ := values.Get(tree, s.Path[:n])
	return v
}

// lostAt returns the longest start of p that tree has.
func lostAt(tree values.Map, p values.Path) values.Path {
	for ; len(p) > 1; p = p[:len(p)-1] {
		if _, present := values.Get(tree, p); present {
			break
		}
	}
	return p
}
