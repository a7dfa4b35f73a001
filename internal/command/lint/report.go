package lint

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
)

// Report is the outcome of a lint.
type Report struct {
	// Checked lists each component with its chart version.
	Checked []string `json:"checked"`
	// Paths counts the distinct paths that were proven.
	Paths int `json:"paths"`
	// ImagePaths counts those that were proven to repoint an image.
	ImagePaths int `json:"imagePaths"`
	// PlatformValues counts the platforms' values that were proven to reach a chart's output.
	PlatformValues int       `json:"platformValues"`
	Findings       []Printed `json:"findings"`
	// NotChecked lists the components whose charts could not be had.
	NotChecked []string `json:"notChecked"`
	Notes      []string `json:"notes"`
	// Entries hold, for each component, the lines that its findings add.
	Entries []Entry `json:"entries"`

	// Strict makes a warning count as an error does.
	Strict bool `json:"-"`
}

// Printed is a finding as lint's JSON has it.
type Printed struct {
	Component string           `json:"component"`
	Kind      finding.Kind     `json:"kind"`
	Severity  finding.Severity `json:"severity"`
	// Subject is the path or the workload.
	Subject string `json:"subject"`
	Message string `json:"message"`
	// Fix is the registry lines that would fix it.
	Fix string `json:"mend,omitempty"`
}

func printed(f finding.Finding) Printed {
	out := Printed{
		Component: f.Component, Kind: f.Kind, Severity: f.Severity, Subject: strings.Join(f.Subjects, ", "), Message: f.Message.String(),
	}
	if f.Fix.Registry != "" {
		out.Fix = fmt.Sprintf("  - name: %s\n    %s", f.Component, strings.ReplaceAll(f.Fix.Registry, "\n", "\n    "))
	}
	return out
}

// HasFindings reports whether the exit status is 1. What was not checked is not known to be right.
func (r *Report) HasFindings() bool {
	counts := func(f Printed) bool { return r.Strict || f.Severity == finding.Error }
	return len(r.NotChecked) > 0 || slices.ContainsFunc(r.Findings, counts)
}

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	for _, f := range r.Findings {
		heading := fmt.Sprintf("%s: %s: %s", f.Component, f.Kind, f.Subject)
		if f.Severity == finding.Warning {
			heading += " (warning)"
		}
		doc.Heading(heading)
		doc.List([]string{report.Wrap(f.Message, 94)})
		if f.Fix != "" {
			doc.Code(f.Fix)
		}
	}
	for _, entry := range r.Entries {
		doc.Heading(entry.Component + ": all the lines to add")
		doc.Code("  - name: " + entry.Component + "\n" + entry.Lines)
	}
	doc.Section("Not checked", r.NotChecked)
	doc.Section("Notes", r.Notes)
	if r.ImagePaths > 0 {
		doc.Text(report.Count(r.ImagePaths, "image path") + " proven to take a mirror.")
	}
	if r.PlatformValues > 0 {
		doc.Text(fmt.Sprintf("%s proven to reach a chart's output.", report.Count(r.PlatformValues, "platform value")))
	}
	doc.Text(fmt.Sprintf("%s checked, %s proven, %s.",
		report.Count(len(r.Checked), "component"), report.Count(r.Paths, "path"), report.Count(len(r.Findings), "finding")))
}
