package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/install"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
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

// step is one cluster's part in a rollout.
type step struct {
	*member
	wave int
	// flags keep the site files as they were planned, whatever happens to them during a soak.
	flags *siteedit.Flags

	// findings are those of its latest plan, and then what explains its failure.
	findings []finding.Finding
	// needsWrite says that the cluster, or its folder, does not have this bundle and site yet, or that it hasHolds.
	needsWrite bool
	// hasHolds says that some of its nodes are held, and wait for a guarded driver upgrade.
	hasHolds bool
	// isUnguarded is an export whose cluster's nodes the user may not hold.
	isUnguarded bool
	// hasArrived says that this run has waited for Git, which has now delivered the folder.
	hasArrived bool
	// begun says that the cluster or its folder had this bundle and site when the run began, healthy or not.
	begun   bool
	drivers *change.Drivers
	// runs is the bundle that the cluster was last seen with.
	runs bundlesource.Origin
	// before is the one to go back to, and canUndo says that an undo goes there.
	before  record.Previous
	canUndo bool
	// isFirst says that the cluster had no bundle when the run began.
	isFirst bool
	// site is what the cluster's record has to hold.
	site []byte
	// newSigner says that this site has a signer which the recorded one has not.
	newSigner bool

	state Phase
	// detail says why it has failed.
	detail string
	// next is what its export leaves for the user to do.
	next []string
	// touched says that this run has got as far as writing to the cluster or its folder.
	touched bool
	// healthySince starts the cluster's soak.
	healthySince time.Time
	// missedChecks counts those in a row that it has not answered.
	missedChecks int
	// watch lasts from the first health check to the end of the wave.
	watch     *status.Watch
	stopWatch func()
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

// planAll fails if any cluster that answers would refuse the install.
func (r *installer) planAll(ctx context.Context) error {
	errs := make([]error, len(r.steps))
	done := r.Progress.Counter("planning", len(r.steps))
	parallel.Regardless(maxReaders, r.steps, func(i int, s *step) {
		defer done()
		switch {
		case s.IsUnwatched():
			errs[i] = r.exportUnwatched(ctx, s, true)
		case s.client == nil && s.Export != "":
			errs[i] = hint.Wrap(s.unreachable).WithHint("to write its export unwatched, take context and kubeconfig out of its entry")
		case s.client == nil: // a mistake in the files, which no waiting cures
			errs[i] = s.unreachable
		case s.unreachable == nil:
			errs[i] = r.plan(ctx, s)
		}
		if errs[i] == nil && r.Yes && s.wave >= r.FirstWave {
			errs[i] = refuseDropOfNeeded(s.findings)
		}
	})
	var refusals []finding.Finding
	for i, s := range r.steps {
		if errs[i] == nil && s.wave < r.FirstWave && s.needsWrite && !s.begun {
			errs[i] = errors.New("it is in an earlier wave, and does not have this bundle and site yet; roll that out first")
		}
		if errs[i] != nil {
			refusals = append(refusals, finding.At(r.placeOf(s), []finding.Finding{command.Refusal(errs[i])})...)
		} else if s.unreachable != nil {
			s.detail = "unreachable: " + s.unreachable.Error()
			f := finding.Warningf(NotPlanned, "it was not planned, and fails its wave unless it answers by then: %s", s.unreachable)
			if r.DryRun { // it gets no second chance, and the plan is all that this run is for
				f = f.As(finding.Error)
			}
			s.findings = append(s.findings, f)
		}
	}
	if len(refusals) > 0 {
		return cmp.Or[error](ctx.Err(), &finding.ExplainedError{Err: errors.New("no cluster was changed"), Findings: refusals})
	}
	return nil
}

func (r *installer) plan(ctx context.Context, s *step) error {
	recorded, err := observe.FindRecord(ctx, s.client, s.Namespace)
	if err != nil {
		return err
	}
	var next *desired.Stack
	if s.Export != "" {
		next, err = r.planExport(ctx, s, recorded)
	} else {
		next, err = r.planDirect(ctx, s)
	}
	if err != nil {
		return err
	}
	if !s.needsWrite || s.wave < r.FirstWave {
		s.findings = nil
	}
	s.runs = recorded.Bundle
	s.newSigner = next.Site.Verify != recorded.Site.Verify && next.Site.Verify != site.Signer{}
	s.before = record.Previous{Origin: recorded.Bundle}
	s.isFirst = !recorded.Exists()
	if recorded.HasStack(r.Bundle.Origin, next.Site) {
		s.begun = true
	}
	return nil
}

func (r *installer) installOptions(s *step) install.Options {
	return install.Options{
		WriteOptions: command.WriteOptions{Timeout: r.Timeout, Confirm: r.withinConsent(s)},
		Bundle:       r.Bundle, Site: s.flags, Registry: r.Registry, Upstream: r.Upstream, Wait: true, Soaks: true, Prune: r.Prune,
		Adopt: r.Adopt, SiteFile: s.ownSiteFile(),
	}
}

func (r *installer) withinConsent(s *step) command.Confirm {
	return func(_ context.Context, findings []finding.Finding) error {
		if err := r.agreed.check(s.Name, findings); err != nil {
			return err
		}
		s.findings = withConsentToRemovals(findings)
		s.touched = true
		return nil
	}
}

func (r *installer) planDirect(ctx context.Context, s *step) (*desired.Stack, error) {
	p, err := install.Prepare(ctx, s.cluster(), r.installOptions(s))
	if err != nil {
		return nil, err
	}
	s.findings = withConsentToRemovals(p.Shown)
	s.drivers = p.Drivers
	s.hasHolds = p.HasHolds()
	s.needsWrite = p.Writes() || s.hasHolds
	return p.Stack, nil
}

// isDelivered reports whether the cluster's record is of this rollout.
func (s *step) isDelivered(recorded record.Record, identity string) bool {
	return recorded.Bundle.Identity == identity && bytes.Equal(recorded.Site.Marshal(), s.site) && (s.Export == "" || recorded.IsExported())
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
