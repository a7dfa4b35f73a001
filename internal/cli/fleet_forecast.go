package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/scan"
)

// forecastReport lays out fleet check and fleet diff: the verdict, the totals, and then the clusters that have the same outcome together.
type forecastReport struct {
	*fleet.Forecast
	bundle  *bundlesource.Source
	printer wording.Printer
	// groups are in the order of their gravity.
	groups []*clusterGroup
}

// clusterGroup is the clusters that have the same errors, warnings and changes.
type clusterGroup struct {
	clusters []fleet.ClusterForecast
	problems []*problem
	changes  []string
	level    report.Level
}

// problem is an error or a warning in all the clusters of a group.
type problem struct {
	// first is the first cluster's, without its nodes, and key its text with no site file named.
	first finding.Finding
	key   string
	// nodes are CLUSTER/NODE, and siteFiles where its fix goes.
	nodes, siteFiles []string
}

func (*forecastReport) placesFindings() {}

func newForecastReport(forecast *fleet.Forecast, b *bundlesource.Source, printer wording.Printer) *forecastReport {
	r := &forecastReport{Forecast: forecast, bundle: b, printer: printer}
	byText := map[string]*clusterGroup{}
	for _, c := range forecast.Clusters {
		own := r.groupOf(c)
		texts := slices.Clone(own.changes)
		for _, p := range own.problems {
			texts = append(texts, p.key)
		}
		key := strings.Join(slices.Sorted(slices.Values(texts)), "\x00")
		same, found := byText[key]
		if !found {
			byText[key] = own
			r.groups = append(r.groups, own)
			continue
		}
		same.clusters = append(same.clusters, c)
		for _, p := range own.problems {
			same.add(p)
		}
	}
	slices.SortStableFunc(r.groups, func(a, b *clusterGroup) int { return cmp.Or(int(b.level-a.level), len(b.clusters)-len(a.clusters)) })
	return r
}

// add joins p to the problem with the same text, if there is one.
func (g *clusterGroup) add(p *problem) {
	i := slices.IndexFunc(g.problems, func(other *problem) bool { return other.key == p.key })
	if i < 0 {
		g.problems = append(g.problems, p)
		return
	}
	same := g.problems[i]
	same.nodes = append(same.nodes, p.nodes...)
	if !slices.Contains(same.siteFiles, p.siteFiles[0]) {
		same.siteFiles = append(same.siteFiles, p.siteFiles[0])
	}
}

// isMajor picks the changes that tell groups apart. The others show only where a cluster has none of these.
func isMajor(c diff.Change) bool {
	isOfSite := c.Kind == diff.Values && c.Component == ""
	kinds := []diff.Kind{diff.Components, diff.Restarts, diff.Images, diff.Permissions, diff.Hooks, diff.CRDs}
	return isOfSite || slices.Contains(kinds, c.Kind)
}

func (r *forecastReport) groupOf(c fleet.ClusterForecast) *clusterGroup {
	g := &clusterGroup{clusters: []fleet.ClusterForecast{c}}
	for _, f := range slices.Concat(finding.Select(c.Findings, finding.IsError), finding.Select(c.Findings, finding.IsWarning)) {
		p := &problem{first: f.WithoutNodes(), siteFiles: []string{f.Place.SiteFile}}
		p.key = string(f.Severity) + r.printer.FleetText(p.first, []string{"FILE"})
		for _, name := range f.Nodes {
			p.nodes = append(p.nodes, c.Name+"/"+name)
		}
		g.add(p)
		g.level = max(g.level, wording.Level(f))
	}
	for _, change := range changesOf(c) {
		if isMajor(change) || !slices.ContainsFunc(changesOf(c), isMajor) {
			g.changes = append(g.changes, change.Kind.Title()+": "+change.String())
			g.level = max(g.level, report.Changed)
		}
	}
	return g
}

func changesOf(c fleet.ClusterForecast) []diff.Change {
	if c.Diff == nil {
		return nil
	}
	return c.Diff.Changes
}

func (r *forecastReport) text(p *problem) string {
	text := r.printer.FleetText(p.first, p.siteFiles)
	if !finding.IsError(p.first) {
		text = "warning: " + text
	}
	if len(p.nodes) == 0 {
		return text
	}
	message, fix, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(fmt.Sprintf("%s\n%s: %s\n%s", message, report.Count(len(p.nodes), "node"), report.Some(p.nodes, 3), fix))
}

// Describe lays the report out. A change that every group has stands once, at the end. In a comment, only the first errors are open.
func (r *forecastReport) Describe(doc *report.Doc) {
	const maxOpen = 3
	doc.Text(r.Verdict)
	doc.Table(nil, r.totals())
	if doc.ForPage {
		doc.Grid(r.grid())
	}
	common := r.commonChanges()
	open := slices.IndexFunc(r.groups, func(g *clusterGroup) bool { return g.level != report.Failure })
	if open < 0 {
		open = len(r.groups)
	}
	open = min(open, maxOpen)
	for _, g := range r.groups[:open] {
		r.describeGroup(doc, g, common)
	}
	doc.Fold("Details")
	for _, g := range r.groups[open:] {
		r.describeGroup(doc, g, common)
	}
	doc.Section("In every cluster that was checked", common)
	doc.Section("Notes", r.notes())
}

func (r *forecastReport) describeGroup(doc *report.Doc, g *clusterGroup, commonChanges []string) {
	var names, problems []string
	for _, c := range g.clusters {
		names = append(names, c.Name)
	}
	for _, p := range g.problems {
		problems = append(problems, r.text(p))
	}
	own := slices.DeleteFunc(slices.Clone(g.changes), func(change string) bool { return slices.Contains(commonChanges, change) })
	lines := slices.Concat(command.Capped(problems), command.Capped(own))
	if len(lines) == 0 {
		lines = []string{"no findings"}
	}
	doc.Section(report.Count(len(names), "cluster")+": "+report.Some(names, 8), lines)
}

// notes has one line for several versions of Kubernetes. The JSON has each cluster's own.
func (r *forecastReport) notes() []string {
	notes := finding.Select(r.Findings, finding.IsNote)
	assumed, others := finding.Split(notes, finding.OfKind(scan.AssumedVersion))
	if slices.ContainsFunc(assumed, func(f finding.Finding) bool { return f.Message.String() != assumed[0].Message.String() }) {
		notes = append(others, finding.Notef(scan.AssumedVersion,
			"for each cluster with saved nodes, charts were rendered for its lowest kubelet version, with its stable APIs"))
	}
	for i, note := range notes {
		notes[i] = note.WithoutNodes()
	}
	return brief(r.printer, notes)
}

func (r *forecastReport) commonChanges() []string {
	checked := slices.DeleteFunc(slices.Clone(r.groups), func(g *clusterGroup) bool { return !g.clusters[0].WasChecked() })
	if len(checked) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(checked[0].changes), func(change string) bool {
		return slices.ContainsFunc(checked, func(g *clusterGroup) bool { return !slices.Contains(g.changes, change) })
	})
}
