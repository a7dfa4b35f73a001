package site

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
)

// componentEntry is something that a field of the site has for one component. undo says how to drop it.
type componentEntry struct{ component, field, undo string }

// componentEntries lists them all, for a site that is normalized.
func (s Site) componentEntries() (entries []componentEntry) {
	add := func(component, field, flag, arg string) {
		entries = append(entries, componentEntry{component, field, "drop the entry with " + flag + " " + arg})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		add(name, "values", "--unset", name+":"+values.Path{firstKey(s.Values[name])}.String())
	}
	for _, name := range slices.Sorted(maps.Keys(s.SecretValues)) {
		add(name, "secretValues", "--set-secret", name+":"+firstKey(s.SecretValues[name])+"-")
	}
	for _, name := range slices.Sorted(maps.Keys(s.DeploySelectors)) {
		add(name, "deploySelectors", "--deploy-selector", name+"-")
	}
	for _, name := range slices.DeleteFunc(slices.Clone(s.GPUClients), gpuoperator.IsWorkload) {
		add(name, "gpuClients", "--gpu-client", name+"-")
	}
	for _, name := range slices.Sorted(maps.Keys(s.TolerationLists)) {
		add(name, "tolerationLists", "--unset", name+":"+firstKey(s.TolerationLists[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Flux.ChartSecrets)) {
		entries = append(entries, componentEntry{name, "flux.chartSecrets", "remove the entry from the site file"})
	}
	return entries
}

func firstKey[T any](m map[string]T) string { return slices.Min(slices.Collect(maps.Keys(m))) }

// checkComponents refuses a site that names a component which the bundle lacks. The site's aliases must be resolved.
func checkComponents(index bundle.Index, s Site) error {
	for _, entry := range s.componentEntries() {
		c, err := index.Component(entry.component)
		if entry.field == "flux.chartSecrets" && (c.Name != entry.component || !c.HasChart()) {
			return hint.Errorf("the site's flux.chartSecrets has %s, and the bundle has no release of that name", entry.component).
				WithHint("correct or remove the entry")
		}
		if err != nil {
			return hint.Errorf("the site's %s: %w", entry.field, err).WithHint("if it has left the bundle, %s", entry.undo)
		}
	}
	return nil
}

// openAndBaked sorts the paths that pick chooses from each component, as COMPONENT:PATH.
func openAndBaked(components []bundle.Component, pick func(componentspec.Rules) []values.Path) (open, baked []string) {
	for _, c := range components {
		for _, path := range pick(c.Scheduling) {
			if values.Covered(c.Placeholders, path) {
				open = append(open, c.Name+":"+path.String())
			} else {
				baked = append(baked, c.Name+":"+path.String())
			}
		}
	}
	return open, baked
}

// checkPlacements refuses a toleration or selector that passes a gate or has no placeholder,
// and warns of one that reaches only some of its paths. It refuses a value that has no placeholder too.
func checkPlacements(index bundle.Index, s Site, gates scheduling.Gates) (warnings []string, err error) {
	for class, placement := range componentspec.ByClass(s.Accelerated, s.System) {
		for _, t := range placement.Tolerations {
			if err := t.Validate(); err != nil {
				return nil, fmt.Errorf("%s %s: %w", class.TolerationFlag(), t, err)
			}
		}
		if err := gates.Check(placement.Tolerations...); err != nil {
			return nil, fmt.Errorf("%s %w", class.TolerationFlag(), err)
		}
		for _, r := range requestsOf(class, placement) {
			more, err := r.check(index, s)
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, more...)
		}
	}
	return warnings, checkValuesOpen(index, s)
}

// placementRequest is a site's tolerations, or its selector, for one class of pods.
type placementRequest struct {
	class scheduling.Class
	// kind is "toleration" or "selector".
	kind string
	// flag and firstEntry stand for the request in messages.
	flag, firstEntry string
	// paths picks where the entries go in a component.
	paths func(componentspec.Rules) []values.Path
	// noPathHint is the way out where no component has such a path, or "".
	noPathHint string
}

func requestsOf(class scheduling.Class, p scheduling.Placement) (requests []placementRequest) {
	if len(p.Tolerations) > 0 {
		requests = append(requests, placementRequest{
			class:      class,
			kind:       "toleration",
			flag:       class.TolerationFlag(),
			firstEntry: p.Tolerations[0].String(),
			paths:      func(r componentspec.Rules) []values.Path { return r.Destinations(class) },
		})
	}
	if len(p.NodeSelector) > 0 {
		requests = append(requests, placementRequest{
			class:      class,
			kind:       "selector",
			flag:       class.SelectorFlag(),
			firstEntry: p.NodeSelector.Pairs()[0],
			paths:      func(r componentspec.Rules) []values.Path { return r.SelectorPaths(class) },
			noPathHint: gpuoperator.SelectorAdvice(class),
		})
	}
	return requests
}

// check refuses a request that reaches no path, and returns a warning for one that reaches only some.
func (r placementRequest) check(index bundle.Index, s Site) (warnings []string, err error) {
	open, baked := openAndBaked(index.Components, r.paths)
	switch {
	case len(open) == 0 && len(baked) == 0:
		return nil, hint.Errorf("%s %s has nowhere to go: no component of this bundle has a %s path for %s pods",
			r.flag, r.firstEntry, r.kind, r.class).WithHint("%s", r.noPathHint)
	case len(open) == 0:
		err := bakedError(index, s, "%s %s has nowhere to go: this bundle has no %s %s placeholder", r.flag, r.firstEntry, r.class, r.kind)
		return nil, err.WithHint("to do without it: %s %s", r.flag, report.Shell(r.firstEntry+"-"))
	case len(baked) > 0:
		const format = "%s does not reach %s: baked into this bundle; aicr bundle --from BUNDLE --dynamic-%ss %s opens them all"
		warnings = append(warnings, fmt.Sprintf(format, r.flag, report.Some(baked, 3), r.kind, r.class))
	}
	return warnings, nil
}

// checkSettable refuses a path that the registry forbids, or whose value would replace a computed list.
func checkSettable(c bundle.Component, leaf values.Path) error {
	name := c.Name + ":" + leaf.String()
	for _, refusal := range c.Scheduling.Refused {
		if refusal.Unless == nil && refusal.Path.Covers(leaf) {
			return fmt.Errorf("%s: %s", name, refusal.Reason)
		}
	}
	if t, registered := c.Scheduling.TolerationAt(leaf); registered {
		return hint.Errorf("%s would replace the tolerations at %s, with the defaults that the pods need", name, t.Path).
			WithHint("add to them with %s KEY:EFFECT", t.Class.TolerationFlag())
	}
	return nil
}

// checkGPU refuses what this bundle's operator, which may be nil, would never act on.
func checkGPU(index bundle.Index, s Site, operator *gpuoperator.Operator) error {
	if operator == nil {
		if len(s.GPUClients)+len(s.DeploySelectors)+len(s.ExcludeNodes)+len(s.DeployLabels) > 0 {
			return hint.Errorf("the site has GPU clients, deploy selectors, deploy labels or excluded nodes, " +
				"and this bundle has no GPU Operator to act on them").
				WithHint("use a bundle with gpu-operator, or remove each with a trailing -")
		}
		return nil
	}
	for _, client := range s.GPUClients {
		err := operator.CheckClients()
		if err == nil && !gpuoperator.IsWorkload(client) {
			err = checkSelectorOpen(index, s, client)
		}
		if err != nil {
			return hint.Errorf("--gpu-client %s: %w", client, err).WithHint("to do without it: --gpu-client %s-", client)
		}
	}
	for _, component := range slices.Sorted(maps.Keys(s.DeploySelectors)) {
		operand := s.DeploySelectors[component]
		err := operator.CheckLabel(operand)
		if err == nil {
			err = checkSelectorOpen(index, s, component)
		}
		if err != nil {
			return fmt.Errorf("--deploy-selector %s=%s: %w", component, operand, err)
		}
	}
	for _, entry := range s.DeployLabels {
		for _, operand := range slices.Sorted(maps.Keys(entry.Labels)) {
			if err := operator.CheckLabel(operand); err != nil {
				return fmt.Errorf("--deploy-label %s:%s: %w", entry.Nodes, operand, err)
			}
		}
	}
	return operator.Validate()
}

func checkSelectorOpen(index bundle.Index, s Site, component string) error {
	c, err := index.Component(component)
	if err != nil {
		return err
	}
	open, baked := openAndBaked([]bundle.Component{c}, gpuSelectorPaths)
	switch {
	case len(open)+len(baked) == 0:
		return hint.Errorf("it has nowhere to go: %s has no selector path for pods on GPU nodes", component).
			WithHint("name a component that has one")
	case len(baked) > 0:
		return bakedError(index, s, "it has nowhere to go: %s is baked into this bundle", baked[0])
	}
	return nil
}

func gpuSelectorPaths(r componentspec.Rules) []values.Path {
	return r.SelectorPaths(scheduling.Accelerated)
}
