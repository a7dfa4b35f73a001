package fleet

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/fleetfile"
)

// LeavesFleet is a cluster that only the base has.
const LeavesFleet finding.Kind = "leaves-fleet"

// Diff is aicr diff for each cluster. It also connects to a cluster whose files do not show the old side. If that one does not answer,
// it is judged from its files, provided that OLD, --base or its export shows a part of that side.
func (f *Fleet) Diff(ctx context.Context, options ForecastOptions) (*Forecast, error) {
	r := &forecaster{ForecastOptions: options}
	members, err := f.connect(ctx, func(c fleetfile.Cluster) bool { return r.mustAsk(c) || c.IsConnectable() && !r.filesShowOldSide(c) })
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		if m.unreachable != nil && !r.mustAsk(m.Cluster) && (r.Old != nil || r.Base != nil || hasExportedSite(m.Cluster)) {
			m.ignoredFailure = m.unreachable
			m.unreachable = nil
			m.client = nil
		}
	}
	out := r.run(ctx, f, members, r.diff)
	if gone := leaving(options.Base, f.File); len(gone) > 0 {
		out.Add(finding.Notef(LeavesFleet, "these leave the fleet, and keep what they run: %s", gone).About("", gone...))
	}
	out.Verdict = diffVerdict(out.Totals)
	return out, ctx.Err()
}

func (r *forecaster) filesShowOldSide(c fleetfile.Cluster) bool {
	return c.Snapshot != "" || r.Old != nil && (hasExportedSite(c) || len(r.baseFiles(c.Name)) > 0)
}

func hasExportedSite(c fleetfile.Cluster) bool { return export.SiteFileIn(c.Export) != "" }

func leaving(base, next *fleetfile.Fleet) (names []string) {
	if base == nil {
		return nil
	}
	for _, c := range base.Clusters {
		if _, stays := next.Named(c.Name); !stays {
			names = append(names, c.Name)
		}
	}
	return names
}

func (r *forecaster) diff(ctx context.Context, v view, out *ClusterForecast) error {
	sides, old, err := r.sides(ctx, v)
	if err != nil {
		return err
	}
	moves, err := r.moves(v)
	if err != nil {
		return err
	}
	sides.Findings = append(sides.Findings, moves...)
	old.isNotWhatRuns = len(moves) > 0 || slices.ContainsFunc(sides.Findings, finding.OfKind(RunsOther))
	if v.Export != "" { // the sides were judged by the record alone
		sides.Findings = slices.DeleteFunc(sides.Findings, finding.OfKind(sitecheck.SecretInClear, sitecheck.UnusedAllowance))
		sides.Findings = append(sides.Findings, sitecheck.InClear(sides.New.Stack, v.recorded.Deployer(), v.recorded.Site, v.exported.Site)...)
	}
	before := sides.Old.Stack
	after := sides.New.Stack
	key := values.Digest([]any{old.Bundle.Identity, before.Site, after.Site, v.renderer.Cluster, v.renderer.Assumption})
	if old.isReleases {
		key = v.Name
	}
	compared, err := r.comparisons.Do(ctx, key, func() (*diff.Report, error) { return diff.Compare(ctx, v.renderer, before, after) })
	if err != nil {
		return err
	}
	if out.Diff, err = diff.Judged(ctx, compared, sides, v.target()); err != nil {
		return err
	}
	out.Old = old
	out.Add(out.Diff.Findings...)
	if old.isReleases && !v.target().IsLive() {
		out.Add(snapshot.Uncompared(before, after)...)
	}
	out.Drivers = out.Diff.Drivers
	out.Diff.Drivers = nil // the JSON has them once
	switch {
	case out.Drivers != nil && old.IsUnknown():
		markUnknown(out.Drivers, v.nodes)
	case out.Drivers == nil && !out.Diff.Fails(false): // whichever nodes there are
		out.Drivers = &change.Drivers{}
	}
	return nil
}

// markUnknown is for the GPU nodes on which the known part of the change has no effect.
func markUnknown(d *change.Drivers, nodes []node.Node) {
	known := slices.Concat(d.Pending, d.Restarts, d.Lost, d.Stalled, d.Unknown)
	for _, n := range nodes {
		if n.HasGPU && !slices.Contains(known, n.Name) {
			d.Unknown = append(d.Unknown, n.Name)
		}
	}
}
