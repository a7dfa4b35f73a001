package bundler

import (
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
)

// reopening is a build that starts from a bundle.
type reopening struct {
	*build
	// before holds the parts as that bundle has them.
	before *build
	// custom names the components of which nothing is known but what the bundle says.
	custom map[string]bool
}

// Reopen makes a new bundle with from's values, and more left open. It is what Build would have made with those paths added,
// as far as a bundle tells; the warnings say where it does not. A result that is no different from the bundle is an error.
func Reopen(from *bundle.Bundle, opts Options) (*Built, error) {
	if opts.ReplaceWildcards || opts.Nodes != 0 || len(opts.WorkloadSelector) > 0 {
		return nil, errors.New("--replace-wildcards, --nodes and --workload-selector need the recipe: build the bundle from that")
	}
	unchanged, differing, err := repack(from)
	if err != nil {
		return nil, err
	}
	r := reopening{custom: map[string]bool{}}
	r.before, err = unpack(from)
	if err != nil {
		return nil, err
	}
	r.build, err = unpack(from)
	if err != nil {
		return nil, err
	}
	r.Options = opts
	r.platforms.reopened = r.before.trees()
	if len(differing) > 0 {
		r.warn("aicr did not write %s as the bundle has it, and the new bundle keeps only the values and manifests", report.Some(differing, 3))
	}
	err = run(r.askRegistry, r.layerValues, r.applyPlatforms, r.keepParameters, r.openPlaceholders,
		r.keepUnknownLists, r.findGates, r.schedule, r.guard)
	if err != nil {
		return nil, err
	}
	for _, p := range r.parts {
		r.warnOfGaps(p)
	}
	r.noteSiblings()
	r.warnOfClients()
	if err := r.refuseSecrets(r.before.secrets()); err != nil {
		return nil, err
	}
	if err := r.assemble(from.Name, from.File(bundlefiles.NamespacesFile)); err != nil {
		return nil, err
	}
	if r.Bundle.Identity() == unchanged.Identity() {
		err := hint.Errorf("the new bundle would be the same as %s, so the flags have no effect", from.Name)
		for _, warning := range r.Warnings {
			err = err.WithHint("%s", warning)
		}
		return nil, err.WithHint("aicr inspect lists what is open already, and the flag of aicr install that fills it")
	}
	return &r.Built, nil
}

func (r reopening) askRegistry() error {
	for _, p := range r.parts {
		known, err := p.recoverTraits()
		if err != nil {
			return err
		}
		r.custom[p.Name] = !known
	}
	return nil
}

// keepParameters refuses a --set that a label parameter would undo at the first site that chooses a label.
func (r reopening) keepParameters() error {
	for _, p := range r.parts {
		for _, parameter := range p.parameters {
			way := fmt.Sprintf("a site chooses the label with aicr install --set %s:%s=KEY=VALUE", p.Name, parameter.Name)
			if _, set := p.tree[parameter.Name]; set {
				return hint.Errorf("%s:%s is a label parameter, whose default only its recipe can change", p.Name, parameter.Name).WithHint("%s", way)
			}
			for _, use := range parameter.Uses {
				was, _ := values.Get(r.before.byName[p.Name].tree, use.Path)
				if now, _ := values.Get(p.tree, use.Path); !values.Equal(was, now) {
					return hint.Errorf("%s:%s is made from the label parameter %s, so only its recipe can change it", p.Name, use.Path, parameter.Name).
						WithHint("%s", way)
				}
			}
		}
	}
	return nil
}

// keepUnknownLists leaves a toleration path baked where the bundle lacks the chart's own list, which a site's would replace.
// One such component must not keep the others closed, so this is an error only for a path that was asked for by name.
func (r reopening) keepUnknownLists() error {
	for _, p := range r.parts {
		for _, t := range p.rules.Tolerations {
			if _, set := values.Get(p.tree, t.Path); set || t.Base != nil || !values.Covered(p.open, t.Path) {
				continue
			}
			name := p.Name + ":" + t.Path.String()
			way := "to open it, give the chart's list too: --set-json " + report.Shell(name+"=[...]")
			p.open = slices.DeleteFunc(p.open, t.Path.Equal)
			if values.Covered(p.named, t.Path) || values.Covered(p.open, t.Path) {
				return hint.Errorf("%s: the bundle does not say which tolerations the chart has there, and a site's would replace them", name).
					WithHint("%s", way)
			}
			r.warn("%s stays baked, as the bundle does not say which tolerations the chart has there; %s", name, way)
		}
	}
	return nil
}

// warnOfGaps says where p may differ from what its recipe would give.
func (r reopening) warnOfGaps(p *part) {
	before := r.before.byName[p.Name]
	paths := slices.Concat(tolerationPaths(p), selectorPaths(p))
	pathsBefore := slices.Concat(tolerationPaths(before), selectorPaths(before))
	switchedOn := slices.DeleteFunc(slices.Clone(paths), func(path values.Path) bool { return values.Covered(pathsBefore, path) })
	if len(switchedOn) > 0 {
		r.warn("%s: no toleration or selector that was baked into this bundle is at %s, since that workload was off",
			p.Name, report.Some(values.Strings(switchedOn), 3))
	}
	if !r.custom[p.Name] || p.Chart.Name == "" {
		return
	}
	opensEverywhere := len(r.DynamicTolerations)+len(r.DynamicSelectors) > 0 || slices.Contains(r.Dynamic, "all")
	if opensEverywhere && len(paths) == 0 {
		r.warn("the bundle names no toleration or selector path for %s; open those of its chart with --dynamic %[1]s:PATH", p.Name)
	}
	if slices.Contains(r.Dynamic, "all") && p.images.IsZero() {
		r.warn("the bundle names no image path for %s, so --image-mirror will pass it by; build from the recipe to open them", p.Name)
	}
	for _, path := range p.named {
		v, _ := values.Get(p.tree, path)
		_, isMap := v.(values.Map)
		if mayBeSwitch := v == nil || v == false || isMap; mayBeSwitch && !values.Covered(paths, path) {
			r.warn("the bundle does not say whether %s:%s turns on a workload; if it does, a site's tolerations may not reach that", p.Name, path)
		}
	}
}

// warnOfClients speaks up where Build would have left the client label out, and the same values keep it.
func (r reopening) warnOfClients() {
	if !r.before.anyPart((*part).setsClientLabel) || r.anyPart((*part).setsClientLabel) {
		return
	}
	for _, p := range r.parts {
		selects := func(path values.Path) bool {
			return values.At[string](p.tree, path.Child(gpuoperator.ClientLabel)...) != ""
		}
		if slices.ContainsFunc(selectorPaths(p), selects) {
			r.warn("%s still selects on %s, so it runs nowhere at a site without a ClusterPolicy", p.Name, gpuoperator.ClientLabel)
		}
	}
}
