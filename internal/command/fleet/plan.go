package fleet

import (
	"cmp"
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/install"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/site"
)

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

func (r *installer) installOptions(s *step) install.Options {
	return install.Options{
		WriteOptions: command.WriteOptions{Timeout: r.Timeout, Confirm: r.withinConsent(s)},
		Bundle:       r.Bundle, Site: s.flags, Registry: r.Registry, Upstream: r.Upstream, Wait: true, Soaks: true, Prune: r.Prune,
		Adopt: r.Adopt, SiteFile: s.ownSiteFile(),
	}
}
