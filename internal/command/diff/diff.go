// Package diff says what changes between two filled bundles, the things that matter first.
package diff

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// Compare compares the objects of two stacks. It renders only the components whose chart or values differ.
func Compare(ctx context.Context, renderer chart.Renderer, before, after *desired.Stack) (*Report, error) {
	beforeRenderer := renderer.With(ctx, scan.Charts(before))
	afterRenderer := renderer.With(ctx, scan.Charts(after))
	var pairs []*pair
	for _, c := range before.Components {
		if after.Component(c.Name) == nil {
			pairs = append(pairs, &pair{name: c.Name, old: side{component: &c, renderer: beforeRenderer}})
		}
	}
	for _, c := range after.Components {
		pairs = append(pairs, &pair{
			name: c.Name,
			old:  side{component: before.Component(c.Name), renderer: beforeRenderer},
			new:  side{component: &c, renderer: afterRenderer},
		})
	}
	err := parallel.Limited(ctx, 2*runtime.GOMAXPROCS(0), pairs, func(ctx context.Context, p *pair) error { return p.compare(ctx) })
	if err != nil {
		return nil, err
	}
	out := &Report{}
	for _, p := range pairs {
		out.Changes = append(out.Changes, p.out.Changes...)
		out.Fields = append(out.Fields, p.out.Fields...)
		out.Add(p.out.Findings...)
	}
	if slices.ContainsFunc(pairs, func(p *pair) bool { return p.rendered }) {
		out.Add(scan.Assumption(renderer)...)
	}
	out.compareWhole(before, after)
	out.comparePolicies(before, after)
	slices.SortStableFunc(out.Changes, func(a, b Change) int { return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind) })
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
	r.addSets(Placeholders, "opened", "closed", placeholders(before), placeholders(after))
	r.addSets(Objects, "added", "no longer in the stack:", namespaces(before), namespaces(after))
	r.addSets(Values, "the site gains", "the site loses",
		siteedit.Strings(siteedit.Entries(before.Site)), siteedit.Strings(siteedit.Entries(after.Site)))
	r.addSets(Scheduling, "new gate", "the bundle no longer has the gate",
		bundlefiles.GateNames(before.Gates), bundlefiles.GateNames(after.Gates))
}

func levelOf(namespace object.Object) string {
	if level := namespace.Label(flux.PodSecurityLabel); level != "" {
		return " (" + level + ")"
	}
	return ""
}

func (r *Report) addSets(kind Kind, gained, lost string, before, after []string) {
	for _, name := range minus(after, before) {
		r.Changes = append(r.Changes, Change{Kind: kind, Text: gained + " " + name})
	}
	for _, name := range minus(before, after) {
		r.Changes = append(r.Changes, Change{Kind: kind, Text: lost + " " + name})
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

// rendersAlike reports whether two components have the same chart, release and values.
func rendersAlike(a, b *desired.Component) bool {
	return a != nil && b != nil && a.Chart == b.Chart && a.Installed() == b.Installed() && values.Equal(a.Tree(), b.Tree())
}
