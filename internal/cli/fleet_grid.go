package cli

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// grid has a column for each component, and the clusters in the order of the groups, so that the worst are at the top.
func (r *forecastReport) grid() report.Grid {
	var components []string
	for _, c := range r.bundle.Bundle.Components {
		components = append(components, c.Name)
	}
	grid := report.Grid{Columns: slices.Concat([]string{"cluster", "drivers"}, components, []string{"whole cluster"})}
	for _, g := range r.groups {
		for _, c := range g.clusters {
			effects := finding.Select(c.Findings, change.IsEffect)
			row := []report.Cell{{Text: c.Name}, driversCell(c.Drivers)}
			row[1].Details = r.printer.Texts(effects)
			for _, name := range components {
				row = append(row, r.cell(c, func(about []string) bool { return slices.Contains(about, name) }))
			}
			inNoColumn := func(about []string) bool {
				return !slices.ContainsFunc(about, func(name string) bool { return slices.Contains(components, name) })
			}
			grid.Rows = append(grid.Rows, append(row, r.cell(c, inNoColumn)))
		}
	}
	return grid
}

// cell sums up the findings and the changes whose components belong to a column.
func (r *forecastReport) cell(c fleet.ClusterForecast, belongs func(components []string) bool) report.Cell {
	if !c.WasChecked() {
		return report.Cell{Level: report.Failure, Text: "not checked", Details: r.printer.Texts(c.Findings)}
	}
	problems := finding.Select(c.Findings, func(f finding.Finding) bool {
		return f.Severity != finding.Note && !change.IsEffect(f) && belongs(componentsOf(f, c.Check))
	})
	if c.Diff == nil {
		return findingsCell(r.printer, problems, "fine")
	}
	cell := findingsCell(r.printer, problems, "no change")
	if c.Old.IsUnknown() {
		cell = findingsCell(r.printer, problems, "unknown")
		cell.Level = max(cell.Level, report.Warning)
	}
	var causes, effects []string
	for _, changed := range c.Diff.Changes {
		if !belongs([]string{changed.Component}) {
			continue
		}
		cell.Details = append(cell.Details, changed.Kind.Title()+": "+changed.String())
		if changed.Kind == diff.Components || changed.Kind == diff.Values {
			causes = append(causes, changed.Text)
		} else {
			effects = append(effects, changed.Kind.Title()+": "+changed.Text)
		}
	}
	switch changes := append(causes, effects...); {
	case len(changes) == 0:
	case len(problems) == 0:
		cell.Level = report.Changed
		cell.Text = report.Gist(changes)
	default:
		cell.Text += "; " + report.Gist(changes)
	}
	return cell
}

// componentsOf also goes by a finding's workloads, as one taint holds up the pods of several components.
func componentsOf(f finding.Finding, checked *check.Report) []string {
	components := []string{f.Component}
	if checked != nil {
		for _, w := range checked.Workloads {
			if slices.Contains(f.Workloads, w.Name) || slices.Contains(f.Indirect, w.Name) {
				components = append(components, w.Component)
			}
		}
	}
	return components
}

func driversCell(d *change.Drivers) report.Cell {
	switch {
	case d == nil:
		return report.Cell{Text: "unknown"}
	case len(d.Lost) > 0:
		return report.Cell{Level: report.Failure, Text: fmt.Sprint(len(d.Lost), " lost")}
	case len(d.Stalled) > 0:
		return report.Cell{Level: report.Failure, Text: fmt.Sprint(len(d.Stalled), " stall")}
	case len(d.Unknown) > 0:
		return report.Cell{Level: report.Warning, Text: fmt.Sprint(len(d.Unknown), " unknown")}
	case len(d.Evictions) > 0:
		return report.Cell{Level: report.Warning, Text: fmt.Sprint(len(d.Evictions), " evict")}
	case len(d.Restarts) > 0:
		return report.Cell{Level: report.Changed, Text: fmt.Sprint(len(d.Restarts), " restart")}
	case len(d.Pending) > 0:
		return report.Cell{Level: report.Changed, Text: fmt.Sprint(len(d.Pending), " pending")}
	}
	return report.Cell{Level: report.Fine, Text: "untouched"}
}
