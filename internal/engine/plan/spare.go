package plan

import (
	"slices"

	"aicr.example/aicr/internal/deploy/record"
)

// setSparedAside hides from the plan the leftovers that the request spares, and returns them.
func (p *planner) setSparedAside() (spared []record.Owned) {
	if len(p.request.Spare) == 0 {
		return nil
	}
	wanted := record.Inventory(p.Stack)
	var others []record.Owned
	for _, owned := range p.observed.Record.Objects {
		isThis := func(o record.Owned) bool { return o.Same(owned.Ref) }
		if slices.ContainsFunc(p.request.Spare, isThis) && !slices.ContainsFunc(wanted, isThis) && !isPolicy(owned) {
			spared = append(spared, owned)
		} else {
			others = append(others, owned)
		}
	}
	p.observed.Record.Objects = others
	return spared
}
