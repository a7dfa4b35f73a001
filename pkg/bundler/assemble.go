package bundler

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
)

func (b *build) assemble(name string, namespaces []byte) error {
	index := bundle.Index{Name: name, Gates: b.gates, Platform: b.platforms.baked, Catalog: b.platforms.carried}
	files := map[string][]byte{}
	var resources []string
	if len(namespaces) > 0 {
		files[bundlefiles.NamespacesFile] = namespaces
		resources = append(resources, bundlefiles.NamespacesFile)
	}
	var staged []string
	for _, p := range b.parts {
		if err := p.checkDepth(); err != nil {
			return err
		}
		component, objects, err := p.objects(index)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		for _, o := range append([]object.Object{objects.Defaults, objects.Release}, objects.Manifests...) {
			warnings, err := object.CheckSize(o)
			if err != nil {
				return err
			}
			b.Warnings = append(b.Warnings, warnings...)
		}
		if len(objects.Manifests) > 0 {
			staged = append(staged, bundlefiles.ManifestsDir(p.Name))
		}
		index.Components = append(index.Components, component)
		resources = append(resources, objects.Write(p.Name, files)...)
	}
	files["kustomization.yaml"] = flux.KustomizeFile(resources...)
	files["README.md"] = readme(index, staged)
	b.Bundle = bundle.New(index, files)
	return b.Bundle.CheckLimits()
}

// checkDepth refuses values that would lie deeper in the bundle's files than aicr reads.
func (p *part) checkDepth() error {
	const (
		aboveValues   = 2 // a HelmRelease's spec.values
		aboveTemplate = 7 // bundle.yaml's components[].labelParameters[].uses[].template
	)
	tooDeep := func(path values.Path, limit int) error {
		return fmt.Errorf("%s:%s is nested more than %d levels deep, which a bundle cannot hold: flatten it", p.Name, path, limit)
	}
	for _, key := range slices.Sorted(maps.Keys(p.tree)) {
		if limit := values.MaxDepth - aboveValues; 1+values.Depth(p.tree[key]) > limit {
			return tooDeep(values.Path{key}, limit)
		}
	}
	for _, parameter := range p.parameters {
		for _, use := range parameter.Uses {
			if limit := values.MaxDepth - aboveTemplate; values.Depth(use.Template) > limit {
				return tooDeep(use.Path, limit)
			}
		}
	}
	return nil
}

// objects makes p's entry and files. earlier has the components before it.
func (p *part) objects(earlier bundle.Index) (bundle.Component, bundlefiles.Component, error) {
	c := bundle.Component{
		Name: p.Name, Aliases: p.Aliases, Namespace: p.Namespace, Chart: p.Chart, DependsOn: p.DependsOn,
		Singleton: p.Traits.Singleton, Optional: p.Optional, Placeholders: p.open, Parameters: p.parameters, Scheduling: p.rules,
		Images: p.images,
	}
	manifests, err := bundlefiles.TakeManifests(p.tree, p.Manifests)
	if err != nil {
		return c, bundlefiles.Component{}, err
	}
	objects := bundlefiles.Component{Manifests: manifests}
	for _, o := range objects.Manifests {
		flux.Mark(o, p.Name)
	}
	if !c.HasChart() {
		return c, objects, nil
	}
	open := p.sitePaths()
	inline, defaults := split(p.tree, open)
	p.tree = nil // split has taken it over
	if len(open)+len(defaults) > 0 {
		c.ValuesKey = p.valuesKey(defaults)
		objects.Defaults = flux.Defaults(p.Name, c.ValuesKey, defaults)
	}
	objects.Source = flux.Source(p.Name, p.Chart, flux.Access{})
	objects.Release = flux.Release(flux.ReleaseSpec{
		Name: p.Name, Namespace: p.Namespace, Chart: p.Chart, DependsOn: bundlefiles.ReleasesBefore(earlier, c), Traits: p.Traits,
		Inline: inline, ValuesKey: c.ValuesKey, Open: len(open) > 0,
	})
	return c, objects, nil
}

// valuesKey hashes all that a site's values are computed from. Flux then stops on a site
// that was computed for another bundle, where it would otherwise apply a stale list.
func (p *part) valuesKey(defaults values.Map) string {
	inputs := []any{defaults, p.parameters}
	for _, t := range p.rules.Tolerations {
		if values.Covered(p.open, t.Path) {
			inputs = append(inputs, t.Path, t.Base)
		}
	}
	if !p.images.IsZero() {
		inputs = append(inputs, p.images)
	}
	return fmt.Sprintf("values-%.8s.yaml", values.Digest(inputs))
}

// namespacesFile holds the namespaces that must be there before Helm would create them. It is nil if there are none.
func (b *build) namespacesFile() []byte {
	type needs struct{ host, quota bool }
	wanted := map[string]needs{}
	for _, p := range b.parts {
		// Kubernetes' own namespaces are the cluster's business.
		if p.Namespace == "kube-system" || p.Namespace == "default" {
			continue
		}
		if p.Traits.HostAccess || p.Traits.CriticalPriority || len(p.Manifests) > 0 {
			n := wanted[p.Namespace]
			wanted[p.Namespace] = needs{host: n.host || p.Traits.HostAccess, quota: n.quota || p.Traits.CriticalPriority}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var out []object.Object
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		out = append(out, flux.Namespace(name, wanted[name].host))
		if wanted[name].quota {
			out = append(out, flux.CriticalQuota(name))
		}
	}
	return yamlfile.MarshalStream(out)
}
