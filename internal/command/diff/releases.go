package diff

import (
	"context"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/deployer"
)

// ReleaseSides is FillSides for a cluster whose record is missing. The old side is its Helm releases.
// With adopts, the new side has their names and their order of tolerations, as after --adopt.
func ReleaseSides(
	ctx context.Context, client *kube.Client, missing record.Record, next *bundlesource.Source, flags *siteedit.Flags, adopts bool,
) (sides Sides, err error) {
	if err := missing.CheckNotLost(); err != nil {
		return sides, err
	}
	namespace := missing.Namespace
	if sides.New, err = record.Empty(namespace).Fill(next, flags); err != nil {
		return sides, err
	}
	state, err := observe.HelmState(ctx, client, next.Bundle, sides.New.Stack.Site.ReleaseNames)
	if err != nil {
		return sides, err
	}
	if state.Forbidden != nil {
		return sides, hint.Errorf("the namespace %s has no record, and Helm's releases cannot be read: %w", namespace, state.Forbidden)
	}
	sides.IsFirstInstall = true
	for _, c := range next.Bundle.Components {
		if r := state.Find(c); r != nil {
			sides.IsFirstInstall = false
			for _, difference := range r.Differences(c) {
				sides.Findings = append(sides.Findings, finding.Warningf(Compared, "%s: %s", c.Name, difference).About(c.Name))
			}
		}
	}
	adopted := map[string]*unmanaged.RunningRelease{}
	for _, c := range sides.New.Stack.Components {
		if r := state.ToAdopt(sides.New.Stack, c); r != nil && adopts {
			adopted[c.Name] = r
		}
	}
	if sides.New, err = unmanaged.AsAdopted(sides.New, adopted); err != nil {
		return sides, err
	}
	for _, c := range sides.New.Stack.Components {
		if r := state.Find(c.Component); r != nil {
			r.CollectLost(redact.From(ctx), c.Values) // a chart copies them into its objects
		}
	}
	sides.Findings = append(sides.Findings, sitecheck.InClear(sides.New.Stack, deployer.Direct)...)
	sides.Old = sides.New
	sides.Old.Stack = state.Stack(sides.New.Stack)
	sides.Before = change.Before(change.Sources{Objects: map[object.Ref]object.Object{}, Helm: state}, sides.New.Stack)
	if !sides.IsFirstInstall {
		sides.Findings = append(sides.Findings,
			finding.Notef(Compared, "there is no record, so the old side is the charts and values of the running Helm releases"))
	}
	return sides, nil
}
