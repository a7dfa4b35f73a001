package diff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
)

// Kind is the part of the summary that a change is in.
type Kind string

// The kinds of change.
const (
	Components   Kind = "components"
	Restarts     Kind = "restarts"
	Images       Kind = "images"
	Permissions  Kind = "permissions"
	Hooks        Kind = "hooks"
	CRDs         Kind = "crds"
	Scheduling   Kind = "scheduling"
	Placeholders Kind = "placeholders"
	Objects      Kind = "objects"
	Values       Kind = "values"
)

// Kinds are in the order in which they matter.
var Kinds = []Kind{Components, Restarts, Images, Permissions, Hooks, CRDs, Scheduling, Placeholders, Objects, Values}

// Title is the kind's heading.
func (k Kind) Title() string {
	switch k {
	case CRDs:
		return "CRDs"
	case Values:
		return "Values and site"
	default:
		return strings.ToUpper(string(k[:1])) + string(k[1:])
	}
}

const (
	// ImmutableField is a change that the API server refuses, and that fails the upgrade.
	ImmutableField finding.Kind = "immutable-field"
	// Compared says how the two sides were made, where that is not what one would expect.
	Compared finding.Kind = "compared"
)

// Change is one line of the summary.
type Change struct {
	Kind Kind `json:"kind"`
	// Component is "" for what concerns the whole bundle or site.
	Component string `json:"component,omitempty"`
	Text      string `json:"text"`
}

func (c Change) String() string { return strings.TrimPrefix(c.Component+": ", ": ") + c.Text }

// Report lists the changes. What they do to drivers and releases is among its findings.
type Report struct {
	// Taken is when the snapshot or the nodes were saved, if the report goes by those and they tell.
	Taken time.Time `json:"taken,omitzero"`
	// Drivers is nil where the nodes are not known.
	Drivers *change.Drivers `json:"drivers,omitempty"`
	Pace    upgrade.Pace    `json:"pace,omitzero"`
	Changes []Change        `json:"changes"`
	// Fields is the field-level diff of each object that both sides have.
	Fields []ObjectDiff `json:"fields"`
	finding.Report
}

// Fails reports whether anything changes, which makes the exit status 1. What does not suit the cluster is no change.
func (r *Report) Fails(bool) bool {
	return len(r.Changes)+len(r.Fields) > 0 || slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
		return f.NeedsConsent || change.IsEffect(f) || f.Kind == command.Refused
	})
}

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	command.DescribeAge(doc, r.Taken)
	if !r.Fails(false) {
		doc.Text("No changes.")
		return
	}
	doc.Grid(r.grid())
	for _, kind := range Kinds {
		var lines []string
		for _, c := range r.Changes {
			if c.Kind == kind {
				lines = append(lines, c.String())
			}
		}
		doc.Section(kind.Title(), lines)
	}
	for _, d := range r.Fields {
		doc.Heading(d.Component + ": " + d.Object)
		doc.Code(d.text())
	}
}

// grid has a row for each kind of change, and a column for each component.
func (r *Report) grid() report.Grid {
	column := func(c Change) string { return cmp.Or(c.Component, "whole stack") }
	grid := report.Grid{Columns: []string{"change"}}
	for _, c := range r.Changes {
		if !slices.Contains(grid.Columns[1:], column(c)) {
			grid.Columns = append(grid.Columns, column(c))
		}
	}
	for i, c := range r.Changes {
		if i == 0 || r.Changes[i-1].Kind != c.Kind {
			grid.Rows = append(grid.Rows, append([]report.Cell{{Text: c.Kind.Title()}}, make([]report.Cell, len(grid.Columns)-1)...))
		}
		cell := &grid.Rows[len(grid.Rows)-1][1+slices.Index(grid.Columns[1:], column(c))]
		cell.Level = report.Changed
		cell.Details = append(cell.Details, c.Text)
		cell.Text = report.Gist(cell.Details)
	}
	return grid
}
