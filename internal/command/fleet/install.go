package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

const (
	// RollsOut is the rollout as a whole, which always needs consent.
	RollsOut finding.Kind = "rolls-out"
	// NotPlanned is a cluster that did not answer before the first wave.
	NotPlanned finding.Kind = "not-planned"
)

// InstallOptions are those of fleet install.
type InstallOptions struct {
	Bundle   *bundlesource.Source
	Registry *oci.Client
	Upstream *command.Upstream
	// Signer and EndSigners are the verify flags, as siteedit.Flags has them.
	Signer     *site.Signer
	EndSigners bool
	// FirstWave is the index of the first wave to write to. Those before it must be done already.
	FirstWave int
	// Timeout is how long one cluster may go without progress.
	Timeout time.Duration
	// Soak, unless nil, takes the place of each wave's.
	Soak                 *time.Duration
	DryRun, Prune, Adopt bool
	// AwaitGit waits until Git delivers the folders that a wave has written, and goes on.
	AwaitGit bool
	// Confirm gets the findings of all clusters, once. Yes also agrees to what only a later plan shows.
	Confirm command.Confirm
	Yes     bool
	// RerunFlags are the flags by which another fleet install finds the same file and registry.
	RerunFlags []string
}

// installer is one run.
type installer struct {
	InstallOptions
	*Fleet
	steps  []*step
	agreed agreement
	// ids has each cluster's name by its ID, for one that answers late.
	ids sync.Map
}

// Install plans every cluster, asks once, and then goes through the waves. If those are interrupted, it returns a report and an error.
func (f *Fleet) Install(ctx context.Context, options InstallOptions) (*Rollout, error) {
	members, err := f.connect(ctx, func(c fleetfile.Cluster) bool { return !c.IsUnwatched() })
	if err != nil {
		return nil, err
	}
	r := &installer{InstallOptions: options, Fleet: f, agreed: agreement{toAll: options.Yes}}
	for _, m := range members {
		r.ids.Store(m.id, m.Name)
		flags := m.siteFlags(m.Sites)
		flags.Signer = options.Signer
		flags.EndSigners = options.EndSigners
		r.steps = append(r.steps, &step{member: m, flags: flags, wave: f.File.WaveOf(m.Cluster), state: NotStarted})
	}
	slices.SortStableFunc(r.steps, func(a, b *step) int { return a.wave - b.wave })
	if err := r.planAll(ctx); err != nil {
		return nil, err
	}
	summary := r.summary()
	shown := slices.Concat(summary, r.findings())
	if err := options.Confirm(ctx, shown); err != nil {
		return nil, err
	}
	r.agreed.Give(shown)
	state := Planned
	if !options.DryRun {
		state = r.runWaves(ctx)
	}
	result := r.result(ctx, state)
	result.Add(slices.Concat(summary, r.findings())...)
	return result, ctx.Err()
}

// summary is the question about the rollout as a whole. There is none where nothing is left to write.
func (r *installer) summary() []finding.Finding {
	var names []string
	var totals DriverTotals
	for _, s := range r.steps {
		if (s.needsWrite || s.unreachable != nil) && s.wave >= r.FirstWave {
			names = append(names, s.Name)
			totals.add(s.drivers, hasUnknownEffect(s.drivers))
		}
	}
	if len(names) == 0 {
		return nil
	}
	f := finding.Warningf(RollsOut, "this installs %s on %s, in this order: %s",
		r.Bundle.Short(), report.Count(len(names), "cluster"), report.Some(names, 10))
	if totals.Restarts.Total+totals.Lost.Total+totals.Stalled.Total > 0 {
		f.Message = finding.Messagef("%s\ndriver restarts: %s; evictions: %s; left without a driver: %s",
			f.Message, totals.Restarts.AtLeast("node", totals.Unknown), totals.Evictions.AtLeast("node", totals.Unknown),
			totals.Lost.AtLeast("node", totals.Unknown))
	}
	if totals.Stalled.Total > 0 {
		f.Message = finding.Messagef("%s; stalled: %s", f.Message, totals.Stalled.Of("node"))
	}
	return []finding.Finding{f.About("", names...).Asking()}
}

func (r *installer) placeOf(s *step) finding.Place {
	place := s.place()
	place.Bundle = r.Bundle.Bundle
	return place
}

func (r *installer) findings() (findings []finding.Finding) {
	for _, s := range r.steps {
		own := s.findings
		if s.IsUnwatched() {
			own = append(slices.Clip(own), notWatched())
		}
		findings = append(findings, finding.At(r.placeOf(s), own)...)
	}
	return findings
}
