package diff

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// comparePolicies lists the admission policies that come, go or change. The site's entries say why.
func (r *Report) comparePolicies(before, after *desired.Stack) {
	owner := gpuoperator.Owner{Namespace: after.Namespace}
	was, now := before.Policies(admission.Stable, owner), after.Policies(admission.Stable, owner)
	keys := func(objects []object.Object) (names []string) {
		for _, o := range objects {
			names = append(names, o.Key())
		}
		return names
	}
	r.addSets(Objects, "added", "removed", keys(was), keys(now))
	for _, o := range now {
		if i := slices.Index(keys(was), o.Key()); i >= 0 && !values.Equal(was[i]["spec"], o["spec"]) {
			r.Changes = append(r.Changes, Change{Kind: Objects, Text: "changed " + o.Key()})
		}
	}
}
