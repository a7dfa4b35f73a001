package compat

import (
	"slices"

	"aicr.example/aicr/internal/engine/finding"
)

// BesideDevicePlugin is a component that hands out GPUs which the platform's own device plugin advertises too.
const BesideDevicePlugin finding.Kind = "beside-device-plugin"

// checkDevicePlugin goes by the nodes' capacity, since the platform's plugin can be turned off.
func (c platformCheck) checkDevicePlugin(g platformGroup) (findings []finding.Finding) {
	if len(g.shown) == 0 {
		return nil
	}
	name := g.shown[0].Name
	turnOff, hasOwn := platformRules().OwnDevicePlugin[name]
	if !hasOwn {
		return nil
	}
	for _, allocator := range platformRules().Allocators {
		var shared []string
		for _, n := range g.nodes {
			if n.AdvertisesGPUs && allocator.runsOn(n, c.stack) {
				shared = append(shared, n.Name)
			}
		}
		if len(shared) == 0 {
			continue
		}
		const format = "%s would hand out the GPUs that the device plugin of %s advertises, so two pods can get the same one"
		f := finding.Errorf(BesideDevicePlugin, format, allocator.What, name).About(allocator.in(c.stack).Name, name)
		if slices.Contains(platformRules().Guessed, name) {
			f.Severity = finding.Warning
		}
		findings = append(findings, f.OnNodes(shared).WithFix(finding.Advise("%s; or use a recipe without %s", turnOff, allocator.Chart)))
	}
	return findings
}
