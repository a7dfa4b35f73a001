// Package unused finds the values that have no effect: the chart does not know their keys, and renders the same without them.
package unused

import (
	"context"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
)

// Value is a value that has no effect.
const Value finding.Kind = "unused-value"

// Find returns a warning for each value of s that has no effect. It renders only if the chart does not know some key.
// A chart that cannot be had or does not render gives none: that is for the caller's own rendering to report.
func Find(ctx context.Context, renderer chart.Renderer, s chart.Subject, rules componentspec.Rules) (findings []finding.Finding) {
	if s.Chart.Name == "" || len(s.Tree) == 0 {
		return nil
	}
	c, err := renderer.Finder.Find(ctx, s.Chart)
	if err != nil {
		return nil
	}
	keys := c.Keys()
	judgedElsewhere := registered(s, rules)
	candidates := slices.DeleteFunc(unknownKeys(s.Tree, keys, nil), func(p values.Path) bool { return values.Covered(judgedElsewhere, p) })
	for _, path := range Among(ctx, renderer, s, candidates) {
		findings = append(findings, warning(s, keys, path))
	}
	return findings
}

// OfSite makes an error of each finding about one of a site's values. One of the bundle's stays a warning,
// since a recipe's values may serve other versions of the chart.
func OfSite(findings []finding.Finding, site values.Map) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if path, err := values.ParsePath(f.Subjects[0]); err == nil && has(site, path) {
			findings[i] = f.As(finding.Error).WithFix(finding.Install(finding.Flag{Name: "--unset", Value: f.Component + ":" + f.Subjects[0]}))
		}
	}
	return findings
}

// Among returns those of paths whose values in s can be altered and removed with no change to the rendering.
func Among(ctx context.Context, renderer chart.Renderer, s chart.Subject, paths []values.Path) []values.Path {
	render := func(tree values.Map) ([]*chart.Doc, error) {
		changed := s
		changed.Tree = tree
		return renderer.Render(ctx, changed)
	}
	return newExperiment(s.Tree, render).withoutEffect(paths)
}

// registered returns the manifests, which no chart reads, and the scheduling paths, which lint proves with markers.
func registered(s chart.Subject, rules componentspec.Rules) (paths []values.Path) {
	for _, key := range s.Manifests {
		paths = append(paths, values.Path{key})
	}
	for _, t := range rules.Tolerations {
		paths = append(paths, t.Path)
	}
	for _, selector := range rules.Selectors {
		paths = append(paths, selector.Path)
	}
	return paths
}

// unknownKeys returns each path at which tree leaves the known keys. What lies below such a path is judged with it.
func unknownKeys(tree, keys values.Map, at values.Path) (paths []values.Path) {
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		if keys[key] == nil {
			paths = append(paths, at.Child(key))
		} else {
			paths = append(paths, unknownKeys(values.At[values.Map](tree, key), values.At[values.Map](keys, key), at.Child(key))...)
		}
	}
	return paths
}

func warning(s chart.Subject, keys values.Map, unknown values.Path) finding.Finding {
	// A lone value is named in full, as it was typed. Several are named by the key that they share.
	path := unknown
	first := unknown
	if leaves := values.Leaves(values.At[values.Map](s.Tree, unknown...)); len(leaves) > 0 {
		first = slices.Concat(unknown, leaves[0])
		if len(leaves) == 1 {
			path = first
		}
	}
	advice := ""
	if near := nearest(keys, unknown, first); near != nil {
		advice = "; the nearest key is " + near.String()
	}
	if path.Equal(values.Path{"enabled"}) {
		advice += "; to leave a component out, give it enabled: false in the recipe, beside its name"
	}
	return finding.Warningf(Value, "%s:%s has no effect: the chart %s %s has no such key, and renders the same without it%s",
		s.Name, path, s.Chart.Name, s.Chart.Version, advice).About(s.Name, path.String())
}
