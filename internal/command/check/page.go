package check

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
)

// describePage shows every group of nodes and every finding, as a page has no width to keep to.
func (r *Report) describePage(doc *report.Doc) {
	grid := report.Grid{Columns: []string{"workload"}}
	var all []int
	for i, g := range r.Groups {
		all = append(all, i)
		grid.Columns = append(grid.Columns, fmt.Sprintf("%s (%s)", g.Name, report.Count(len(g.Nodes), "node")))
	}
	for _, w := range r.Workloads {
		row := []report.Cell{{Text: w.Name}}
		for i, g := range r.Groups {
			row = append(row, r.pageCell(w, g, w.Cells[i]))
		}
		grid.Rows = append(grid.Rows, row)
	}
	doc.Text(r.summary())
	doc.Grid(grid)
	doc.Section("Node groups", r.legend(all))
	failures, warnings := finding.Split(r.problems, finding.IsError)
	doc.Section("Findings", r.printer.Texts(failures))
	doc.Section("Warnings", r.printer.Texts(warnings))
	r.describeRest(doc)
}

var stateLevels = map[placement.State]report.Level{placement.Lands: report.Fine, placement.Waiting: report.Warning}

func (r *Report) pageCell(w placement.Row, g placement.Group, cell placement.Cell) report.Cell {
	out := report.Cell{Level: stateLevels[cell.State], Text: word(cell)}
	if !cell.Fault {
		return out
	}
	onGroup, _ := finding.Split(r.problems, func(f finding.Finding) bool {
		return len(f.Nodes) == 0 || slices.ContainsFunc(f.Nodes, func(name string) bool { return slices.Contains(g.Nodes, name) })
	})
	about, _ := finding.Split(onGroup, func(f finding.Finding) bool {
		return f.IsAbout(w.Name) || slices.Contains(f.Workloads, w.Name) || slices.Contains(f.Indirect, w.Name)
	})
	if len(about) == 0 { // a finding about a node, such as one with no driver, names no workload
		about = onGroup
	}
	out.Level, out.Details = report.Failure, r.printer.Brief(about)
	return out
}
