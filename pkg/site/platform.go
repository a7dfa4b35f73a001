package site

import (
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

// chosenPlatform returns the platform that the site names or the bundle has baked in, or the zero one.
func chosenPlatform(index bundle.Index, s Site) (platform.Platform, error) {
	if index.Platform != "" && (s.Platform == "" || s.Platform == index.Platform) {
		return index.Catalog.Choose(index.Platform)
	}
	if s.Platform == "" {
		return platform.Platform{}, nil
	}
	undo := "to do without it: --platform " + report.Shell(s.Platform+"-")
	if index.Platform != "" {
		return platform.Platform{}, hint.Errorf("--platform %s: this bundle has the platform %s baked in", s.Platform, index.Platform).
			WithHint("build one from the recipe with aicr bundle --dynamic platform").WithHint("%s", undo)
	}
	catalog := index.Catalog
	if catalog.IsZero() {
		catalog = recipe.BuiltinPlatforms()
	}
	chosen, err := catalog.Choose(s.Platform)
	switch {
	case err != nil:
		return chosen, hint.Errorf("--platform %s: %w", s.Platform, err).WithHint("if it is on record, %s", undo)
	case index.Catalog.IsZero():
		return chosen, bakedError(index, s, "--platform %s has nowhere to go: this bundle carries no platforms", s.Platform).WithHint("%s", undo)
	}
	return chosen, nil
}

// withPlatform returns the site's values with its platform's beneath them, and with those that follow from either.
// A value that follows and has no placeholder is left as it is, for a finding to name.
func withPlatform(b *bundle.Bundle, s Site, chosen platform.Platform) (platform.Values, error) {
	if s.Platform == "" && len(s.Values) == 0 {
		return s.Values, nil
	}
	rules := b.Catalog.Over(recipe.BuiltinPlatforms()).For(b.Charts()).Follows
	concerned := map[string]bool{}
	for _, rule := range rules {
		concerned[rule.Component] = true
		concerned[rule.When.Component] = true
	}
	added := platform.Values(s.Values)
	before := platform.Values{}
	after := platform.Values{}
	for _, c := range b.Components {
		if !concerned[c.Name] && chosen.Values[c.Name] == nil {
			continue
		}
		objects, err := bundlefiles.Read(b, c)
		if err != nil {
			return nil, err
		}
		before[c.Name], err = objects.Tree()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		tree := chosen.Values[c.Name]
		if b.Platform != "" {
			tree = bakedVariables(tree, before[c.Name], added[c.Name])
		}
		if len(tree) > 0 {
			added[c.Name] = platform.Under(added[c.Name], tree, before[c.Name])
		}
		after[c.Name] = values.Merge(before[c.Name], added[c.Name])
	}
	for _, rule := range rules {
		c, err := b.Component(rule.Component)
		if err != nil {
			return nil, err
		}
		if value, due := rule.Due(before, after, added); due && rule.Changes(before, after) && values.Covered(c.Placeholders, rule.Path) {
			added[c.Name] = values.DeepCopy(added[c.Name])
			values.Set(added[c.Name], rule.Path, values.Copy(value))
		}
	}
	return added, nil
}

// bakedVariables returns the bundle's lists of variables that a baked platform is in, and that the site's own would otherwise replace.
func bakedVariables(baked, defaults, own values.Map) values.Map {
	lists := values.Map{}
	for _, leaf := range values.Leaves(baked) {
		list := values.At[[]any](defaults, leaf...)
		if _, set := values.Get(own, leaf); set && len(list) > 0 && platform.IsVariables(list) {
			values.Set(lists, leaf, list)
		}
	}
	return lists
}
