package site

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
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

// checkComponents refuses a site that names a component which the bundle lacks.
func (f *filler) checkComponents() error {
	for _, entry := range f.site.componentEntries() {
		c, err := f.bundle.Component(entry.component)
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

type pathPicker func(componentspec.Rules, scheduling.Class) []values.Path

// openAndBaked sorts the paths that pick chooses from each component, as COMPONENT:PATH.
func openAndBaked(components []bundle.Component, class scheduling.Class, pick pathPicker) (open, baked []string) {
	for _, c := range components {
		for _, path := range pick(c.Scheduling, class) {
			if values.Covered(c.Placeholders, path) {
				open = append(open, c.Name+":"+path.String())
			} else {
				baked = append(baked, c.Name+":"+path.String())
			}
		}
	}
	return open, baked
}

// checkPlacements refuses a toleration that passes a gate, and a toleration or selector that has nowhere to go.
func (f *filler) checkPlacements() error {
	for class, placement := range componentspec.ByClass(f.site.Accelerated, f.site.System) {
		for _, t := range placement.Tolerations {
			if err := t.Validate(); err != nil {
				return fmt.Errorf("%s %s: %w", class.TolerationFlag(), t, err)
			}
		}
		if err := f.Gates.Check(placement.Tolerations...); err != nil {
			return fmt.Errorf("%s %w", class.TolerationFlag(), err)
		}
		if list := placement.Tolerations; len(list) > 0 {
			if err := f.checkReach(class, "toleration", class.TolerationFlag(), list[0].String(), componentspec.Rules.Destinations); err != nil {
				return err
			}
		}
		if pairs := placement.NodeSelector.Pairs(); len(pairs) > 0 {
			if err := f.checkReach(class, "selector", class.SelectorFlag(), pairs[0], componentspec.Rules.SelectorPaths); err != nil {
				return hint.Wrap(err).WithHint("%s", gpuoperator.SelectorAdvice(class))
			}
		}
	}
	return nil
}

// checkReach checks that a class's entries of one kind, "toleration" or "selector", reach one of the paths that pick chooses.
// It warns where they reach only some. flag and entry stand for them in messages.
func (f *filler) checkReach(class scheduling.Class, kind, flag, entry string, pick pathPicker) error {
	open, baked := openAndBaked(f.bundle.Components, class, pick)
	all := openingAll(kind, class)
	switch {
	case len(open)+len(baked) == 0:
		return fmt.Errorf("%s %s has nowhere to go: no component of this bundle has a %s path for %s pods", flag, entry, kind, class)
	case len(open) == 0:
		opening := all
		if len(baked) == 1 {
			opening = dynamic(baked[0])
		}
		message := fmt.Sprintf("%s %s has nowhere to go: this bundle has no %s %s placeholder", flag, entry, class, kind)
		f.noteBaked(message, flag+" "+report.Shell(entry+"-"), opening)
	case len(baked) > 0:
		const format = "%s does not reach %s: baked into this bundle; aicr bundle --from BUNDLE %s %s opens them all"
		f.Warnings = append(f.Warnings, fmt.Sprintf(format, flag, report.Some(baked, 3), all.Name, all.Value))
	}
	return nil
}

func openingAll(kind string, class scheduling.Class) bundlefiles.Opening {
	return bundlefiles.Opening{Name: "--dynamic-" + kind + "s", Value: string(class)}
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

// checkGPU refuses what this bundle's operator, if it has one, would never act on.
func (f *filler) checkGPU() error {
	s := f.site
	if f.operator == nil {
		if len(s.GPUClients)+len(s.DeploySelectors)+len(s.ExcludeNodes)+len(s.DeployLabels) > 0 {
			return hint.Errorf("the site has GPU clients, deploy selectors, deploy labels or excluded nodes, " +
				"and this bundle has no GPU Operator to act on them").
				WithHint("use a bundle with gpu-operator, or remove each with a trailing -")
		}
		return nil
	}
	operator := f.operator.asOperator()
	for _, client := range s.GPUClients {
		err := operator.CheckClients()
		if err == nil && !gpuoperator.IsWorkload(client) {
			err = f.checkSelectorOpen("--gpu-client "+client, client)
		}
		if err != nil {
			return hint.Errorf("--gpu-client %s: %w", client, err).WithHint("to do without it: --gpu-client %s-", client)
		}
	}
	for _, component := range slices.Sorted(maps.Keys(s.DeploySelectors)) {
		operand := s.DeploySelectors[component]
		err := operator.CheckLabel(operand)
		if err == nil {
			err = f.checkSelectorOpen("--deploy-selector "+component+"="+operand, component)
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

// checkSelectorOpen is for an entry that adds to the selectors of component's pods on GPU nodes.
func (f *filler) checkSelectorOpen(entry, component string) error {
	c, err := f.bundle.Component(component)
	if err != nil {
		return err
	}
	open, baked := openAndBaked([]bundle.Component{c}, scheduling.Accelerated, componentspec.Rules.SelectorPaths)
	if len(open)+len(baked) == 0 {
		return hint.Errorf("it has nowhere to go: %s has no selector path for pods on GPU nodes", component).
			WithHint("name a component that has one")
	}
	if f.baked != nil && slices.Contains(f.baked.Openings, openingAll("selector", scheduling.Accelerated)) {
		return nil
	}
	for _, path := range baked {
		f.noteBaked(entry+": it has nowhere to go: "+path+" is baked into this bundle", entry+"-", dynamic(path))
	}
	return nil
}
