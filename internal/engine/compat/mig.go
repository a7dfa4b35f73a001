package compat

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func (c *sharingCheck) readMIGProfiles() {
	name := c.Operator.MIGConfigMap()
	if name == "" || !c.Operator.Enables("migManager") {
		return
	}
	data, known := c.dataOf(name, gpuoperator.MIGConfigPath)
	text, hasKey := data[gpuoperator.MIGProfilesKey].(string)
	var err error
	switch {
	case !known, flux.IsSecretMarker(text):
	case !hasKey:
		fix := finding.Advise("put them there, as a block of text")
		c.add(unworkable(fix, "the MIG manager's ConfigMap %s has no profiles under the key %s", name, gpuoperator.MIGProfilesKey))
	default:
		c.profiles, err = gpuoperator.ParseMIGProfiles(text)
	}
	if err != nil {
		fix := finding.Advise("give it version: v1, and under mig-configs a list for each profile")
		c.add(unworkable(fix, "the MIG manager cannot read the profiles in the ConfigMap %s: %s", name, err))
	}
	for _, rule := range c.Rules { // a pool may have no node yet
		if profile := rule.Sharing.MIG; profile != "" && c.lacksProfile(profile) {
			c.add(c.noSuchProfile(profile))
		}
	}
}

// lacksProfile reports whether a profile is known not to exist, on any GPU.
func (c *sharingCheck) lacksProfile(name string) bool {
	if c.Operator.MIGConfigMap() != "" {
		_, found := c.profiles[name]
		return c.profiles != nil && !found
	}
	_, mayExist := gpuoperator.NVIDIAsProfile(name)
	return !mayExist
}

func (c *sharingCheck) noSuchProfile(name string) finding.Finding {
	if c.profiles == nil {
		return unworkable(finding.Advise("name one like all-1g.10gb, or put yours in %s", gpuoperator.MIGConfigPath),
			"NVIDIA has no MIG profile %s, and the MIG manager has been given no others", name)
	}
	return unworkable(finding.Advise("add it, or name one of: %s", listOf(c.profiles)),
		"the ConfigMap %s has no MIG profile %s", c.Operator.MIGConfigMap(), name)
}

func (c *sharingCheck) checkMIGLabel(n node.Node, sharing node.Sharing) {
	profile := sharing.MIG
	needed := c.profiles.Needs(profile)
	isGuessed := c.Operator.MIGConfigMap() != "" && c.profiles == nil
	switch {
	case !sharing.GetsMIGManager && profile != gpuoperator.NoMIG:
		c.add(finding.Warningf(UnworkableSharing, "the MIG profile %s is not applied, as the MIG manager is off on these nodes", profile), n.Name)
	case !sharing.GetsMIGManager:
	case c.lacksProfile(profile):
		c.add(c.noSuchProfile(profile), n.Name)
	case needed == gpuoperator.StrategyNone, isGuessed:
	case sharing.GetsPlugin && !gpuoperator.StrategyAllows(c.Operator.MIGStrategy(), needed):
		fix := finding.Advise("set %s to %s; aicr install --share does that for its pools", gpuoperator.MIGStrategyPath, needed)
		const format = "the MIG profile %s needs the strategy %s, and under %s the device plugin offers none of its devices"
		c.add(unworkable(fix, format, profile, needed, c.Operator.MIGStrategy()), n.Name)
	default:
		c.checkMIGOnGPU(n, profile)
	}
}

// checkMIGOnGPU leaves the sizes in the user's own profiles alone, as each of those may be for several models.
func (c *sharingCheck) checkMIGOnGPU(n node.Node, profile string) {
	model, guessedFrom := n.MIGModel()
	size, _ := gpuoperator.NVIDIAsProfile(profile)
	var f finding.Finding
	switch {
	case model.Name == "":
		f = notChecked("whether the GPUs have the MIG profile %s was not checked, as aicr does not know their MIG sizes", profile)
	case len(model.Sizes) == 0:
		f = unworkable(finding.Advise("share them by time-slicing, or take these nodes out of the pool"),
			"the MIG profile %s is for nodes whose GPUs have no MIG", profile)
	case c.profiles == nil && c.Operator.Version != "" && !c.Operator.AtLeast(model.Since):
		f = unworkable(finding.Advise("use a bundle with %s or later, or write the profile in %s", model.Since, gpuoperator.MIGConfigPath),
			"the GPU Operator %s has no MIG profiles for the %s", c.Operator.Version, model.Name)
	case size != "" && c.profiles == nil && !slices.Contains(model.Sizes, size):
		f = unworkable(finding.Advise("name one of: all-%s, all-balanced", strings.Join(model.Sizes, ", all-")),
			"the %s has no MIG profile %s", model.Name, profile)
	default:
		return
	}
	c.add(onAGuess(f, guessedFrom), n.Name)
}
