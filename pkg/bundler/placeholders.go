package bundler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

func (b *build) openPlaceholders() error {
	var sets []string
	for _, arg := range b.Dynamic {
		if namedSets[arg] != nil {
			sets = append(sets, arg)
		} else if err := b.openPath(arg); err != nil && slices.Contains(b.recipeDynamic, arg) {
			return fmt.Errorf("the recipe's dynamic has %s: %w", arg, err)
		} else if err != nil {
			return fmt.Errorf("--dynamic %s: %w", arg, err)
		}
	}
	var tolerations, selectors bool
	for _, p := range b.parts {
		p.rules = p.Traits.Active(p.tree, p.open)
		for _, path := range p.named {
			if t, registered := p.Traits.TolerationAt(path); registered && t.Path.Equal(path) {
				if _, active := p.rules.TolerationAt(path); !active {
					return fmt.Errorf("--dynamic %s:%s has no effect: the recipe turns that workload off", p.Name, path)
				}
			}
		}
		p.openSiblings()
		for _, class := range b.DynamicTolerations {
			tolerations = tolerations || len(p.rules.Destinations(class)) > 0
			p.open = append(p.open, pathsTaking(p.rules, class)...)
		}
		for _, class := range b.DynamicSelectors {
			selectors = selectors || len(p.rules.SelectorPaths(class)) > 0
			p.open = append(p.open, p.rules.SelectorPaths(class)...)
		}
	}
	for _, name := range sets {
		found := b.openSet(name)
		if !found && name == "drivers" {
			return errors.New("--dynamic drivers opens nothing: pools need the GPU Operator, in v26.7.0 or later")
		}
		if !found && (name == "upgrades" || name == "sharing") {
			return fmt.Errorf("--dynamic %s opens nothing: those values are the GPU Operator's, which this bundle lacks", name)
		}
		if !found {
			return fmt.Errorf("--dynamic %s opens nothing: %s", name, noSuchPath)
		}
	}
	b.warnOfImages()
	for _, p := range b.parts {
		p.open = outermost(p.open)
	}
	switch {
	case len(b.DynamicTolerations) > 0 && !tolerations:
		return fmt.Errorf("--dynamic-tolerations opens nothing: %s", noSuchPath)
	case len(b.DynamicSelectors) > 0 && !selectors:
		return hint.Errorf("--dynamic-selectors opens nothing: %s", noSuchPath).
			WithHint("%s", gpuoperator.SelectorAdvice(b.DynamicSelectors[0]))
	}
	return nil
}

func (b *build) openPath(arg string) error {
	name, text, ok := values.CutComponent(arg)
	if !ok {
		return fmt.Errorf("write it as COMPONENT:PATH, like gpu-operator:daemonsets.tolerations, or name a set: %s",
			strings.Join(slices.Sorted(maps.Keys(namedSets)), ", "))
	}
	p, err := b.find(name)
	if err != nil {
		return err
	}
	path, err := values.ParsePath(text)
	if err != nil {
		return err
	}
	if _, isParameter := p.LabelParameters[path.String()]; isParameter {
		return errors.New("a label parameter is always open: drop the flag")
	}
	for _, refusal := range p.Traits.Refused {
		if refusal.Path.Covers(path) {
			return errors.New(refusal.Reason)
		}
	}
	if (p.Chart.Name == "" || componentspec.IsManifestPath(path)) && !slices.Contains(p.Manifests, path[0]) {
		return suggest.Unknown("manifest", path[0], p.Manifests)
	}
	for i := 1; i < len(path); i++ {
		v, _ := values.Get(p.tree, path[:i])
		_, isMap := v.(values.Map)
		t, registered := p.Traits.TolerationAt(path[:i])
		if (v != nil && !isMap) || (registered && t.Path.Equal(path[:i])) {
			return fmt.Errorf("%s is not a map, so nothing lies below it: open %[1]s itself", path[:i])
		}
	}
	if err := p.checkSpelling(path); err != nil {
		return err
	}
	if _, registered := p.Traits.TolerationAt(path); !registered && values.IsTolerationsKey(path[len(path)-1]) {
		b.warn("%s:%s is not a toleration path in the registry, "+
			"so only --set-json fills it, not --toleration", p.Name, path)
	}
	p.open = append(p.open, path)
	p.named = append(p.named, path)
	return nil
}

// checkSpelling catches a typo in a scheduling path. Any other path only the chart could confirm.
func (p *part) checkSpelling(path values.Path) error {
	var known []string
	for _, t := range p.Traits.Tolerations {
		known = append(known, t.Path.String())
	}
	for _, s := range p.Traits.Selectors {
		known = append(known, s.Path.String())
	}
	nearest, found := suggest.Nearest(path.String(), known, 2)
	if _, set := values.Get(p.tree, path); !set && found && nearest != path.String() {
		return suggest.Unknown("path", path.String(), known)
	}
	return nil
}

// openSiblings opens the rest of each class that has an open path. With daemonsets.tolerations alone,
// the NFD worker would stay off a new tainted node, which then never gets an operand.
func (p *part) openSiblings() {
	asked := slices.Clone(p.open)
	for _, class := range []scheduling.Class{scheduling.Accelerated, scheduling.System} {
		opened := slices.IndexFunc(p.rules.Tolerations, func(t componentspec.TolerationPath) bool {
			if t.Class == scheduling.AllNodes { // in a bundle that is reopened, it may be open for the system's sake alone
				return class == scheduling.Accelerated && values.Covered(p.named, t.Path)
			}
			return t.Class == class && values.Covered(asked, t.Path)
		})
		for _, path := range pathsTaking(p.rules, class) {
			if opened >= 0 && !values.Covered(p.open, path) {
				p.open = append(p.open, path)
				p.siblings = append(p.siblings, sibling{path: path, of: p.rules.Tolerations[opened].Path})
			}
		}
	}
}

// sibling is a toleration path that was opened along with another.
type sibling struct{ path, of values.Path }

// noteSiblings names those that have stayed open.
func (b *build) noteSiblings() {
	for _, p := range b.parts {
		for _, s := range p.siblings {
			if values.Covered(p.open, s.path) {
				b.Notes = append(b.Notes, fmt.Sprintf("also opened %s:%s, which needs the same taints as %s", p.Name, s.path, s.of))
			}
		}
	}
}

func pathsTaking(r componentspec.Rules, class scheduling.Class) (out []values.Path) {
	for _, t := range r.Tolerations {
		if t.Class.Takes(class) {
			out = append(out, t.Path)
		}
	}
	return out
}

// outermost sorts paths and drops those that lie in another.
func outermost(paths []values.Path) (out []values.Path) {
	slices.SortFunc(paths, slices.Compare)
	for _, path := range paths {
		if len(out) == 0 || !out[len(out)-1].Covers(path) {
			out = append(out, path)
		}
	}
	return out
}

// sitePaths returns the Helm value paths that a site can change, its parameters' too.
func (p *part) sitePaths() []values.Path {
	paths := slices.Clone(p.open)
	for _, parameter := range p.parameters {
		for _, use := range parameter.Uses {
			paths = append(paths, use.Path)
		}
	}
	return outermost(slices.DeleteFunc(paths, componentspec.IsManifestPath))
}

// split divides Helm values between the HelmRelease and the defaults ConfigMap. It takes tree over, which may be large.
func split(tree values.Map, open []values.Path) (inline, defaults values.Map) {
	inline = tree
	defaults = values.Map{}
	// Flux lets inline values win over valuesFrom, so a dynamic path must not stay inline.
	moved := slices.Clone(open)
	// The API server drops a null that an update adds to spec.values. In a ConfigMap it is text.
	for _, leaf := range values.Leaves(tree) {
		if v, _ := values.Get(tree, leaf); v == nil {
			moved = append(moved, leaf)
		}
	}
	for _, path := range moved {
		if v, set := values.Get(inline, path); set {
			values.Set(defaults, path, v)
			values.Delete(inline, path)
		}
	}
	return inline, defaults
}
