package clitest

import (
	"slices"
	"testing"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/finding"
)

// Findings decodes the findings in a command's JSON: those of the given severities, or with none given, all.
func Findings(t testing.TB, r Result, severities ...finding.Severity) []wording.Printed {
	t.Helper()
	return slices.DeleteFunc(JSON[struct{ Findings []wording.Printed }](t, r).Findings, func(f wording.Printed) bool {
		return len(severities) > 0 && !slices.Contains(severities, f.Severity)
	})
}

// Errors decodes the findings that fail a command.
func Errors(t testing.TB, r Result) []wording.Printed {
	t.Helper()
	return Findings(t, r, finding.Error)
}
