// Package wording makes text and JSON of findings, with fixes that work where the user pastes them.
package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
)

// namesInLine is how many names a list on a line of its own shows before it counts the rest.
const namesInLine = 3

// findingsOfAKind is how many Brief shows before it counts the rest.
const findingsOfAKind = 6

// Printer words findings. Quoting and the capping of lists happen here and nowhere else.
type Printer struct {
	// Bundle and Flags are what the user typed, and a fix has to repeat to install the same thing on the same cluster.
	Bundle string
	Flags  []finding.Flag
	// FleetFlags are those by which aicr fleet install finds the same fleet file and registry.
	FleetFlags []finding.Flag
	// MustName, unless nil, reports whether a command without a bundle would not be sure to mean the one on record, with this identity.
	MustName func(identity string) bool
	// From are the flags by which aicr bundle finds this bundle again: --from or --from-cluster, and then how to connect.
	From []finding.Flag
	// Fetched is the bundle's oci://HOST/NAME@DIGEST, where Flux fetches it from there. A new bundle then goes to the same repository,
	// since moving an export from a registry to files can uninstall its releases.
	Fetched string
	// Export, unless "", is the folder from which the cluster is deployed. A fix then changes that.
	Export string
	// IsPreview says that Flags were only tried out, so that the site on record still has no more than Recorded.
	IsPreview bool
	Recorded  []finding.Flag
	// Secrets are hidden in a message's arguments and in a fix's values, and keep a typed flag out of a command.
	Secrets *redact.Secrets
	// Width, unless 0, is where lines of prose wrap. A command never wraps.
	Width int

	// names are those of the finding at hand. They are whole, even where a password is a part of one.
	names []string
	place finding.Place
}

// Sentence words a message. An argument may be others' text or a value, so it is searched for secrets. The format is not.
func (p Printer) Sentence(m finding.Message) string {
	return m.Words(func(arg any) any {
		switch arg := arg.(type) {
		case finding.Message:
			return arg
		case finding.Command:
			return p.onThisCluster(p.hidden(arg))
		case []string:
			return p.hidden(arg)
		case string:
			if slices.Contains(p.names, arg) {
				return arg
			}
		}
		return p.Secrets.Arg(arg)
	})
}

func (p Printer) hidden(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if hidden := p.Secrets.Hide(word); hidden != word && !slices.Contains(p.names, word) {
			words[i] = hidden
		}
	}
	return words
}

func (p Printer) hiddenFlags(flags []finding.Flag) (hidden []finding.Flag) {
	for _, flag := range flags {
		hidden = append(hidden, finding.Flag{Name: flag.Name, Value: p.Secrets.Hide(flag.Value)})
	}
	return hidden
}

// about returns the printer for one finding.
func (p Printer) about(f finding.Finding) Printer {
	p.names = slices.Concat([]string{f.Component}, f.Nodes, f.Workloads, f.Indirect)
	return p.at(f.Place)
}

// at returns the printer for a finding's own cluster and export.
func (p Printer) at(place finding.Place) Printer {
	if p.Bundle == "" && (place.Cluster != "" || len(place.Flags) > 0) {
		picksCluster := slices.DeleteFunc(slices.Clone(place.Flags), func(flag finding.Flag) bool { return !picksCluster(flag) })
		p.From = append([]finding.Flag{FromCluster}, picksCluster...)
	}
	p.place = place
	p.Flags = slices.Concat(p.Flags, place.Flags)
	p.Export = cmp.Or(place.Export, p.Export)
	p.Fetched = cmp.Or(place.Fetched, p.Fetched)
	return p
}

// Text words a finding: its message, then its subjects, its evidence and its fix on lines of their own.
func (p Printer) Text(f finding.Finding) string {
	p = p.about(f)
	lines := []string{p.wrap(p.Sentence(f.Message))}
	for _, subjects := range []struct {
		label string
		names []string
	}{{"nodes", f.Nodes}, {"pods", f.Workloads}, {"and through those", f.Indirect}} {
		if len(subjects.names) > 0 && !f.Message.Lists(subjects.names) {
			lines = append(lines, p.wrap(subjects.label+": "+report.Some(subjects.names, namesInLine)))
		}
	}
	if len(f.Evidence.Lines) > 0 {
		lines = append(lines, f.Evidence.From+":")
	}
	for _, line := range p.hidden(f.Evidence.Lines) {
		lines = append(lines, "> "+line)
	}
	return strings.Join(append(lines, p.fixLines(f)...), "\n")
}

func (p Printer) fixLines(f finding.Finding) (lines []string) {
	fix := p.fix(f)
	if fix.Advice != "" {
		lines = append(lines, p.wrap("fix: "+fix.Advice))
	}
	lines = append(lines, fix.bundleLines()...)
	editsFirst := fix.SiteFile != "" && p.isFromFleetFiles()
	switch {
	case editsFirst:
		lines = append(lines, "fix: "+fix.siteFileText(), "then: "+fix.Command)
	case fix.Command != "":
		lines = append(lines, "fix: "+fix.Command)
	}
	if p.Export != "" && (f.Fix.Install || fix.BundleCommand != "") {
		lines = append(lines, p.wrap("run it at the top of the checkout that holds "+p.Export+", and commit"))
	}
	if len(fix.AddAgain) > 0 {
		lines = append(lines, p.wrap("add again what is left out for its secret: "+strings.Join(fix.AddAgain, ", ")))
	}
	if fix.SiteFile != "" && !editsFirst {
		lines = append(lines, "to keep it: "+fix.siteFileText())
	}
	return lines
}

// FleetText is Text for all the clusters of a fleet that have f, with their site files. It leaves the rollout to the pipeline.
func (p Printer) FleetText(f finding.Finding, siteFiles []string) string {
	fix := f.Fix
	if f.Place.SiteFile == "" || !fix.Install && len(fix.BundleFlags) == 0 {
		return p.Text(f)
	}
	f.Place.SiteFile = report.Some(siteFiles, namesInLine)
	printed := p.about(f).fix(f)
	f.Fix = finding.Fix{Advice: fix.Advice}
	lines := append([]string{p.Text(f)}, printed.bundleLines()...)
	if printed.SiteFile != "" {
		lines = append(lines, "fix: "+printed.siteFileText())
	} else if printed.BundleCommand == "" {
		lines = append(lines, "fix: "+printed.Command)
	}
	return strings.Join(lines, "\n")
}

// Texts is Text for each finding.
func (p Printer) Texts(findings []finding.Finding) (texts []string) {
	for _, f := range findings {
		texts = append(texts, p.Text(f))
	}
	return texts
}

// Brief is Texts for people: it shows the first few findings of each kind, and counts the rest.
func (p Printer) Brief(findings []finding.Finding) (texts []string) {
	total, shown := map[finding.Kind]int{}, map[finding.Kind]int{}
	for _, f := range findings {
		if !isAboutWholeComponent(f) {
			total[f.Kind]++
		}
	}
	for _, f := range findings {
		if isAboutWholeComponent(f) { // there are few, and any one's reason may be what holds up the rest
			texts = append(texts, p.Text(f))
			continue
		}
		shown[f.Kind]++
		switch {
		case shown[f.Kind] <= findingsOfAKind || total[f.Kind] == findingsOfAKind+1:
			texts = append(texts, p.Text(f))
		case shown[f.Kind] == findingsOfAKind+1:
			texts = append(texts, fmt.Sprintf("and %d more of the kind %s; --format json has them all", total[f.Kind]-findingsOfAKind, f.Kind))
		}
	}
	return texts
}

func isAboutWholeComponent(f finding.Finding) bool {
	return f.Component != "" && len(f.Subjects)+len(f.Nodes)+len(f.Workloads) == 0
}

// Indent indents the further lines of each text.
func Indent(texts []string) (indented []string) {
	for _, text := range texts {
		indented = append(indented, strings.ReplaceAll(text, "\n", "\n  "))
	}
	return indented
}

func (p Printer) wrap(s string) string {
	if p.Width == 0 || strings.Contains(s, "\n") { // the further lines of an error hold commands
		return s
	}
	return report.Wrap(s, p.Width)
}

// Level is how a page shows the finding.
func Level(f finding.Finding) report.Level {
	switch f.Severity {
	case finding.Error:
		return report.Failure
	case finding.Warning:
		return report.Warning
	default:
		return report.Fine
	}
}
