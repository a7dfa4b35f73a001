package compat

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func (c *sharingCheck) readPluginConfigs() {
	name := c.Operator.PluginConfigMap()
	if name == "" || !c.Operator.Enables("devicePlugin") {
		return
	}
	var known bool
	c.configs, known = c.dataOf(name, gpuoperator.PluginConfigPath)
	if key := c.Operator.PluginConfigOf(nil); known && key != "" && c.configs[key] == nil && !flux.IsSecretMarker(key) {
		const format = "%s.default is %s, which the device plugin's ConfigMap lacks, so it does not start on a node that has no label for another"
		c.add(unworkable(c.nameAKey(), format, gpuoperator.PluginConfigPath, key))
	}
}

func (c *sharingCheck) nameAKey() finding.Fix {
	return finding.Advise("add that key, or name one of: %s", listOf(c.configs))
}

func (c *sharingCheck) checkPluginLabel(n node.Node, sharing node.Sharing) {
	label := gpuoperator.PluginConfigLabel + "=" + sharing.PluginConfig
	rules := gpuoperator.SharingRulesFor(n.Labels, c.Rules)
	isSites := len(rules) > 0 && rules[0].Sharing.TimeSlicing > 0
	switch {
	case isSites && !sharing.GetsPlugin:
		const format = "%s has no effect, as a deploy label keeps the device plugin off these nodes"
		c.add(finding.Warningf(UnworkableSharing, format, rules[0]), n.Name)
	case isSites && sharing.NamesDevicesBySize(c.Operator):
		const format = "%s does not reach the MIG devices of these nodes, which under the strategy mixed are not offered as %s"
		c.add(finding.Warningf(UnworkableSharing, format, rules[0], gpuoperator.GPUResource), n.Name)
	case !sharing.GetsPlugin: // the label may be for another plugin
	case c.Operator.PluginConfigMap() == "":
		f := finding.Warningf(UnworkableSharing, "the label %s has no effect, as %s names no ConfigMap", label, gpuoperator.PluginConfigPath)
		c.add(f.WithFix(finding.Advise("name the ConfigMap that has that key, or remove the label")), n.Name)
	case c.configs != nil && c.configs[sharing.PluginConfig] == nil:
		const format = "the label %s names a key that the device plugin's ConfigMap lacks, so it does not start on these nodes"
		c.add(unworkable(c.nameAKey(), format, label), n.Name)
	default:
		c.inUse[sharing.PluginConfig] = true
	}
}

// checkPluginConfigs only warns of a configuration that no node gets.
func (c *sharingCheck) checkPluginConfigs() {
	for _, key := range slices.Sorted(maps.Keys(c.configs)) {
		for _, f := range faultsOfPluginConfig(key, c.configs[key]) {
			if len(c.Nodes) > 0 && !c.inUse[key] {
				f.Severity = finding.Warning
			}
			c.add(f.About("", key))
		}
	}
}

func faultsOfPluginConfig(key string, config any) (faults []finding.Finding) {
	text, isText := config.(string)
	switch {
	case config == nil, flux.IsSecretMarker(text):
		return nil
	case !isText:
		return []finding.Finding{unworkable(finding.Advise("write it as a block of text, after |-"),
			"the device plugin's configuration %s is not text, which a ConfigMap's values have to be", key)}
	}
	var tree values.Map
	_ = yaml.Unmarshal([]byte(text), &tree) // ParsePluginConfig reports it
	for _, field := range strayFields(nil, tree) {
		const format = "the device plugin ignores %s in its configuration %s, as %s"
		if parent, found := parentOf(field[len(field)-1]); found {
			faults = append(faults, unworkable(finding.Advise("move it %s", parent), format, field, key, "it is at the wrong level"))
		} else { // a later plugin may have it
			faults = append(faults, finding.Warningf(UnworkableSharing, format, field, key, "it has no such field, as far as aicr knows"))
		}
	}
	if _, err := gpuoperator.ParsePluginConfig(text); err != nil {
		fix := finding.Advise("correct it; for time-slicing alone, aicr install --share writes one")
		faults = append(faults, unworkable(fix, "the device plugin does not start with its configuration %s: %s", key, err))
	}
	return faults
}

// strayFields returns the paths of the fields below at that the device plugin does not read. Like that, it ignores case,
// but below a way of sharing.
func strayFields(at values.Path, tree any) (stray []values.Path) {
	known, isChecked := node.SharingTable().PluginFields[strings.Join(at, ".")]
	if items, isList := tree.([]any); isList {
		for _, item := range items {
			stray = append(stray, strayFields(at, item)...)
		}
	}
	fields, _ := tree.(values.Map)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		isField := func(field string) bool {
			return field == name || strings.EqualFold(field, name) && (len(at) < 2 || at[0] != "sharing")
		}
		if i := slices.IndexFunc(known, isField); i >= 0 {
			stray = append(stray, strayFields(at.Child(known[i]), fields[name])...)
		} else if isChecked {
			stray = append(stray, at.Child(name))
		}
	}
	return stray
}

// parentOf says where a field belongs, like "under sharing".
func parentOf(field string) (where string, found bool) {
	var places []string
	for _, parent := range slices.Sorted(maps.Keys(node.SharingTable().PluginFields)) {
		switch {
		case !slices.Contains(node.SharingTable().PluginFields[parent], field):
		case parent != "":
			places = append(places, "under "+parent)
		case field != "resources": // the plugin does not act on the one at the top
			places = append(places, "to the top")
		}
	}
	return strings.Join(places, " or "), len(places) > 0
}
