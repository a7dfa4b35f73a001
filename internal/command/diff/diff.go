// Package diff says what changes between two filled bundles, the things that matter first.
package diff

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/impact"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// Entry is one line of the summary.
type Entry struct {
	// Component is "" for what concerns the whole bundle or site.
	Component string `json:"component,omitempty"`
	Text      string `json:"text"`
}

// Report lists the changes.
type Report struct {
	// LostDrivers are the findings by which the change takes a working driver from nodes.
	LostDrivers []finding.Printed `json:"lostDrivers"`
	// Compatibility is whatever else about the new side does not suit the cluster. It is no change, so the exit status ignores it.
	Compatibility []finding.Printed `json:"compatibility"`
	// Drivers are the nodes whose driver the change affects. It is nil where the nodes are not known.
	Drivers *impact.Drivers `json:"drivers,omitempty"`

	Uninstalls   []Entry `json:"uninstalls"`
	Refusals     []Entry `json:"refusals"`
	Immutable    []Entry `json:"immutable"`
	Components   []Entry `json:"components"`
	Restarts     []Entry `json:"restarts"`
	Images       []Entry `json:"images"`
	Permissions  []Entry `json:"permissions"`
	Hooks        []Entry `json:"hooks"`
	CRDs         []Entry `json:"crds"`
	Scheduling   []Entry `json:"scheduling"`
	Placeholders []Entry `json:"placeholders"`
	Objects      []Entry `json:"objects"`
	Values       []Entry `json:"values"`
	// Fields is the field-level diff of each object that both sides have.
	Fields []ObjectDiff `json:"fields"`
	Notes  []string     `json:"notes"`

	// lossTexts and compatibilityTexts are for people to read.
	lossTexts, compatibilityTexts []string
	problems                      []finding.Finding
}

type section struct {
	title   string
	entries *[]Entry
}

func (r *Report) sections() []section {
	return []section{
		{"Uninstalls", &r.Uninstalls}, {"Install would refuse", &r.Refusals}, {"Immutable fields that fail the upgrade", &r.Immutable},
		{"Components", &r.Components}, {"Restarts", &r.Restarts}, {"Images", &r.Images}, {"Permissions", &r.Permissions},
		{"Hooks", &r.Hooks}, {"CRDs", &r.CRDs}, {"Scheduling", &r.Scheduling}, {"Placeholders", &r.Placeholders},
		{"Objects", &r.Objects}, {"Values and site", &r.Values},
	}
}

// HasFindings reports whether anything changes, which makes the exit status 1.
func (r *Report) HasFindings() bool {
	return len(r.Fields) > 0 || slices.ContainsFunc(r.sections(), func(s section) bool { return len(*s.entries) > 0 })
}

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	doc.Grid(r.grid())
	r.describeCompatibility(doc)
	if !r.HasFindings() {
		doc.Text("No changes.")
		return
	}
	for _, s := range r.sections() {
		var lines []string
		for _, e := range *s.entries {
			if e.Component != "" && s.entries != &r.Uninstalls {
				e.Text = e.Component + ": " + e.Text
			}
			lines = append(lines, e.Text)
		}
		if s.entries == &r.Uninstalls {
			doc.Text(lines...)
		} else {
			doc.Section(s.title, lines)
		}
	}
	doc.Section("Notes", r.Notes)
	for _, d := range r.Fields {
		doc.Heading(d.Component + ": " + d.Object)
		doc.Code(d.text())
	}
}

// Run compares two stacks. It renders only the components whose chart or values differ.
func Run(ctx context.Context, renderer chart.Renderer, before, after *desired.Stack) (*Report, error) {
	beforeRenderer, afterRenderer := renderer.With(ctx, scan.Charts(before)), renderer.With(ctx, scan.Charts(after))
	var pairs []*pair
	for _, c := range before.Components {
		if after.Component(c.Name) == nil {
			pairs = append(pairs, &pair{name: c.Name, old: side{component: &c, renderer: beforeRenderer}})
		}
	}
	for _, c := range after.Components {
		pairs = append(pairs, &pair{
			name: c.Name, stack: after,
			old: side{component: before.Component(c.Name), renderer: beforeRenderer},
			new: side{component: &c, renderer: afterRenderer},
		})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, p := range pairs {
		group.Go(func() error { return p.compare(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	out := &Report{}
	for _, p := range pairs {
		for i, s := range out.sections() {
			*s.entries = append(*s.entries, *p.out.sections()[i].entries...)
		}
		out.Fields = append(out.Fields, p.out.Fields...)
		if p.rendered && renderer.Assumption != "" {
			out.Notes = []string{renderer.Assumption}
		}
	}
	out.compareWhole(before, after)
	out.comparePolicies(before, after)
	return out, nil
}

// compareWhole adds what belongs to no chart.
func (r *Report) compareWhole(before, after *desired.Stack) {
	placeholders := func(st *desired.Stack) (names []string) {
		for _, p := range bundlefiles.Placeholders(st.Bundle.Index) {
			names = append(names, p.Component+":"+p.Path)
		}
		return names
	}
	namespaces := func(st *desired.Stack) (names []string) {
		for _, o := range st.Namespaces {
			names = append(names, fmt.Sprint(o.Ref(), levelOf(o)))
		}
		return names
	}
	addSets(&r.Placeholders, "opened", "closed", placeholders(before), placeholders(after))
	addSets(&r.Objects, "added", "no longer in the stack:", namespaces(before), namespaces(after))
	addSets(&r.Values, "the site gains", "the site loses",
		siteedit.Strings(siteedit.Entries(before.Site)), siteedit.Strings(siteedit.Entries(after.Site)))
	addSets(&r.Scheduling, "new gate", "the bundle no longer has the gate",
		bundlefiles.GateNames(before.Gates), bundlefiles.GateNames(after.Gates))
}

func levelOf(namespace object.Object) string {
	if level := namespace.Label(flux.PodSecurityLabel); level != "" {
		return " (" + level + ")"
	}
	return ""
}

func addSets(entries *[]Entry, gained, lost string, before, after []string) {
	for _, name := range minus(after, before) {
		*entries = append(*entries, Entry{Text: gained + " " + name})
	}
	for _, name := range minus(before, after) {
		*entries = append(*entries, Entry{Text: lost + " " + name})
	}
}

// minus returns the items of list that drop lacks.
func minus[T comparable](list, drop []T) []T {
	dropped := make(map[T]bool, len(drop))
	for _, item := range drop {
		dropped[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return dropped[item] })
}

// rendersAlike reports whether two components have the same chart, namespace and values.
func rendersAlike(a, b *desired.Component) bool {
	return a != nil && b != nil && a.Chart == b.Chart && a.Namespace == b.Namespace && values.Equal(a.Tree(), b.Tree())
}
