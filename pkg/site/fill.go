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
	if err := errors.Join(checkDisabled(b.Index, s), checkReleaseNames(b.Index, s)); err != nil {
		return nil, err
	}
	f := &filler{bundle: bundlefiles.Without(b, s.Disabled), site: s}
	f.Gates = slices.Concat(b.Gates, s.Gates)
	steps := []func() error{
		f.checkComponents, f.checkLists, f.checkSecretsAlone, f.checkPlacements,
		f.readParts, f.applyPlatform, f.mergeParts, f.guard, f.addDrivers, f.addSharing, f.checkTest, f.refuseBaked,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return new(f.Filled), nil
}

// filler is one run of Fill.
type filler struct {
	Filled
	// bundle lacks the disabled components, and site is a normalized copy without aliases.
	bundle *bundle.Bundle
	site   Site
	parts  []*part
	// operator is nil where no part is a GPU Operator.
	operator *part
	// baked is nil while every entry of the site has its placeholder.
	baked     *bundlefiles.BakedError
	undoBaked string
}

// part is one component while it is filled.
type part struct {
	bundle.Component
	// tree holds the values, and each manifest under one of manifestKeys.
	tree         values.Map
	manifestKeys []string
	// siteValues are what the site has laid over the bundle's.
	siteValues values.Map
}

func (p *part) asOperator() gpuoperator.Operator {
	return gpuoperator.Operator{Component: p.Name, Version: p.Chart.Version, Values: p.tree}
}

func (f *filler) readParts() error {
	for _, c := range f.bundle.Components {
		objects, err := bundlefiles.Read(f.bundle, c)
		if err != nil {
			return err
		}
		p := &part{Component: c, manifestKeys: objects.Keys()}
		if p.tree, err = objects.Tree(); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		f.parts = append(f.parts, p)
		if gpuoperator.IsOperator(c.Name, c.Chart.Name) {
			f.operator = p
		}
	}
	return nil
}

// mergeParts lays the site over each part, and collects the gates that the result names.
func (f *filler) mergeParts() (err error) {
	for _, p := range f.parts {
		if p.siteValues, err = f.siteValues(p.Component, p.tree); err != nil {
			return err
		}
		p.tree = values.Merge(p.tree, p.siteValues)
		if err := f.addSecretValues(p); err != nil {
			return err
		}
		f.repointImages(p)
		for _, key := range p.manifestKeys {
			delete(p.siteValues, key)
		}
		gates, err := p.Scheduling.Gates(p.Name, p.tree)
		if err != nil {
			return err
		}
		f.Gates = slices.Concat(f.Gates, gates).Added()
	}
	return nil
}

// guard checks the final values, and hands each part on to Components. Any part may name a gate, so it comes after all are merged.
func (f *filler) guard() error {
	errs := []error{f.checkGPU()}
	for _, p := range f.parts {
		errs = append(errs, p.Scheduling.Guard(p.Name, p.tree, f.Gates), checkWildcardOverrides(p.Component, p.tree))
		manifests, err := bundlefiles.TakeManifests(p.tree, p.manifestKeys)
		errs = append(errs, err)
		filled := Component{Name: p.Name, Values: p.tree, SiteValues: p.siteValues, SecretValues: f.site.SecretValues[p.Name]}
		for _, o := range manifests {
			filled.Manifests = append(filled.Manifests, o)
		}
		f.Components = append(f.Components, filled)
	}
	return errors.Join(errs...)
}

// siteValues computes what the site's ConfigMap holds. Helm replaces lists whole,
// so a toleration list there repeats the defaults that it extends.
func (f *filler) siteValues(c bundle.Component, defaults values.Map) (values.Map, error) {
	s := f.site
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
		if err := f.checkValue(c, leaf); err != nil {
			return nil, err
		}
	}
	added = values.Merge(added, asked)
	for _, t := range c.Scheduling.Tolerations {
		if !values.Covered(c.Placeholders, t.Path) {
			continue
		}
		list, err := s.TolerationsAt(c.Name, t, defaults)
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
