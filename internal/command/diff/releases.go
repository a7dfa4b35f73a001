package diff

import (
	"context"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/unmanaged"
)

// ReleaseSides is FillSides for a cluster with no record. The old side is its Helm releases, and the new one what --adopt makes of them.
func ReleaseSides(ctx context.Context, cluster command.Cluster, next *bundlesource.Source, flags *siteedit.Flags) (sides Sides, err error) {
	state, err := observe.HelmState(ctx, cluster.Client, next.Bundle)
	if err != nil {
		return sides, err
	}
	if state.Forbidden != nil {
		return sides, hint.Errorf("the namespace %s has no record, and Helm's releases cannot be read: %w", cluster.Namespace, state.Forbidden)
	}
	var running []*unmanaged.Release
	var differences []string
	for _, c := range next.Bundle.Components {
		if r := state.Find(c); r != nil {
			running = append(running, r)
			for _, difference := range r.Differences(c) {
				differences = append(differences, c.Name+": "+difference)
			}
		}
	}
	if len(running) == 0 {
		return sides, hint.Errorf("nothing is installed in the namespace %s to compare with", cluster.Namespace).
			WithHint("name two bundles, or preview the objects with aicr install --dry-run=client")
	}
	if sides.New, err = record.Empty(cluster.Namespace).Fill(next, flags); err != nil {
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
	sides.Old = sides.New
	sides.Old.Stack = state.Stack(sides.New.Stack)
	cluster.UI.Note("there is no record, so the old side is the charts and values of the running Helm releases")
	cluster.UI.Warn(differences...)
	return sides, nil
}
