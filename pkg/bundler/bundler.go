// Package bundler turns a resolved recipe into a bundle, and a bundle into one with more left open. It reads no file and no chart.
package bundler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/scheduling"
)

// Options are the flags of aicr bundle, and errors call them by those names. The zero value bundles the recipe as it is.
type Options struct {
	// Dynamic are the paths to leave open, each COMPONENT:PATH or the name of a set.
	// "platform" lets a site name its platform, "drivers" takes its driver pools, "upgrades" its driver upgrade policy,
	// "sharing" its time-slicing and MIG, and "images" its mirror and pull secret. "all" is these, and every toleration and selector.
	Dynamic []string
	// Platform, unless "", is baked in: over the recipe's values, and below Values and the Set fields.
	Platform string
	// DynamicTolerations and DynamicSelectors open every path of the given classes.
	DynamicTolerations, DynamicSelectors []scheduling.Class
	// Accelerated and System are baked in for every site.
	Accelerated, System scheduling.Placement
	// Values are laid over the recipe's, in order.
	Values []Values
	// Set, SetString and SetJSON are each COMPONENT:PATH=VALUE, and come after Values.
	Set, SetString, SetJSON []string
	// AllowSecrets are the values, each COMPONENT:PATH, that may be stored in clear. Any other likely secret is refused.
	AllowSecrets []string
	// WorkloadGate is one more gate, which the hardening operator is told to lift.
	WorkloadGate *scheduling.Taint
	// WorkloadSelector picks the pods that hardening must not interrupt.
	WorkloadSelector scheduling.Selector
	// Nodes, unless 0, goes to the paths that take an estimate of the cluster's size.
	Nodes int
	// ReplaceWildcards tolerates nvidia.com/gpu in the place of each of the recipe's tolerations that has no key and passes a gate,
	// and turns off a switch like tolerateAllTaints. It leaves gate-exempt lists alone, and what Values and the Set fields give.
	ReplaceWildcards bool
}

// Values are Helm values for one component.
type Values struct {
	Component string
	Values    map[string]any
}

// Built is a bundle, and what its builder should be told.
type Built struct {
	Bundle          *bundle.Bundle
	Notes, Warnings []string
}

// part is one component on its way into the bundle.
type part struct {
	recipe.Component
	// tree holds the values and manifests before any site override.
	tree values.Map
	// open are the placeholders, and named those of them that Options.Dynamic spells out.
	open, named []values.Path
	siblings    []sibling
	rules       componentspec.Rules
	parameters  []componentspec.Parameter
	// platformPaths are those that the bundle's platforms set.
	platformPaths []values.Path
	// images are those of the traits, once they are open.
	images componentspec.Images
}

type build struct {
	Options
	Built
	parts  []*part
	byName map[string]*part
	gates  scheduling.Gates
	// recipeDynamic are those of Dynamic that the recipe gives.
	recipeDynamic []string
	// own are the values that --values and the --set flags name, as they have ended up.
	own platform.Values

	platforms platforms
}

// Build makes the bundle. The same recipe and options always give the same bytes.
func Build(r *recipe.Recipe, opts Options) (*Built, error) {
	b := &build{Options: opts, byName: map[string]*part{}}
	b.Dynamic = slices.Concat(r.Dynamic, opts.Dynamic)
	b.recipeDynamic = r.Dynamic
	b.Warnings = slices.Clone(r.Warnings)
	b.platforms.known = r.Platforms
	outline := bundle.Index{Name: r.Name}
	for _, c := range r.Components {
		outline.Components = append(outline.Components,
			bundle.Component{Name: c.Name, Namespace: c.Namespace, Chart: c.Chart, DependsOn: c.DependsOn})
	}
	if err := outline.Validate(); err != nil { // a program may have made the recipe itself
		return nil, fmt.Errorf("the recipe: %w", err)
	}
	for _, c := range r.Components {
		tree, err := values.Plain(c.Values)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		b.add(&part{Component: c, tree: tree})
	}
	err := run(b.layerValues, b.applyPlatforms, b.fillParameters, b.openPlaceholders,
		b.findGates, b.replaceWildcards, b.configureHardening, b.schedule, b.selectClients, b.guard)
	if err != nil {
		return nil, err
	}
	b.noteSiblings()
	if err := b.refuseSecrets(nil); err != nil {
		return nil, err
	}
	if err := b.assemble(r.Name, b.namespacesFile()); err != nil {
		return nil, err
	}
	return &b.Built, nil
}

// run stops at the first step that fails.
func run(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

func (b *build) add(p *part) {
	b.parts = append(b.parts, p)
	b.byName[p.Name] = p
}

func (b *build) find(name string) (*part, error) {
	return suggest.Find("component", name, b.parts, func(p *part) (string, []string) { return p.Name, p.Aliases })
}

func (b *build) layerValues() error {
	b.own = platform.Values{}
	for _, p := range b.parts {
		b.own[p.Name] = values.Map{}
	}
	trees := b.trees()
	if err := cmp.Or(b.applyFlags(trees), b.applyFlags(b.own)); err != nil {
		return err
	}
	for _, p := range b.parts {
		p.tree = trees[p.Name]
		for _, leaf := range values.Leaves(b.own[p.Name]) {
			if list := values.At[[]any](p.tree, leaf...); list != nil { // a flag may name one entry of it
				values.Set(b.own[p.Name], leaf, list)
			}
		}
	}
	return nil
}

// applyFlags lays --values and the --set flags over trees.
func (b *build) applyFlags(trees platform.Values) error {
	for _, layer := range b.Values {
		p, err := b.find(layer.Component)
		if err != nil {
			return fmt.Errorf("--values: %w", err)
		}
		tree, err := values.Plain(layer.Values)
		if err := cmp.Or(err, helm.CheckNotWrapped(tree)); err != nil {
			return fmt.Errorf("--values %s: %w", p.Name, err)
		}
		trees[p.Name] = values.Merge(trees[p.Name], tree)
	}
	return values.Assignments{JSON: b.SetJSON, Typed: b.Set, String: b.SetString}.Apply(func(name string) (values.Map, error) {
		p, err := b.find(name)
		if err != nil {
			return nil, err
		}
		return trees[p.Name], nil
	})
}

// fillParameters writes each label parameter's default, which --set may have changed, wherever it is used.
func (b *build) fillParameters() (err error) {
	for _, p := range b.parts {
		if p.parameters, err = componentspec.TakeParameters(p.LabelParameters, p.tree); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return nil
}

func (b *build) findGates() error {
	if b.WorkloadGate != nil {
		b.gates = scheduling.Gates{*b.WorkloadGate}
	}
	for _, p := range b.parts {
		for _, path := range p.rules.GatePaths {
			if b.WorkloadGate != nil {
				values.Set(p.tree, path, b.WorkloadGate.String())
			}
		}
		named, err := p.rules.Gates(p.Name, p.tree)
		if err != nil {
			return err
		}
		b.gates = append(b.gates, named...)
	}
	b.gates = b.gates.Added()
	return nil
}

// configureHardening applies the two flags that only the hardening operator and its resources read.
func (b *build) configureHardening() error {
	if b.Nodes < 0 || b.Nodes > 0 && !b.anyPart(func(p *part) bool { return len(p.Traits.NodeCountPaths) > 0 }) {
		return fmt.Errorf("--nodes %d has no effect: it takes a positive count, for a component with nodeCountPaths in the registry", b.Nodes)
	}
	if len(b.WorkloadSelector) > 0 && !b.anyPart(func(p *part) bool { return len(p.Traits.WorkloadSelectors) > 0 }) {
		return errors.New("--workload-selector has nowhere to go: the recipe has no Skyhook among its manifests")
	}
	for _, p := range b.parts {
		for _, path := range p.Traits.NodeCountPaths {
			if b.Nodes > 0 {
				values.Set(p.tree, path, int64(b.Nodes))
			}
		}
		for _, path := range p.Traits.WorkloadSelectors {
			path.Add(p.tree, b.WorkloadSelector)
		}
	}
	return nil
}

// noSuchPath is why a scheduling flag can have no effect.
const noSuchPath = "no component of this recipe has such a path in the registry"

func (b *build) schedule() error {
	for class, placement := range componentspec.ByClass(b.Accelerated, b.System) {
		if err := b.gates.Check(placement.Tolerations...); err != nil {
			return fmt.Errorf("--%s-node-toleration %w", class, err)
		}
		if len(placement.Tolerations) > 0 && !b.anyPart(func(p *part) bool { return len(p.rules.Destinations(class)) > 0 }) {
			return fmt.Errorf("--%s-node-toleration %s has nowhere to go: %s", class, placement.Tolerations[0], noSuchPath)
		}
		if len(placement.NodeSelector) > 0 && !b.anyPart(func(p *part) bool { return p.takesSelector(class) }) {
			return hint.Errorf("--%s-node-selector %s has nowhere to go: %s", class, placement.NodeSelector.Pairs()[0], noSuchPath).
				WithHint("%s", gpuoperator.SelectorAdvice(class))
		}
	}
	for _, p := range b.parts {
		err := applyNodeSchedulingOverrides(p, b.Accelerated, b.System)
		// A lost list also leaves nothing to add to, and is the better reason.
		if lost := p.rules.CheckWildcardOverrides(p.Name, p.tree, p.Traits.WildcardOverrides); lost != nil {
			return lost
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		b.warnOfDeadSelectors(p)
		unproven := len(p.Traits.ProvenVersions) > 0 && !slices.Contains(p.Traits.ProvenVersions, p.Chart.Version)
		if unproven && len(p.open)+len(b.Accelerated.Tolerations)+len(b.System.Tolerations) > 0 {
			b.warn("the registry's paths and base lists for %s are not proven for %s; "+
				"check them with aicr recipe lint", p.Name, p.Chart.Version)
		}
	}
	return nil
}

// warnOfDeadSelectors names each dead path in NVIDIA's registry that a flag would have filled or opened.
func (b *build) warnOfDeadSelectors(p *part) {
	for _, s := range p.Traits.Selectors {
		asked := len(s.For(b.Accelerated, b.System)) > 0 || slices.Contains(b.DynamicSelectors, s.Class) || slices.Contains(b.Dynamic, "all")
		i := slices.IndexFunc(p.Traits.Dead, func(dead componentspec.Refusal) bool { return dead.Path.Equal(s.Path) })
		if asked && i >= 0 {
			b.warn("%s:%s is left alone: %s", p.Name, s.Path, p.Traits.Dead[i].Reason)
		}
	}
}

// takesSelector also counts a dead path in NVIDIA's registry, which gets a warning instead.
func (p *part) takesSelector(class scheduling.Class) bool {
	if len(p.rules.SelectorPaths(class)) > 0 {
		return true
	}
	return len(p.Traits.Dead) > 0 && len(p.Traits.SelectorPaths(class)) > 0
}

func (b *build) anyPart(f func(*part) bool) bool { return slices.ContainsFunc(b.parts, f) }

// applyNodeSchedulingOverrides bakes the scheduling flags into each of the component's registered paths.
// Where a path is dynamic, the baked value is only its default: split later moves it out of the HelmRelease
// and behind the valuesFrom placeholder, and the site needs the base list to be known.
func applyNodeSchedulingOverrides(p *part, accelerated, system scheduling.Placement) error {
	for _, t := range p.rules.Tolerations {
		list, err := t.Extend(p.tree, t.For(accelerated, system))
		if err == nil && values.Covered(p.open, t.Path) {
			_, err = t.List(p.tree)
		}
		if err != nil {
			return err
		}
		if list != nil {
			values.Set(p.tree, t.Path, list)
		}
	}
	for _, s := range p.rules.Selectors {
		s.Add(p.tree, s.For(accelerated, system))
	}
	return nil
}

func (b *build) guard() error {
	var errs []error
	for _, p := range b.parts {
		errs = append(errs, p.rules.Guard(p.Name, p.tree, b.gates))
		if gpuoperator.IsOperator(p.Name, p.Chart.Name) {
			errs = append(errs, gpuoperator.Operator{Component: p.Name, Values: p.tree}.Validate())
		}
		for _, key := range slices.Sorted(maps.Keys(p.tree)) {
			if !slices.Contains(p.Manifests, key) && (p.Chart.Name == "" || componentspec.IsManifestPath(values.Path{key})) {
				unknown := suggest.Unknown("manifest", key, p.Manifests)
				errs = append(errs, fmt.Errorf("%s:%s has no effect, as no chart reads it: %w", p.Name, key, unknown))
			}
		}
		if p.Chart.Name == "" && len(p.Manifests) == 0 {
			errs = append(errs, fmt.Errorf("%s has neither a chart nor manifests: give it helm in the registry, or manifests in the recipe", p.Name))
		}
	}
	return b.offerReplacement(errors.Join(errs...))
}
