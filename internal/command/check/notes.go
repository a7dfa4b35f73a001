package check

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/pkg/site"
)

// Unpredictable are pods that an operator makes later.
const Unpredictable finding.Kind = "unpredictable-pods"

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
