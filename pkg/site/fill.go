package site

import (
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
)

// Filled is a bundle with a site applied.
type Filled struct {
	// Components are in the bundle's order, without those that the site has disabled.
	Components []Component
	// Gates are the bundle's, the site's, and those that the final values name.
	Gates    scheduling.Gates
	Warnings []string
}

// Component is one component of a filled bundle.
type Component struct {
	Name string
	// Values are what Helm gets.
	Values map[string]any
	// SiteValues are the part of Values that differs because of the site.
	SiteValues map[string]any
	Manifests  []map[string]any
	// SecretValues are SECRET/KEY by path. Values has a marker at each of those paths.
	SecretValues map[string]string
}

// Fill combines a bundle and a site. Every command that previews, checks, exports or installs goes through it,
// so what is previewed is what is applied. It changes neither argument.
func Fill(b *bundle.Bundle, s Site) (*Filled, error) {
	if err := b.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", bundle.IndexFile, err)
	}
	s, err := s.Normalized()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.Images.Validate(), s.Verify.Validate()); err != nil {
		return nil, err
	}
	s.ResolveAliases(b.Index)
	if err := checkDisabled(b.Index, s); err != nil {
		return nil, err
	}
	b = bundlefiles.Without(b, s.Disabled)
	if err := checkComponents(b.Index, s); err != nil {
		return nil, err
	}
	if err := errors.Join(checkLists(b.Index, s), checkSecretsAlone(s)); err != nil {
		return nil, err
	}
	chosen, err := chosenPlatform(b.Index, s)
	if err != nil {
		return nil, err
	}
	out := &Filled{Gates: slices.Concat(b.Gates, s.Gates)}
	out.Warnings, err = checkPlacements(b.Index, s, out.Gates)
	if err != nil {
		return nil, err
	}
	s.Values, err = withPlatform(b, s, chosen)
	if err != nil {
		return nil, err
	}

	var merged []mergedComponent
	var operator *gpuoperator.Operator
	for _, c := range b.Components {
		m, err := mergeComponent(b, c, s)
		if err != nil {
			return nil, err
		}
		if err := out.repointImages(b.Index, c, s, &m); err != nil {
			return nil, err
		}
		gates, err := c.Scheduling.Gates(c.Name, m.tree)
		if err != nil {
			return nil, err
		}
		merged = append(merged, m)
		out.Gates = append(out.Gates, gates...)
		if gpuoperator.IsOperator(c.Name, c.Chart.Name) {
			operator = &gpuoperator.Operator{Component: c.Name, Version: c.Chart.Version, Values: m.tree}
		}
	}
	out.Gates = out.Gates.Added()

	// Any component may name a gate, so the tolerations can be checked only now.
	errs := []error{checkGPU(b.Index, s, operator)}
	for i, c := range b.Components {
		m := merged[i]
		errs = append(errs, c.Scheduling.Guard(c.Name, m.tree, out.Gates), checkWildcardOverrides(c, m.tree))
		manifests, err := bundlefiles.TakeManifests(m.tree, m.manifestKeys)
		errs = append(errs, err)
		filled := Component{Name: c.Name, Values: m.tree, SiteValues: m.siteValues, SecretValues: s.SecretValues[c.Name]}
		for _, o := range manifests {
			filled.Manifests = append(filled.Manifests, o)
		}
		out.Components = append(out.Components, filled)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := out.addDrivers(b.Index, s); err != nil {
		return nil, err
	}
	return out, nil
}

// mergedComponent is a component with the site's values laid over the bundle's.
type mergedComponent struct {
	// tree holds the values, and each manifest under one of manifestKeys.
	tree         values.Map
	manifestKeys []string
	siteValues   values.Map
}

func mergeComponent(b *bundle.Bundle, c bundle.Component, s Site) (mergedComponent, error) {
	objects, err := bundlefiles.Read(b, c)
	if err != nil {
		return mergedComponent{}, err
	}
	defaults, err := objects.Tree()
	if err != nil {
		return mergedComponent{}, err
	}
	added, err := siteValues(c, s, defaults)
	if err != nil {
		return mergedComponent{}, err
	}
	m := mergedComponent{tree: values.Merge(defaults, added), manifestKeys: objects.Keys(), siteValues: added}
	for _, key := range m.manifestKeys {
		delete(m.siteValues, key)
	}
	return m, addSecretValues(b.Index, c, s, m.tree)
}

// siteValues computes what the site's ConfigMap holds. Helm replaces lists whole,
// so a toleration list there repeats the defaults that it extends.
func siteValues(c bundle.Component, s Site, defaults values.Map) (values.Map, error) {
	asked := values.DeepCopy(s.Values[c.Name])
	added := values.Map{}
	isChosen := func(p componentspec.Parameter) bool {
		_, chosen := asked[p.Name]
		return chosen
	}
	if slices.ContainsFunc(c.Parameters, isChosen) {
		if err := componentspec.FillParameters(c.Parameters, asked, added); err != nil {
			return nil, fmt.Errorf("%s:%w", c.Name, err)
		}
		for _, p := range c.Parameters {
			delete(asked, p.Name)
		}
	}
	for _, leaf := range values.Leaves(asked) {
		if err := checkSettable(c, leaf); err != nil {
			return nil, err
		}
	}
	added = values.Merge(added, asked)
	for _, t := range c.Scheduling.Tolerations {
		if !values.Covered(c.Placeholders, t.Path) {
			continue
		}
		list, err := s.tolerationsAt(c.Name, t, defaults)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		if list != nil {
			values.Set(added, t.Path, list)
		}
	}
	for _, path := range c.Scheduling.Selectors {
		if !values.Covered(c.Placeholders, path.Path) {
			continue
		}
		path.Add(added, path.For(s.Accelerated, s.System))
		if path.Class == scheduling.Accelerated && slices.Contains(s.GPUClients, c.Name) {
			path.Add(added, scheduling.Selector{gpuoperator.ClientLabel: "true"})
		}
		if operand, ok := s.DeploySelectors[c.Name]; ok && path.Class == scheduling.Accelerated {
			path.Add(added, scheduling.Selector{gpuoperator.DeployPrefix + operand: "true"})
		}
	}
	return added, nil
}
