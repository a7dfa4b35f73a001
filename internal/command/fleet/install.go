package fleet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/install"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/impact"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// InstallOptions are those of fleet install.
type InstallOptions struct {
	Bundle   *bundlesource.Source
	Registry *oci.Client
	// Signer, unless nil, is what the verify flags say.
	Signer *site.Signer
	// FirstWave is the index of the first wave to write to. Those before it must be done already.
	FirstWave int
	// Timeout is how long one cluster may take to become healthy.
	Timeout time.Duration
	// Soak, unless nil, takes the place of each wave's.
	Soak               *time.Duration
	Yes, DryRun, Prune bool
	// Again are the flags by which another fleet install finds the same file and registry.
	Again []string
}

// rollout is one run.
type rollout struct {
	InstallOptions
	*Fleet
	steps []*step
	// ids has each cluster's name by its ID, for one that answers late.
	ids sync.Map
}

// step is one cluster's part in a rollout.
type step struct {
	*member
	wave int
	// flags keep the site files as they were planned, whatever happens to them during a soak.
	flags *siteedit.Flags

	// said is what planning warned of and would ask, and agreed are the kinds of those consequences.
	said   quietUI
	agreed []finding.Kind
	// writes says that the cluster, or its folder, does not have this bundle and site yet.
	writes bool
	// begun says that the cluster or its folder had them when the run began, healthy or not.
	begun   bool
	drivers *impact.Drivers
	// before is the bundle to go back to, and runs the one that the cluster was last seen with.
	before record.Previous
	runs   bundlesource.Origin
	// exportedSite is what Git has to deliver.
	exportedSite []byte

	state   State
	detail  string
	next    []string
	touched bool
	// healthySince starts the cluster's soak.
	healthySince time.Time
	// missed counts the looks in a row that it has not answered.
	missed int
}

// Install plans every cluster, asks once, and then goes through the waves.
func (f *Fleet) Install(ctx context.Context, options InstallOptions) (*Rollout, error) {
	members, err := f.connect(ctx, answerTimeout, everyCluster)
	if err != nil {
		return nil, err
	}
	r := &rollout{InstallOptions: options, Fleet: f}
	for _, m := range members {
		r.ids.Store(m.id, m.Name)
		flags := m.siteFlags(m.Sites)
		flags.Signer = options.Signer
		r.steps = append(r.steps, &step{member: m, flags: flags, wave: f.File.WaveOf(m.Cluster), state: NotStarted})
	}
	slices.SortStableFunc(r.steps, func(a, b *step) int { return a.wave - b.wave })
	if err := r.planAll(ctx); err != nil {
		return nil, err
	}
	question := r.question()
	if err := f.UI.Confirm(ctx, options.Yes || options.DryRun, question); err != nil {
		return nil, err
	}
	state := Planned
	if !options.DryRun {
		state = r.runWaves(ctx)
	}
	return r.result(state, question), ctx.Err()
}

// planAll fails if any cluster that answers would refuse the install.
func (r *rollout) planAll(ctx context.Context) error {
	errs, done := make([]error, len(r.steps)), r.UI.Counter("planning", len(r.steps))
	each(r.steps, readers, func(i int, s *step) {
		defer done()
		if s.client == nil { // a mistake in the files, which no waiting cures
			errs[i] = s.unreachable
		} else if s.unreachable == nil {
			errs[i] = r.plan(ctx, s)
		}
	})
	var refusals, warnings shared
	for i, s := range r.steps {
		switch {
		case errs[i] != nil:
			refusals.add(s.Name, withOpenings(errs[i], r.Printer).Error())
		case s.wave < r.FirstWave && s.writes && !s.begun:
			refusals.add(s.Name, "it is in an earlier wave, and does not have this bundle and site yet; roll that out first")
		case s.unreachable != nil:
			s.detail = "unreachable: " + s.unreachable.Error()
			warnings.add(s.Name, "it was not planned, and fails its wave unless it answers by then: "+s.unreachable.Error())
		case s.writes:
			warnings.add(s.Name, s.said.messages...)
		}
	}
	if lines := refusals.lines(); len(lines) > 0 {
		return cmp.Or[error](ctx.Err(), hint.Errorf("%s", strings.Join(lines, "\n")).WithHint("no cluster was changed"))
	}
	r.UI.Warn(warnings.lines()...)
	return nil
}

func (r *rollout) plan(ctx context.Context, s *step) error {
	recorded, nodes, err := s.look(ctx)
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
	s.drivers, s.runs, s.before = impactOnRecord(recorded, next, nodes), recorded.Bundle, record.Previous{Origin: recorded.Bundle}
	if recorded.Bundle.Identity == r.Bundle.Identity && bytes.Equal(recorded.Site.Marshal(), next.Site.Marshal()) {
		s.before, s.begun = recorded.Previous, true
	}
	return nil
}

func (r *rollout) installOptions(s *step) install.Options {
	return install.Options{
		Change: command.Change{Timeout: r.Timeout, Yes: r.Yes, Agreed: s.agreed},
		Bundle: r.Bundle, Site: s.flags, Registry: r.Registry, Wait: true, Prune: r.Prune,
	}
}

func (r *rollout) planDirect(ctx context.Context, s *step) (*desired.Stack, error) {
	p, err := install.Preview(ctx, s.cluster(&s.said), r.installOptions(s))
	if err != nil {
		return nil, err
	}
	for _, f := range p.Consequences {
		s.agreed = append(s.agreed, f.Kind)
	}
	s.writes = p.Writes()
	return p.Stack, nil
}

func (r *rollout) planExport(ctx context.Context, s *step, recorded record.Record) (*desired.Stack, error) {
	if len(siteFiles(s.Cluster)) == 0 && len(siteedit.Entries(recorded.Site)) > 0 {
		return nil, hint.Errorf("the cluster has a site on record, which an export to %s would lose", s.Export).
			WithHint("save it with aicr status --print-site, and list that file under the entry's sites")
	}
	exported, err := r.export(ctx, s, &s.said, true)
	if err != nil {
		return nil, err
	}
	s.writes = exported.Wrote() || !s.isDelivered(recorded, r.Bundle.Identity)
	s.begun = !exported.Wrote()
	return exported.Stack(), nil
}

func (r *rollout) export(ctx context.Context, s *step, ui command.UI, dryRun bool) (*export.Result, error) {
	result, err := export.Run(ctx, export.Request{
		Dir: s.Export, Deployer: s.Deployer, Namespace: s.Namespace, ClusterVersion: s.version,
		Kubeconfig: s.Kubeconfig, Context: s.Context,
		Bundle: r.Bundle, Flags: s.flags, Registry: r.Registry, DryRun: dryRun,
		Confirm: func(ctx context.Context, findings []finding.Finding) error {
			asked, rest := finding.Split(findings, func(f finding.Finding) bool { return f.NeedsConsent })
			return command.Cluster{UI: ui}.Confirm(ctx, command.Change{Yes: r.Yes}, rest, asked)
		},
	})
	if err == nil {
		s.exportedSite = result.Stack().Site.Marshal()
	}
	return result, err
}

// isDelivered reports whether the cluster's record is of this rollout.
func (s *step) isDelivered(recorded record.Record, identity string) bool {
	fromGit := recorded.IsExported() && bytes.Equal(recorded.Site.Marshal(), s.exportedSite)
	return recorded.Bundle.Identity == identity && (s.Export == "" || fromGit)
}

// question returns all that the user has to agree to. It is empty where nothing is left to write.
func (r *rollout) question() []string {
	var names []string
	var totals DriverTotals
	var consequences shared
	for _, s := range r.steps {
		if (s.writes || s.unreachable != nil) && s.wave >= r.FirstWave {
			names = append(names, s.Name)
			totals.add(s.drivers)
			consequences.add(s.Name, s.said.question...)
		}
	}
	if len(names) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("this installs %s on %s, in this order: %s",
		r.Bundle.Short(), report.Count(len(names), "cluster"), report.Some(names, 10))}
	if totals.Restarts.Total+totals.Lost.Total > 0 {
		lines = append(lines, fmt.Sprintf("driver restarts: %s; evictions: %s; left without a driver: %s",
			totals.Restarts.of("node"), totals.Evictions.of("node"), totals.Lost.of("node")))
	}
	return append(lines, consequences.lines()...)
}
