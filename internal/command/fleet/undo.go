package fleet

import (
	"context"
	"errors"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/command/undo"
	"aicr.example/aicr/internal/engine/finding"
)

// GoesBack is an undo as a whole, which always needs consent.
const GoesBack finding.Kind = "goes-back"

// UndoOptions are those of fleet rollout undo.
type UndoOptions struct {
	Upstream *command.Upstream
	// Timeout is how long one cluster may go without progress.
	Timeout time.Duration
	DryRun  bool
	// Confirm gets the findings of all clusters, once. Yes also agrees to what only a later plan shows.
	Confirm command.Confirm
	Yes     bool
}

// Undo plans every cluster, asks once, and then goes through the waves. A cluster that cannot be planned fails, and stops no other:
// it is left as it is, and the others may need the way back badly.
func (f *Fleet) Undo(ctx context.Context, options UndoOptions) (*Outcomes, error) {
	out, err := f.newOutcomes(ctx, everyCluster)
	if err != nil {
		return nil, err
	}
	done := f.Progress.Counter("planning", len(out.Clusters))
	parallel.Regardless(maxReaders, out.Clusters, func(_ int, o *Outcome) {
		defer done()
		o.run(ctx, options.plan)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	out.Add(askToGoBack(out.Clusters)...)
	shown := append(out.findings(), out.Findings...)
	if err := options.Confirm(ctx, shown); err != nil {
		return nil, err
	}
	if options.DryRun {
		return out.finish(ctx)
	}

	agreed := agreement{toAll: options.Yes}
	agreed.Give(shown)
	for _, o := range out.Clusters {
		if o.State == Planned {
			o.State = NotStarted
		}
	}
	f.byWave(ctx, out, func(ctx context.Context, o *Outcome) error {
		confirm := func(_ context.Context, findings []finding.Finding) error { return agreed.check(o.Name, findings) }
		return options.undo(ctx, o, command.WriteOptions{Timeout: options.Timeout, Confirm: confirm})
	})
	for _, o := range out.Clusters {
		if o.State == AwaitsGit {
			out.Next = append(out.Next, o.Undo.Export.Next...)
		}
	}
	return out.finish(ctx)
}

// plan leaves alone a cluster that has nothing to go back to, as a rollout that has stopped has reached few.
func (options UndoOptions) plan(ctx context.Context, o *Outcome) error {
	recorded, err := observe.FindRecord(ctx, o.member.client, o.member.Namespace)
	if err != nil || !recorded.Exists() && !recorded.Lost {
		o.State = Unchanged
		return err
	}
	if recorded.IsExported() {
		o.folder = o.member.Export
	}
	agree := func(context.Context, []finding.Finding) error { return nil }
	err = options.undo(ctx, o, command.WriteOptions{Timeout: options.Timeout, Confirm: agree, DryRun: true})
	if errors.Is(err, undo.ErrNotProven) {
		o.State = Unchanged
		o.findings = []finding.Finding{finding.Warningf(rollout.NotProven, "it is left as it is: %s", err)}
		return nil
	}
	return err
}

func (options UndoOptions) undo(ctx context.Context, o *Outcome, write command.WriteOptions) (err error) {
	m := o.member
	o.findings = nil
	o.Undo, err = undo.Run(ctx, m.cluster(), undo.Options{
		WriteOptions: write, Export: o.folder, Kubeconfig: m.Kubeconfig, Context: m.Context,
		Registry: options.Upstream.Registry, Upstream: options.Upstream,
	})
	if err != nil {
		return err
	}
	phases := map[undo.State]Phase{
		undo.Unchanged: Unchanged, undo.Planned: Planned, undo.AwaitsGit: AwaitsGit, undo.Failed: Failed, undo.Restored: Done,
	}
	o.State = phases[o.Undo.State]
	o.findings = withConsentToRemovals(o.Undo.Findings)
	if o.State == Unchanged { // its row says what the note does
		o.findings = finding.Select(o.findings, finding.IsWarning)
	}
	return nil
}

// askToGoBack is the question about the undo as a whole, with one finding for each bundle.
func askToGoBack(outcomes []*Outcome) (findings []finding.Finding) {
	var bundles ByCluster
	for _, o := range outcomes {
		if o.State == Planned {
			bundles.Add(o.Name, o.Undo.Bundle.Short())
		}
	}
	for _, bundle := range bundles.order {
		names := bundles.clusters[bundle]
		f := finding.Warningf(GoesBack, "this takes %s back to %s, each with the site that it had: %s",
			report.Count(len(names), "cluster"), bundle, report.Some(names, 10))
		findings = append(findings, f.About("", names...).Asking())
	}
	return findings
}
