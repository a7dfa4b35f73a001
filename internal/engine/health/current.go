package health

import "slices"

// DriversAreCurrent reports whether the operator has acted on its resources, and every driver pod has the spec that they ask for.
// Unlike Done, it holds while a pod is unready, and does not while one waits for someone to delete it.
func (r Rollout) DriversAreCurrent() bool {
	if r.Missing {
		return r.Done
	}
	isOutdated := func(o Operand) bool { return o.behind || o.Updated < o.Desired }
	return r.State != "" && !slices.ContainsFunc(r.allDriverSets(), isOutdated)
}
