package finding

import (
	"fmt"
	"slices"
)

// Report is embedded in each command's result. cli lays its findings out, and writes them as the JSON's findings.
type Report struct {
	Findings []Finding `json:"-"`
}

// Add appends findings.
func (r *Report) Add(findings ...Finding) { r.Findings = append(r.Findings, findings...) }

// All returns the findings.
func (r *Report) All() []Finding { return r.Findings }

// Fails reports whether the exit status is 1: there is an error, or with strict a warning, that the user has not agreed to.
func (r *Report) Fails(strict bool) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return IsFailure(f) || strict && IsWarning(f) && !f.NeedsConsent
	})
}

// IsFailure reports whether f is an error that no consent excuses.
func IsFailure(f Finding) bool { return IsError(f) && !f.NeedsConsent }

// ExplainedError is an error with the findings that say why. cli prints them below it.
type ExplainedError struct {
	Err      error
	Findings []Finding
	// Refused says that nothing was written, so that a fix has to repeat the whole command.
	Refused bool
}

func (e *ExplainedError) Error() string { return e.Err.Error() }

func (e *ExplainedError) Unwrap() error { return e.Err }

// FromTexts wraps the warnings or notes that the Go API gives as text.
func FromTexts(kind Kind, severity Severity, texts []string) (findings []Finding) {
	for _, text := range texts {
		findings = append(findings, Finding{Kind: kind, Severity: severity, Message: Messagef("%s", text)})
	}
	return findings
}

// Distinct leaves out each finding that repeats an earlier one.
func Distinct(findings []Finding) []Finding {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		key := fmt.Sprintln(f.Kind, f.Place.Cluster, f.Component, f.Subjects, f.Nodes, f.Message, f.Fix.Registry)
		repeats := seen[key]
		seen[key] = true
		return repeats
	})
}
