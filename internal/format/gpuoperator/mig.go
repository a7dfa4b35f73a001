package gpuoperator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/values"
)

// MIGStrategyPath says under which names the device plugin offers MIG devices.
var MIGStrategyPath = values.Path{"mig", "strategy"}

// The strategies.
const (
	// StrategyNone offers no MIG device.
	StrategyNone = "none"
	// StrategySingle offers them as nvidia.com/gpu, and needs all those of a node to be alike.
	StrategySingle = "single"
	// StrategyMixed offers each size under a name of its own, like nvidia.com/mig-1g.10gb.
	StrategyMixed = "mixed"
)

// MIGStrategy returns the one in force.
func (o Operator) MIGStrategy() string {
	return cmp.Or(values.At[string](o.Values, MIGStrategyPath...), StrategySingle)
}

// StrategyAllows reports whether the strategy in force does what the needed one does. Each does what those before it do.
func StrategyAllows(inForce, needed string) bool {
	order := []string{StrategyNone, StrategySingle, StrategyMixed}
	return slices.Index(order, inForce) >= slices.Index(order, needed)
}

// MIGProfilesKey is where the MIG manager's ConfigMap has the profiles.
const MIGProfilesKey = "config.yaml"

// MIGConfigMap returns the name of the user's ConfigMap of profiles, or "" where the MIG manager has NVIDIA's.
func (o Operator) MIGConfigMap() string {
	name := values.At[string](o.Values, MIGConfigPath.Child("name")...)
	if name == "default-mig-parted-config" {
		return ""
	}
	return name
}

// MIGProfiles are what aicr reads of the profiles in a ConfigMap, by name: api/spec/v1 in NVIDIA/mig-parted.
type MIGProfiles map[string][]migLayout

// migLayout is how a profile divides some of a node's GPUs.
type migLayout struct {
	// Filter names the models that it is for. Devices is "all", or a list of indexes.
	Filter  any            `json:"device-filter"`
	Devices any            `json:"devices"`
	Enabled bool           `json:"mig-enabled"`
	Sizes   map[string]int `json:"mig-devices"`
}

// ParseMIGProfiles is strict, as the MIG manager is.
func ParseMIGProfiles(text string) (MIGProfiles, error) {
	var file struct {
		Version  string      `json:"version"`
		Profiles MIGProfiles `json:"mig-configs"`
	}
	if err := yaml.UnmarshalStrict([]byte(text), &file); err != nil {
		return nil, withoutLibrarysPrefix(err)
	}
	if file.Version != "v1" || len(file.Profiles) == 0 {
		return nil, errors.New("it needs version: v1, and profiles under mig-configs")
	}
	return file.Profiles, nil
}

// ChartsMIGProfiles returns the profiles in the values. It is nil where there are none, or none that parse.
func (o Operator) ChartsMIGProfiles() MIGProfiles {
	text, _ := o.ChartsConfigs(MIGConfigPath)[MIGProfilesKey].(string)
	profiles, _ := ParseMIGProfiles(text) // the check of sharing reports that
	return profiles
}

// MIGLayout returns a text that changes when a profile comes to mean something else, as far as the values tell.
func (o Operator) MIGLayout(profile string) string {
	if layouts, found := o.ChartsMIGProfiles()[profile]; found {
		return string(values.JSON(layouts))
	}
	return o.MIGConfigMap()
}

// nvidiasProfile matches the names that NVIDIA gives to profiles with MIG devices of one size. The variants, like .me, add engines.
var nvidiasProfile = regexp.MustCompile(`^all-(\d+g\.\d+gb)(\.me|\.me\.all|-me|\.gfx)?$`)

// NVIDIAsProfile reports whether NVIDIA may have a profile of that name, and the size of its devices if they have one.
func NVIDIAsProfile(name string) (size string, mayExist bool) {
	if match := nvidiasProfile.FindStringSubmatch(name); match != nil {
		return match[1], true
	}
	return "", slices.Contains([]string{NoMIG, "all-enabled", "all-balanced"}, name)
}

// Needs returns the least strategy under which the device plugin offers a profile's devices.
// It goes by the name for a profile that p lacks, and p may be nil.
func (p MIGProfiles) Needs(name string) string {
	layouts, found := p[name]
	if size, _ := NVIDIAsProfile(name); !found && size != "" {
		return StrategySingle
	}
	switch {
	case !found && name != NoMIG:
		return StrategyMixed
	case !slices.ContainsFunc(layouts, func(l migLayout) bool { return l.Enabled }):
		return StrategyNone
	}
	layoutsByModel := map[string]sets.Set[string]{}
	for _, l := range layouts {
		if l.Enabled && len(l.Sizes) != 1 {
			return StrategyMixed
		}
		model := fmt.Sprint(l.Filter)
		sizes := strings.Join(slices.Sorted(maps.Keys(l.Sizes)), " ")
		layoutsByModel[model] = layoutsByModel[model].Union(sets.New(sizes))
		if layoutsByModel[model].Len() > 1 {
			return StrategyMixed
		}
	}
	return StrategySingle
}
