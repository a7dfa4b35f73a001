package site

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
)

// bakedError refuses one entry of s. It carries the flags for every entry that has nowhere to go, so that one new bundle is enough.
func bakedError(index bundle.Index, s Site, format string, args ...any) *hint.Error {
	var flags []bundlefiles.Opening
	open := func(paths ...string) {
		for _, path := range paths {
			flags = append(flags, bundlefiles.Opening{Name: "--dynamic", Value: path})
		}
	}
	if s.Platform != "" && index.Catalog.IsZero() {
		open("platform")
	}
	hasImagePaths := slices.ContainsFunc(index.Components, func(c bundle.Component) bool { return !c.Images.IsZero() })
	if s.Images != (Images{}) && !hasImagePaths {
		open("images")
	}
	for class, placement := range componentspec.ByClass(s.Accelerated, s.System) {
		for _, r := range requestsOf(class, placement) {
			switch reached, baked := openAndBaked(index.Components, r.paths); {
			case len(reached) > 0:
			case len(baked) > 1:
				flags = append(flags, bundlefiles.Opening{Name: "--dynamic-" + r.kind + "s", Value: string(class)})
			default:
				open(baked...)
			}
		}
	}
	allSelectors := slices.Contains(flags, bundlefiles.Opening{Name: "--dynamic-selectors", Value: string(scheduling.Accelerated)})
	for _, c := range index.Components {
		for _, leaf := range bakedValues(c, s) {
			open(c.Name + ":" + leaf.String())
		}
		if driversAreBaked(c, s) {
			open("drivers")
		}
		for _, path := range slices.Sorted(maps.Keys(s.SecretValues[c.Name])) {
			if !values.Covered(c.Placeholders, values.MustPath(path)) {
				open(c.Name + ":" + path)
			}
		}
		for _, t := range c.Scheduling.Tolerations {
			if _, hasList := s.TolerationLists[c.Name][t.Path.String()]; hasList && !values.Covered(c.Placeholders, t.Path) {
				open(c.Name + ":" + t.Path.String())
			}
		}
		if _, selects := s.DeploySelectors[c.Name]; !allSelectors && (selects || slices.Contains(s.GPUClients, c.Name)) {
			_, baked := openAndBaked([]bundle.Component{c}, gpuSelectorPaths)
			open(baked...)
		}
	}
	return hint.Wrap(&bundlefiles.BakedError{Message: fmt.Sprintf(format, args...), Openings: flags})
}

// bakedValues returns the paths of the site's values for c that lack nothing but a placeholder.
func bakedValues(c bundle.Component, s Site) []values.Path {
	return slices.DeleteFunc(values.Leaves(s.Values[c.Name]), func(leaf values.Path) bool {
		isParameter := slices.ContainsFunc(c.Parameters, func(p componentspec.Parameter) bool { return p.Name == leaf[0] })
		return isParameter || values.Covered(c.Placeholders, leaf) || checkSettable(c, leaf) != nil
	})
}

// checkValuesOpen refuses a site value that has no placeholder.
func checkValuesOpen(index bundle.Index, s Site) error {
	for _, c := range index.Components {
		baked := bakedValues(c, s)
		if len(baked) == 0 {
			continue
		}
		known := values.Strings(c.Placeholders)
		for _, p := range c.Parameters {
			known = append(known, p.Name)
		}
		suggestion := ""
		if nearest, found := suggest.Nearest(baked[0].String(), known, 3); found {
			suggestion = fmt.Sprintf(" (the nearest is %s)", nearest)
		}
		name := c.Name + ":" + baked[0].String()
		return bakedError(index, s, "the value %s has nowhere to go: this bundle has no placeholder there%s", name, suggestion).
			WithHint("to do without it: --unset %s", report.Shell(name))
	}
	return nil
}
