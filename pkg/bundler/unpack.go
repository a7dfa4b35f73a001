package bundler

import (
	"bytes"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

// unpack undoes assemble: it returns the build as it stood just before it became from.
func unpack(from *bundle.Bundle) (*build, error) {
	if err := from.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", bundle.IndexFile, err)
	}
	b := &build{byName: map[string]*part{}, gates: slices.Clone(from.Gates)}
	b.platforms = platforms{known: from.Catalog, carried: from.Catalog, baked: from.Platform}
	for _, c := range from.Components {
		objects, err := bundlefiles.Read(from, c)
		if err != nil {
			return nil, err
		}
		tree, err := objects.Tree()
		if err != nil {
			return nil, err
		}
		p := &part{
			Component: recipe.Component{
				Name: c.Name, Aliases: c.Aliases, Namespace: c.Namespace, Chart: c.Chart, DependsOn: c.DependsOn, Optional: c.Optional,
				Manifests: objects.Keys(), LabelParameters: map[string]string{}, Traits: flux.ReleaseTraits(objects.Release),
			},
			tree: tree, open: slices.Clone(c.Placeholders), rules: c.Scheduling, parameters: c.Parameters, images: c.Images,
		}
		p.Traits.Rules = c.Scheduling
		p.Traits.Singleton = c.Singleton
		p.Traits.Images = c.Images
		for _, parameter := range c.Parameters {
			p.LabelParameters[parameter.Name] = parameter.Default
		}
		b.add(p)
	}
	return b, nil
}

// recoverTraits adds what only the registry knows: the lists that must stay, and the paths of workloads that are switched off.
// It takes those paths only from a built-in entry that gives exactly the bundle's rules, and reports whether there is one.
func (p *part) recoverTraits() (bool, error) {
	entry, err := recipe.BuiltinComponent(p.Name, p.Aliases, p.Chart)
	if entry == nil {
		return false, err
	}
	builtin := entry.Traits
	p.Traits.WildcardOverrides = builtin.WildcardOverrides
	if p.images.IsZero() {
		p.Traits.Images = builtin.Images
	}
	for _, t := range p.rules.Tolerations {
		if componentspec.IsManifestPath(t.Path) {
			builtin.Tolerations = append(builtin.Tolerations, t)
		}
	}
	for _, s := range p.rules.Selectors {
		if componentspec.IsManifestPath(s.Path) {
			builtin.Selectors = append(builtin.Selectors, s)
		}
	}
	if !values.Equal(builtin.Active(p.tree, p.open), p.rules) {
		return false, nil
	}
	p.Traits.Rules = builtin.Rules
	p.Traits.Switches = builtin.Switches
	p.Traits.ProvenVersions = builtin.ProvenVersions
	return true, nil
}

// repack returns from as assemble writes it, and the files that then differ. There are none in a bundle that aicr built.
func repack(from *bundle.Bundle) (again *bundle.Bundle, differing []string, err error) {
	b, err := unpack(from)
	if err != nil {
		return nil, nil, err
	}
	if err := b.assemble(from.Name, from.File(bundlefiles.NamespacesFile)); err != nil {
		return nil, nil, err
	}
	for _, name := range from.FileNames() {
		if name != bundle.IndexFile && !bytes.Equal(from.File(name), b.Bundle.File(name)) {
			differing = append(differing, name)
		}
	}
	return b.Bundle, differing, nil
}
