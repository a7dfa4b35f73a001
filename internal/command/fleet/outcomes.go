package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/engine/impact"
	"aicr.example/aicr/pkg/bundle"
)

// Forecast is the report of fleet check and fleet diff.
type Forecast struct {
	Totals Totals `json:"totals"`
	// Outcomes group the clusters, the worst first.
	Outcomes []Outcome         `json:"outcomes"`
	Clusters []ClusterForecast `json:"clusters"`
	Notes    []string          `json:"notes"`

	components []string
	strict     bool
}

// Totals are over all clusters.
type Totals struct {
	Clusters int `json:"clusters"`
	Nodes    int `json:"nodes"`
	DriverTotals
	// Findings and Warnings are counted in each cluster that has them.
	Findings Count `json:"findings"`
	Warnings Count `json:"warnings"`
	// NotChecked counts the clusters with an error.
	NotChecked int `json:"notChecked"`
}

// DriverTotals count nodes.
type DriverTotals struct {
	Restarts  Count `json:"restarts"`
	Evictions Count `json:"evictions"`
	Lost      Count `json:"lost"`
	// Unknown counts the clusters that those three leave out, since nothing says what they run now.
	Unknown int `json:"unknown"`
}

// Count is a number of things, and of the clusters that have any.
type Count struct {
	Total    int `json:"total"`
	Clusters int `json:"clusters"`
}

func (c *Count) add(n int) {
	c.Total, c.Clusters = c.Total+n, c.Clusters+min(n, 1)
}

func (c Count) of(noun string) string {
	if c.Total == 0 {
		return "none"
	}
	return report.Count(c.Total, noun) + " in " + report.Count(c.Clusters, "cluster")
}

func (t *DriverTotals) add(d *impact.Drivers) {
	if d == nil {
		t.Unknown++
		return
	}
	t.Restarts.add(len(d.Restarts))
	t.Evictions.add(len(d.Evictions))
	t.Lost.add(len(d.Lost))
}

func (t DriverTotals) rows(clusters int) [][]string {
	if t.Unknown == clusters {
		return [][]string{{"Driver restarts", "not known; aicr fleet diff OLD NEW counts them"}}
	}
	restarts := t.Restarts.of("node")
	if t.Unknown > 0 {
		restarts += "; not known for " + report.Count(t.Unknown, "cluster")
	}
	return [][]string{{"Driver restarts", restarts}, {"Evictions", t.Evictions.of("node")}, {"Left without a driver", t.Lost.of("node")}}
}

// ClusterForecast is one cluster's. Check or Diff is the report of the command for one cluster, unless there is an Error.
type ClusterForecast struct {
	Name    string          `json:"name"`
	Nodes   int             `json:"nodes"`
	Error   string          `json:"error,omitempty"`
	Drivers *impact.Drivers `json:"drivers,omitempty"`
	Check   *check.Report   `json:"check,omitempty"`
	Diff    *diff.Report    `json:"diff,omitempty"`

	items []item
	notes []string
}

// Outcome is clusters that have the same findings and the same changes.
type Outcome struct {
	Clusters []string `json:"clusters"`
	// Error says why they were not checked.
	Error    string   `json:"error,omitempty"`
	Findings []string `json:"findings"`
	Warnings []string `json:"warnings"`
	Changes  []string `json:"changes"`

	level report.Level
}

// outcomeItems returns what tells the cluster's outcome from others.
func (c ClusterForecast) outcomeItems() (items []item) {
	for _, i := range c.items {
		if same := slices.IndexFunc(items, func(other item) bool { return other.text == i.text }); same >= 0 {
			items[same].nodes = slices.Concat(items[same].nodes, i.nodes)
		} else if !i.minor {
			items = append(items, i)
		}
	}
	return items
}

func newForecast(clusters []ClusterForecast, index bundle.Index, strict bool) *Forecast {
	f := &Forecast{Clusters: clusters, strict: strict}
	for _, c := range index.Components {
		f.components = append(f.components, c.Name)
	}
	var notes shared
	var keys []string
	groups := map[string][]ClusterForecast{}
	for _, c := range clusters {
		f.Totals.count(c)
		for _, note := range c.notes {
			note, _, _ = strings.Cut(note, "\nnodes: ") // the cluster's own report names them
			notes.add(c.Name, note)
		}
		texts := []string{c.Error}
		for _, i := range c.outcomeItems() {
			texts = append(texts, i.text)
		}
		slices.Sort(texts)
		key := strings.Join(texts, "\x00")
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], c)
	}
	for _, key := range keys {
		f.Outcomes = append(f.Outcomes, outcomeOf(groups[key]))
	}
	slices.SortStableFunc(f.Outcomes, func(a, b Outcome) int { return cmp.Or(int(b.level-a.level), len(b.Clusters)-len(a.Clusters)) })
	f.Notes = notes.lines()
	return f
}

func (t *Totals) count(c ClusterForecast) {
	t.Clusters, t.Nodes = t.Clusters+1, t.Nodes+c.Nodes
	if c.Error != "" {
		t.NotChecked++
	}
	t.add(c.Drivers)
	counts := map[report.Level]int{}
	for _, i := range c.items {
		if !i.isChange {
			counts[i.level]++
		}
	}
	t.Findings.add(counts[report.Failure])
	t.Warnings.add(counts[report.Warning])
}

func outcomeOf(clusters []ClusterForecast) Outcome {
	o := Outcome{Error: clusters[0].Error}
	if o.Error != "" {
		o.level = report.Failure
	}
	nodesByText := map[string][]string{}
	for _, c := range clusters {
		o.Clusters = append(o.Clusters, c.Name)
		for _, i := range c.outcomeItems() {
			for _, name := range i.nodes {
				nodesByText[i.text] = append(nodesByText[i.text], c.Name+"/"+name)
			}
		}
	}
	for _, i := range clusters[0].outcomeItems() {
		text := i.text
		if nodes := nodesByText[text]; len(nodes) > 0 {
			message, rest, _ := strings.Cut(text, "\n")
			text = strings.TrimSpace(fmt.Sprintf("%s\n%s: %s\n%s", message, report.Count(len(nodes), "node"), report.Some(nodes, 3), rest))
		}
		o.level = max(o.level, i.level)
		switch {
		case i.isChange:
			o.Changes = append(o.Changes, text)
		case i.level == report.Failure:
			o.Findings = append(o.Findings, text)
		default:
			o.Warnings = append(o.Warnings, text)
		}
	}
	return o
}

// HasFindings reports whether the exit status is 1, as it would be for any one cluster.
func (f *Forecast) HasFindings() bool {
	return slices.ContainsFunc(f.Clusters, func(c ClusterForecast) bool {
		return c.Check != nil && c.Check.Fails(false) || c.Diff != nil && c.Diff.HasFindings()
	}) || f.strict && f.Totals.Warnings.Total > 0
}

// Describe lays the report out. A change that every outcome has stands once, at the end.
func (f *Forecast) Describe(doc *report.Doc) {
	t := f.Totals
	rows := [][]string{{"Clusters", fmt.Sprintf("%d, with %s", t.Clusters, report.Count(t.Nodes, "node"))}}
	rows = append(append(rows, t.rows(t.Clusters)...), []string{"Findings", t.Findings.of("finding")})
	if t.Warnings.Total > 0 {
		rows = append(rows, []string{"Warnings", t.Warnings.of("warning")})
	}
	if t.NotChecked > 0 {
		rows = append(rows, []string{"Not checked", report.Count(t.NotChecked, "cluster")})
	}
	doc.Table(nil, rows)
	if doc.ForPage {
		doc.Grid(f.grid())
	}
	common := f.commonChanges()
	for _, o := range f.Outcomes {
		doc.Heading(report.Count(len(o.Clusters), "cluster") + ": " + report.Some(o.Clusters, 8))
		if o.Error != "" {
			doc.List([]string{"not checked: " + o.Error})
			continue
		}
		own := slices.DeleteFunc(slices.Clone(o.Changes), func(change string) bool { return slices.Contains(common, change) })
		lines := slices.Concat(command.Capped(o.Findings), command.Capped(prefixed("warning: ", o.Warnings)), command.Capped(own))
		if len(lines) == 0 {
			lines = []string{"no findings"}
		}
		doc.List(lines)
	}
	doc.Section("In every cluster that was checked", common)
	doc.Section("Notes", command.Capped(f.Notes))
}

func (f *Forecast) commonChanges() (common []string) {
	checked := slices.DeleteFunc(slices.Clone(f.Outcomes), func(o Outcome) bool { return o.Error != "" })
	if len(checked) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(checked[0].Changes), func(change string) bool {
		return slices.ContainsFunc(checked, func(o Outcome) bool { return !slices.Contains(o.Changes, change) })
	})
}

func prefixed(prefix string, texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, prefix+text)
	}
	return out
}

// grid has the clusters in the order of the outcomes, and so the worst at the top.
func (f *Forecast) grid() report.Grid {
	grid := report.Grid{Columns: slices.Concat([]string{"cluster", "drivers"}, f.components, []string{wholeCluster})}
	for _, o := range f.Outcomes {
		for _, c := range f.Clusters {
			if !slices.Contains(o.Clusters, c.Name) {
				continue
			}
			row, calm := []report.Cell{{Text: c.Name}, driversCell(c.Drivers)}, "fine"
			if c.Diff != nil {
				calm = "no change"
			}
			for _, column := range grid.Columns[2:] {
				cell := cellOf(c.items, f.components, column, calm)
				if c.Error != "" {
					cell = report.Cell{Level: report.Failure, Text: "not checked", Details: []string{c.Error}}
				}
				row = append(row, cell)
			}
			grid.Rows = append(grid.Rows, row)
		}
	}
	return grid
}

func driversCell(d *impact.Drivers) report.Cell {
	switch {
	case d == nil:
		return report.Cell{Text: "not known"}
	case len(d.Lost) > 0:
		return report.Cell{Level: report.Failure, Text: fmt.Sprint(len(d.Lost), " lost"), Details: d.Sentences()}
	case len(d.Evictions) > 0:
		return report.Cell{Level: report.Warning, Text: fmt.Sprint(len(d.Evictions), " evict"), Details: d.Sentences()}
	case len(d.Restarts) > 0:
		return report.Cell{Level: report.Changed, Text: fmt.Sprint(len(d.Restarts), " restart"), Details: d.Sentences()}
	}
	return report.Cell{Level: report.Fine, Text: "untouched"}
}
