package fleet

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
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
	unseen := a.Missing(finding.At(finding.Place{Cluster: cluster}, askingOfRemovals(findings)))
	if len(unseen) == 0 || a.toAll {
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

// askingOfRemovals also wants consent for an idle node. Its wave may come hours after the user has looked at what the selector matches.
func askingOfRemovals(findings []finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Kind == change.RemovesDriver {
			findings[i] = f.Asking()
		}
	}
	return findings
}
