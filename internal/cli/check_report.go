package cli

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
)

// checkReport lays a check out.
type checkReport struct {
	*check.Report
	printer wording.Printer
}

// The report fits 100 characters. In the matrix that is a name, then as many cells as there is room for.
const (
	matrixWidth = 100
	listWidth   = matrixWidth - len("    ")
	nameWidth   = 54
	cellWidth   = len("BLOCKED  ")
	// maxColumns is how many columns the report shows before it counts the rest.
	maxColumns = 10
)

func (r *checkReport) Describe(doc *report.Doc) {
	command.DescribeAge(doc, r.Taken)
	if doc.ForPage {
		r.describePage(doc)
		return
	}
	shown := r.shownColumns()
	r.describeMatrix(doc, shown)
	doc.Section("Node groups", r.legend(shown))
}

// describePage shows every group of nodes, as a page has no width to keep to.
func (r *checkReport) describePage(doc *report.Doc) {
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
	doc.Grid(grid)
	doc.Section("Node groups", r.legend(all))
}

var placementLevels = map[placement.Outcome]report.Level{placement.Lands: report.Fine, placement.Waiting: report.Warning}

func (r *checkReport) pageCell(w placement.Row, g placement.Group, cell placement.Cell) report.Cell {
	if !cell.Fault {
		return report.Cell{Level: placementLevels[cell.State], Text: cellWord(cell)}
	}
	onGroup := finding.Select(r.Findings, func(f finding.Finding) bool {
		inGroup := slices.ContainsFunc(f.Nodes, func(name string) bool { return slices.Contains(g.Nodes, name) })
		return f.Severity != finding.Note && (inGroup || len(f.Nodes) == 0)
	})
	about := finding.Select(onGroup, func(f finding.Finding) bool {
		return f.IsAbout(w.Name) || slices.Contains(f.Workloads, w.Name) || slices.Contains(f.Indirect, w.Name)
	})
	if len(about) == 0 { // a finding about a node, such as one with no driver, names no workload
		about = onGroup
	}
	return report.Cell{Level: report.Failure, Text: cellWord(cell), Details: r.printer.Brief(about)}
}

// shownColumns picks the groups for the matrix, in order. Where there are too many, those with a fault go first.
func (r *checkReport) shownColumns() []int {
	var faulty, fine []int
	for i := range r.Groups {
		if slices.ContainsFunc(r.Workloads, func(w placement.Row) bool { return w.Cells[i].Fault }) {
			faulty = append(faulty, i)
		} else {
			fine = append(fine, i)
		}
	}
	shown := append(faulty, fine...)
	shown = shown[:min(len(shown), maxColumns)]
	slices.Sort(shown)
	return shown
}

func (r *checkReport) legend(shown []int) (lines []string) {
	for _, i := range shown {
		g := r.Groups[i]
		noun := "node"
		if g.GPU {
			noun = "GPU node"
		}
		parts := []string{fmt.Sprintf("%s: %s (%s)", g.Name, report.Count(len(g.Nodes), noun), report.Some(g.Nodes, 2))}
		if g.Excluded {
			parts = append(parts, "excluded")
		}
		if len(g.Labels) > 0 {
			parts = append(parts, "labelled "+report.Some(g.Labels, 3))
		}
		if len(g.Taints) > 0 {
			parts = append(parts, "taints among them: "+report.Some(g.Taints, 3))
		}
		lines = append(lines, report.Wrap(strings.Join(parts, "; "), listWidth))
	}
	if more := len(r.Groups) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %s; --format json has them all", report.Count(more, "more group")))
	}
	return lines
}

// describeMatrix starts another table for the groups that one has no room for.
func (r *checkReport) describeMatrix(doc *report.Doc, shown []int) {
	names := make([]string, len(r.Workloads))
	longest := len("workload")
	for i, w := range r.Workloads {
		suffix := ""
		if w.Hook != "" {
			suffix = " (hook)"
		}
		names[i] = shorten(w.Name, nameWidth-len(suffix)) + suffix
		longest = max(longest, len([]rune(names[i])))
	}
	for groups := range slices.Chunk(shown, (matrixWidth-longest)/cellWidth) {
		header := []string{"workload"}
		rows := make([][]string, len(names))
		for _, g := range groups {
			header = append(header, r.Groups[g].Name)
		}
		for i, w := range r.Workloads {
			rows[i] = []string{names[i]}
			for _, g := range groups {
				rows[i] = append(rows[i], cellWord(w.Cells[g]))
			}
		}
		doc.Table(header, rows)
	}
}

var stateWords = map[placement.Outcome]string{
	placement.Lands: "yes", placement.NotSelected: "-", placement.Blocked: "no", placement.Waiting: "waiting", placement.Needs: "needs",
}

// cellWord writes a cell that is part of a finding in capitals.
func cellWord(cell placement.Cell) string {
	switch {
	case !cell.Fault:
		return stateWords[cell.State]
	case cell.State == placement.Lands:
		return "WRONG"
	case cell.State == placement.Needs:
		return "NEEDS"
	}
	return "BLOCKED"
}

// shorten cuts the middle out of s, since both ends of a workload's name tell it from others.
func shorten(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	head := limit/2 - 1
	tail := limit - head - 1
	return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
}
