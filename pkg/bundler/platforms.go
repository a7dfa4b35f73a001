package bundler

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/recipe"
)

// platforms is what a build knows of platforms.
type platforms struct {
	// known are those that go before the built-in ones: a registry file's, or those of the bundle that is reopened.
	known platform.Catalog
	// carried go into the bundle. Where one is baked in, that is the only one.
	carried platform.Catalog
	baked   string
	// reopened are the values of the bundle that is reopened, or nil.
	reopened platform.Values
}

// applyPlatforms bakes in or carries platforms, and sets the values that follow from others. It comes after layerValues.
func (b *build) applyPlatforms() error {
	var releases []platform.Component
	for _, p := range b.parts {
		if p.Chart.Name != "" {
			releases = append(releases, platform.Component{Name: p.Name, Chart: p.Chart.Name})
		}
	}
	catalog := b.platforms.known.Over(recipe.BuiltinPlatforms()).For(releases)
	if b.Platform != "" {
		if err := b.bakePlatform(catalog); err != nil {
			return fmt.Errorf("--platform %s: %w", b.Platform, err)
		}
	}
	b.follow(catalog.Follows)
	return b.carryPlatforms(catalog)
}

func (b *build) trees() platform.Values {
	trees := platform.Values{}
	for _, p := range b.parts {
		trees[p.Name] = p.tree
	}
	return trees
}

func (b *build) bakePlatform(catalog platform.Catalog) error {
	if b.platforms.baked != "" {
		return hint.Errorf("the bundle has the platform %s baked in already", b.platforms.baked).WithHint("build it again from its recipe")
	}
	chosen, err := catalog.Choose(b.Platform)
	if err != nil {
		return err
	}
	for name, tree := range chosen.Values {
		p := b.byName[name]
		p.tree = values.Merge(p.tree, platform.Under(b.own[name], tree, p.tree))
	}
	b.platforms.baked = chosen.Name
	b.platforms.carried = platform.Catalog{Platforms: []platform.Platform{chosen}, Follows: catalog.Follows}
	for _, note := range chosen.Notes {
		b.Notes = append(b.Notes, chosen.Name+": "+note)
	}
	return nil
}

func (b *build) follow(rules []platform.Rule) {
	before := b.platforms.reopened
	after := b.trees()
	for _, rule := range rules {
		if value, due := rule.Due(before, after, b.own); due && rule.Changes(before, after) {
			values.Set(after[rule.Component], rule.Path, values.Copy(value))
			b.Notes = append(b.Notes, fmt.Sprintf("also set %s to %v, which follows from %s", rule.Name(), value, rule.Cause()))
		}
	}
}

// carryPlatforms opens the platforms' paths ahead of the other sets, since one of them may switch a workload on.
func (b *build) carryPlatforms(catalog platform.Catalog) error {
	asked := slices.Contains(b.Dynamic, "platform")
	if !asked && !slices.Contains(b.Dynamic, "all") {
		return nil
	}
	hasPaths := func(p *part) bool { return len(catalog.Paths(p.Name)) > 0 }
	switch {
	case asked && b.platforms.baked != "":
		return hint.Errorf("--dynamic platform: the platform %s is baked in, and no other could take its values back", b.platforms.baked).
			WithHint("build the bundle from its recipe, without --platform")
	case asked && !b.anyPart(hasPaths):
		return hint.Errorf("--dynamic platform opens nothing: no platform has values for a component of this recipe").
			WithHint("aicr platform list shows them, and a --registry file can add one")
	case b.platforms.carried.IsZero() && b.anyPart(hasPaths):
		b.platforms.carried = catalog
	}
	for _, p := range b.parts {
		p.platformPaths = b.platforms.carried.Paths(p.Name)
		p.open = append(p.open, p.platformPaths...)
	}
	return b.checkCarried()
}

// checkCarried refuses a platform that no site could choose.
func (b *build) checkCarried() error {
	for _, carried := range b.platforms.carried.Platforms {
		for _, name := range carried.Values.Components() {
			p := b.byName[name]
			tree := carried.Values[name]
			if p == nil {
				return fmt.Errorf("the platform %s has values for %s, which the bundle lacks; build it again from its recipe", carried.Name, name)
			}
			for _, refusal := range p.Traits.Refused {
				if v, set := values.Get(tree, refusal.Path); set && (refusal.Unless == nil || !values.Equal(v, refusal.Unless)) {
					return fmt.Errorf("the platform %s sets %s:%s: %s", carried.Name, name, refusal.Path, refusal.Reason)
				}
			}
		}
	}
	return nil
}

func platformPaths(p *part) []values.Path { return p.platformPaths }
