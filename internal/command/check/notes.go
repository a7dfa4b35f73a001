package check

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/pkg/site"
)

const (
	// Waiting are nodes that a gate or a transient taint holds, which is no fault.
	Waiting finding.Kind = "waiting"
	// Unpredictable are pods that an operator makes later.
	Unpredictable finding.Kind = "unpredictable-pods"
)

func waiting(holds []placement.Hold) (notes []finding.Finding) {
	for _, hold := range holds {
		reason := "a transient taint, which no fix tolerates"
		if hold.IsGate {
			reason = "gated until hardened"
		}
		f := finding.Notef(Waiting, "%s: %s: %s", hold.Nodes, hold.Taint, reason).OnNodes(hold.Nodes)
		f.Taint = fmt.Sprint(hold.Taint)
		notes = append(notes, f)
	}
	return notes
}

// unchecked says what a check cannot see.
func (o Options) unchecked() (notes []finding.Finding) {
	for _, c := range o.Stack.Components {
		for _, name := range slices.Sorted(maps.Keys(c.Scheduling.OtherPods)) {
			f := finding.Notef(Unpredictable, "%s: %s cannot be predicted: %s", c.Name, name, c.Scheduling.OtherPods[name])
			notes = append(notes, f.About(c.Name, name))
		}
	}
	if o.Signer != (site.Signer{}) {
		notes = append(notes, finding.Notef(plan.NotChecked, "no signature was checked; install will want one by %s", o.Signer))
	}
	return append(notes, sitecheck.SecretValues(o.Stack)...)
}
