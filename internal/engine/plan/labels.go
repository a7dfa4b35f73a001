package plan

import (
	"slices"

	"aicr.example/aicr/internal/engine/change"
)

// planLabels plans the nodes and the GPU clients as an install does. No release changes, so only a label can take a driver away.
func (p *planner) planLabels() {
	p.Record = p.observed.Record
	p.Record.Patched = slices.Clone(p.Record.Patched)
	p.planNodes()
	p.planClients()
	p.findConsequences()
	p.Change = change.Input{Before: change.Baseline{Stack: p.Stack, Live: true}, After: p.Stack}
}
