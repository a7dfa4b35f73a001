package site

import (
	"cmp"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/recipe"
)

// platformValues returns those of the platform that the site names or the bundle has baked in, if there is one.
func (f *filler) platformValues() (platform.Values, error) {
	index := f.bundle.Index
	name := cmp.Or(f.site.Platform, index.Platform)
	if name == "" {
		return nil, nil
	}
	undo := "--platform " + report.Shell(name+"-")
	if index.Platform != "" && name != index.Platform {
		return nil, hint.Errorf("--platform %s: this bundle has the platform %s baked in", name, index.Platform).
			WithHint("build one from the recipe with aicr bundle --dynamic platform").WithHint("to do without it: %s", undo)
	}
	catalog := index.Catalog
	if catalog.IsZero() {
		catalog = recipe.BuiltinPlatforms()
	}
	chosen, err := catalog.Choose(name)
	if err != nil {
		return nil, hint.Errorf("--platform %s: %w", name, err).WithHint("if it is on record, to do without it: %s", undo)
	}
	if index.Catalog.IsZero() {
		f.noteBaked("--platform "+name+" has nowhere to go: this bundle carries no platforms", undo, dynamic("platform"))
		return nil, nil
	}
	return chosen.Values, nil
}

// applyPlatform puts the platform's values beneath the site's, and adds those that follow from either.
// A value that follows and has no placeholder is left as it is, for a finding to name.
func (f *filler) applyPlatform() error {
	if f.site.Platform == "" && len(f.site.Values) == 0 {
		return nil
	}
	chosen, err := f.platformValues()
	if err != nil {
		return err
	}
	added := f.site.Values
	before := platform.Values{}
	after := platform.Values{}
	for _, p := range f.parts {
		tree := chosen[p.Name]
		if f.bundle.Platform != "" {
			tree = bakedVariables(tree, p.tree, added[p.Name])
		}
		added[p.Name] = platform.Under(added[p.Name], tree, p.tree)
		before[p.Name] = p.tree
		after[p.Name] = values.Merge(p.tree, added[p.Name])
	}
	for _, rule := range f.bundle.Catalog.Over(recipe.BuiltinPlatforms()).For(f.bundle.Charts()).Follows {
		c, err := f.bundle.Component(rule.Component)
		if err != nil {
			return err
		}
		if value, due := rule.Due(before, after, added); due && rule.Changes(before, after) && values.Covered(c.Placeholders, rule.Path) {
			values.Set(added[c.Name], rule.Path, values.Copy(value))
		}
	}
	return nil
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
