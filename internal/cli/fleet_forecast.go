package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/bundle"
)

// forecastReport lays out fleet check and fleet diff: the totals, and then the clusters that have the same outcome together.
type forecastReport struct {
	*fleet.Forecast
	bundle  *bundle.Bundle
	printer wording.Printer
	// outcomes are in the order of their gravity.
	outcomes []*outcome
}

// outcome is the clusters that have the same errors, warnings and changes.
type outcome struct {
	clusters []fleet.ClusterForecast
	// problems name no node and no cluster. nodes has theirs, each as CLUSTER/NODE.
	problems, changes []string
	nodes             map[string][]string
	level             report.Level
}

func (*forecastReport) placesFindings() {}

func newForecastReport(forecast *fleet.Forecast, b *bundle.Bundle, printer wording.Printer) *forecastReport {
	r := &forecastReport{Forecast: forecast, bundle: b, printer: printer}
	byText := map[string]*outcome{}
	for _, c := range forecast.Clusters {
		own := r.outcomeOf(c)
		key := strings.Join(slices.Sorted(slices.Values(slices.Concat(own.problems, own.changes))), "\x00")
		same, found := byText[key]
		if !found {
			byText[key] = own
			r.outcomes = append(r.outcomes, own)
			continue
		}
		same.clusters = append(same.clusters, c)
		for text, nodes := range own.nodes {
			same.nodes[text] = append(same.nodes[text], nodes...)
		}
	}
	slices.SortStableFunc(r.outcomes, func(a, b *outcome) int { return cmp.Or(int(b.level-a.level), len(b.clusters)-len(a.clusters)) })
	return r
}

// majorChanges tell outcomes apart. The others show only where a cluster has none of these.
var majorChanges = []diff.Kind{diff.Components, diff.Restarts, diff.Images, diff.Permissions, diff.Hooks, diff.CRDs}

func (r *forecastReport) outcomeOf(c fleet.ClusterForecast) *outcome {
	o := &outcome{clusters: []fleet.ClusterForecast{c}, nodes: map[string][]string{}}
	for _, f := range slices.Concat(finding.Select(c.Findings, finding.IsError), finding.Select(c.Findings, finding.IsWarning)) {
		text := r.sharedText(f)
		if !slices.Contains(o.problems, text) {
			o.problems = append(o.problems, text)
		}
		for _, name := range f.Nodes {
			o.nodes[text] = append(o.nodes[text], c.Name+"/"+name)
		}
		o.level = max(o.level, wording.Level(f))
	}
	isMajor := func(c diff.Change) bool { return slices.Contains(majorChanges, c.Kind) }
	for _, change := range changesOf(c) {
		if isMajor(change) || !slices.ContainsFunc(changesOf(c), isMajor) {
			o.changes = append(o.changes, change.Kind.Title()+": "+change.String())
			o.level = max(o.level, report.Changed)
		}
	}
	return o
}

func changesOf(c fleet.ClusterForecast) []diff.Change {
	if c.Diff == nil {
		return nil
	}
	return c.Diff.Changes
}

// sharedText words a finding for all the clusters that have it. Its fix is for their site files, and not a command for one cluster.
func (r *forecastReport) sharedText(f finding.Finding) string {
	printer := r.printer
	printer.Flags = nil
	f = f.WithoutNodes()
	f.Place = finding.Place{}
	fix := f.Fix
	printed := printer.Print([]finding.Finding{f})[0].Fix
	f.Fix = finding.Fix{Advice: fix.Advice, Command: fix.Command}
	lines := []string{printer.Text(f)}
	if !finding.IsError(f) {
		lines[0] = "warning: " + lines[0]
	}
	if printed.BundleCommand != "" {
		lines = append(lines, "fix: "+printed.BundleCommand)
	}
	switch {
	case len(fix.InstallFlags) > 0:
		lines = append(lines, "fix: "+printer.Secrets.Hide(asSiteLines(fix.InstallFlags, r.bundle, report.Command(printed.InstallFlags...))))
	case fix.Install:
		lines = append(lines, "fix: aicr fleet install")
	}
	return strings.Join(lines, "\n")
}

// asSiteLines says what flags add to a site. One that removes an entry, or is no site flag, stays as it is typed.
func asSiteLines(flags []finding.Flag, b *bundle.Bundle, typed string) string {
	var edit siteedit.Flags
	for _, flag := range flags {
		edit.Add(strings.TrimPrefix(flag.Name, "--"), flag.Value)
	}
	added, err := edit.Apply(siteedit.Recorded{}, b)
	if err != nil || len(siteedit.Entries(added.Site)) == 0 {
		return "change their sites as " + typed + " would"
	}
	return "add to their site files:\n  " + strings.ReplaceAll(strings.TrimSpace(string(yamlfile.Marshal(added.Site))), "\n", "\n  ")
}

// Describe lays the report out. A change that every outcome has stands once, at the end.
func (r *forecastReport) Describe(doc *report.Doc) {
	doc.Table(nil, r.totals())
	if doc.ForPage {
		doc.Grid(r.grid())
	}
	common := r.commonChanges()
	for _, o := range r.outcomes {
		var names, problems []string
		for _, c := range o.clusters {
			names = append(names, c.Name)
		}
		for _, text := range o.problems {
			if nodes := o.nodes[text]; len(nodes) > 0 {
				message, fix, _ := strings.Cut(text, "\n")
				text = strings.TrimSpace(fmt.Sprintf("%s\n%s: %s\n%s", message, report.Count(len(nodes), "node"), report.Some(nodes, 3), fix))
			}
			problems = append(problems, text)
		}
		own := slices.DeleteFunc(slices.Clone(o.changes), func(change string) bool { return slices.Contains(common, change) })
		lines := slices.Concat(command.Capped(problems), command.Capped(own))
		if len(lines) == 0 {
			lines = []string{"no findings"}
		}
		doc.Section(report.Count(len(names), "cluster")+": "+report.Some(names, 8), lines)
	}
	doc.Section("In every cluster that was checked", common)
	notes := finding.Select(r.Findings, finding.IsNote)
	for i, note := range notes {
		notes[i] = note.WithoutNodes() // the JSON names them
	}
	doc.Section("Notes", brief(r.printer, notes))
}

func (r *forecastReport) totals() [][]string {
	t := r.Totals
	rows := [][]string{{"Clusters", fmt.Sprintf("%d, with %s", t.Clusters, report.Count(t.Nodes, "node"))}}
	if t.Unknown == t.Clusters {
		rows = append(rows, []string{"Driver restarts", "not known; aicr fleet diff OLD NEW counts them"})
	} else {
		restarts := t.Restarts.Of("node")
		if t.Unknown > 0 {
			restarts += "; not known for " + report.Count(t.Unknown, "cluster")
		}
		rows = append(rows, []string{"Driver restarts", restarts}, []string{"Evictions", t.Evictions.Of("node")},
			[]string{"Left without a driver", t.Lost.Of("node")})
	}
	if t.Stalled.Total > 0 {
		rows = append(rows, []string{"Stalled", t.Stalled.Of("node")})
	}
	if t.Pending.Total > 0 {
		rows = append(rows, []string{"Pending", t.Pending.Of("node")})
	}
	rows = append(rows, []string{"Findings", t.Errors.Of("finding")})
	if t.Warnings.Total > 0 {
		rows = append(rows, []string{"Warnings", t.Warnings.Of("warning")})
	}
	if t.NotChecked > 0 {
		rows = append(rows, []string{"Not checked", report.Count(t.NotChecked, "cluster")})
	}
	return rows
}

func (r *forecastReport) commonChanges() []string {
	checked := slices.DeleteFunc(slices.Clone(r.outcomes), func(o *outcome) bool { return !o.clusters[0].WasChecked() })
	if len(checked) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(checked[0].changes), func(change string) bool {
		return slices.ContainsFunc(checked, func(o *outcome) bool { return !slices.Contains(o.changes, change) })
	})
}
