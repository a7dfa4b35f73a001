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

// releaseSides is FillSides for a cluster with no record. The old side is its Helm releases, and the new one what --adopt makes of them.
func releaseSides(
	ctx context.Context, client *kube.Client, namespace string, next *bundlesource.Source, flags *siteedit.Flags,
) (sides Sides, err error) {
	state, err := observe.HelmState(ctx, client, next.Bundle)
	if err != nil {
		return sides, err
	}
	if state.Forbidden != nil {
		return sides, hint.Errorf("the namespace %s has no record, and Helm's releases cannot be read: %w", namespace, state.Forbidden)
	}
	var running []*unmanaged.RunningRelease
	for _, c := range next.Bundle.Components {
		if r := state.Find(c); r != nil {
			running = append(running, r)
			for _, difference := range r.Differences(c) {
				sides.Findings = append(sides.Findings, finding.Warningf(Compared, "%s: %s", c.Name, difference).About(c.Name))
			}
		}
	}
	if len(running) == 0 {
		return sides, hint.Errorf("nothing is installed in the namespace %s to compare with", namespace).
			WithHint("name two bundles, or preview the objects with aicr install --dry-run=client")
	}
	if sides.New, err = record.Empty(namespace).Fill(next, flags); err != nil {
		return sides, err
	}
	if sides.New, err = unmanaged.KeepOrder(sides.New, running); err != nil {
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
	sides.Findings = append(sides.Findings,
		finding.Notef(Compared, "there is no record, so the old side is the charts and values of the running Helm releases"))
	return sides, nil
}
