package snapshot

import (
	"cmp"
	"context"
	"slices"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

// addComponents adds those of the given bundle and of the built-in registry.
func (t *taker) addComponents(context.Context) error {
	if given := t.options.Bundle; given != nil {
		stack, err := desired.New(given.Bundle, site.Site{}, deployer.Direct.Namespace)
		if err != nil {
			return err
		}
		t.stacks = append(t.stacks, stack)
		t.components = append(t.components, given.Bundle.Components...)
		trees, err := treesOfBundle(given.Bundle)
		if err != nil {
			return err
		}
		t.learnSecrets(trees)
	}
	known, err := KnownComponents(t.options.Registry)
	if err != nil {
		return err
	}
	for _, c := range known {
		t.components = append(t.components, Outline(c))
		t.standIns.Keep(c.Values)
	}
	for _, c := range t.components {
		t.standIns.Public(c.Name, c.Namespace, c.Chart.Name)
	}
	return nil
}

// KnownComponents returns each built-in component with its defaults, and those of own that have a chart. own may be nil.
func KnownComponents(own *recipe.Registry) (components []recipe.Component, err error) {
	builtin, err := recipe.LoadRegistry("")
	if err != nil {
		return nil, err
	}
	registry := cmp.Or(own, builtin)
	for _, name := range slices.Concat(builtin.Names(), registry.Names()) {
		alone, err := registry.Alone(name)
		if err != nil { // it has no chart, or no version, so no release can be known for it
			continue
		}
		if c := alone.Components[0]; !slices.ContainsFunc(components, func(other recipe.Component) bool { return other.Name == c.Name }) {
			components = append(components, c)
		}
	}
	return components, nil
}

// Outline returns as much of c as it takes to find its release.
func Outline(c recipe.Component) bundle.Component {
	return bundle.Component{Name: c.Name, Namespace: c.Namespace, Chart: c.Chart, Singleton: c.Traits.Singleton}
}
