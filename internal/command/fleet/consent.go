package fleet

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// agreement is what the user has agreed to before the first wave. It stands in for the question once the waves run.
type agreement struct {
	finding.Consent
	// toAll also covers what only a later plan shows.
	toAll bool
}

// check stops a cluster whose plan has come to do more than the user saw.
func (a *agreement) check(cluster string, findings []finding.Finding) error {
	unseen := a.Missing(finding.At(finding.Place{Cluster: cluster}, withConsentToRemovals(findings)))
	if a.toAll {
		return refuseDropOfNeeded(unseen)
	}
	if len(unseen) == 0 {
		return nil
	}
	for i := range unseen { // they are why the cluster fails, so the report has to show them
		unseen[i].Severity = finding.Error
		unseen[i].NeedsConsent = false
	}
	err := hint.Errorf("it was left as it is, since its plan has changed to what you were not asked about").
		WithHint("run the command again to be asked")
	return &finding.ExplainedError{Err: err, Findings: unseen}
}

// refuseDropOfNeeded is for --yes. A pipeline always gives that, and would so undo what someone has fixed on a cluster by hand.
func refuseDropOfNeeded(findings []finding.Finding) error {
	mayBeNeeded := func(f finding.Finding) bool { return f.Kind == change.UnknownEffect && f.Taint != "" }
	drops := slices.Concat(finding.Select(findings, finding.OfKind(change.DropsNeeded)), finding.Select(findings, mayBeNeeded))
	if len(drops) == 0 {
		return nil
	}
	f := drops[0].As(finding.Error)
	f.NeedsConsent = false
	wayOut := "if the drivers are to go, list those nodes under excludeNodes"
	if mayBeNeeded(f) {
		f.Message = finding.Messagef("nothing shows its nodes, and their drivers may need the toleration %s", f.Taint)
		wayOut = "to drop it, give its entry a snapshot or nodes"
	}
	f.Message = finding.Messagef("%s; --yes does not drop that", f.Message)
	f.Fix.Advice = finding.Messagef("keep that in its site files; %s, or run this in a terminal without --yes", wayOut)
	return &finding.ExplainedError{Err: errors.New(f.Message.String()), Findings: []finding.Finding{f}}
}

// withConsentToRemovals makes each removal of a driver need consent, even from an idle node.
// Its wave may come hours after the user has looked at what the selector matches.
func withConsentToRemovals(findings []finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Kind == change.RemovesDriver {
			findings[i] = f.Asking()
		}
	}
	return findings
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
