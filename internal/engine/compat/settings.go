package compat

import (
	"fmt"
	"maps"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// settings are the operator's values as they hold for the whole stack, or for one driver.
type settings struct {
	// driver is nil for the whole stack.
	driver *gpuoperator.Driver
	// own is what an NVIDIADriver sets by itself, under the chart's paths. It goes before inherited.
	own, inherited values.Map
	// manifests are the stack's, each under its kind.
	manifests values.Map
}

// specPaths has the fields of an NVIDIADriver's spec that the chart's values call otherwise, by their path in those.
var specPaths = map[string]values.Path{
	"driver.repoConfig.configMapName":      {"repoConfig", "name"},
	"driver.licensingConfig.configMapName": {"licensingConfig", "name"},
	"driver.virtualTopology.config":        {"virtualTopologyConfig", "name"},
}

// settingsOf returns the whole stack's settings, and then each driver's.
func settingsOf(stack *desired.Stack) []settings {
	whole := settings{inherited: stack.Operator.Values, manifests: values.Map{}}
	for _, c := range stack.Components {
		for _, o := range c.Filled.Manifests {
			whole.manifests[o.Kind()] = values.Map(o)
		}
	}
	handedOn := values.Map{}
	maps.Copy(handedOn, whole.inherited)
	driverSection := maps.Clone(values.At[values.Map](handedOn, "driver"))
	delete(driverSection, "priorityClassName") // only an NVIDIADriver has it, and the chart sets it for none
	handedOn["driver"] = driverSection

	all := []settings{whole}
	for _, d := range stack.Drivers() {
		s := settings{driver: &d, own: asChartValues(d.Spec), inherited: handedOn, manifests: whole.manifests}
		if !d.FromChart && !d.FromSite {
			s.inherited = values.Map{"hostPaths": handedOn["hostPaths"]}
		}
		all = append(all, s)
	}
	return all
}

func asChartValues(spec values.Map) values.Map {
	tree := values.Map{"driver": values.DeepCopy(spec), "gds": spec["gds"], "gdrcopy": spec["gdrcopy"]}
	for chartPath, specPath := range specPaths {
		if value, set := values.Get(spec, specPath); set {
			values.Set(tree, values.MustPath(chartPath), value)
		}
	}
	return tree
}

// inSpec returns the field of an NVIDIADriver that stands for one of the chart's values.
func inSpec(path values.Path) string {
	if specPath, differs := specPaths[path.String()]; differs {
		path = specPath
	} else if path[0] == "driver" {
		path = path[1:]
	}
	return "spec." + path.String()
}

// get returns the value at path, or nil. isOwn says that the NVIDIADriver sets it by itself.
func (s settings) get(path values.Path) (value any, isOwn bool) {
	if last := len(path) - 1; last > 0 && path[last-1] == "env" {
		list, isOwn := s.get(path[:last])
		return variable(list, path[last]), isOwn
	}
	if value, _ = values.Get(s.own, path); value != nil {
		return value, true
	}
	if value, _ = values.Get(s.inherited, path); value == nil {
		value, _ = values.Get(s.manifests, path)
	}
	return value, false
}

func variable(list any, name string) (value any) {
	entries, _ := list.([]any)
	for _, entry := range entries {
		if fields, _ := entry.(values.Map); fields["name"] == name {
			value = fields["value"]
		}
	}
	return value
}

// text is the value at path as a pattern sees it.
func (s settings) text(path values.Path) string {
	value, _ := s.get(path)
	text := fmt.Sprint(value)
	if value == nil || text == "map[]" || text == "[]" {
		return ""
	}
	return text
}

// driverName is the NVIDIADriver's, and otherwise "".
func (s settings) driverName() string {
	if s.driver == nil {
		return ""
	}
	return s.driver.Name
}
