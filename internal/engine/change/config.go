package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// podTable is recipes/nodes/pods.yaml, which explains each field.
var podTable = node.Table[struct {
	Switches []values.Path            `json:"switches"`
	Driver   []rule                   `json:"driver"`
	Defaults values.Map               `json:"defaults"`
	Operands map[string][]values.Path `json:"operands"`
	NoPod    []values.Path            `json:"noPod"`
}]("pods.yaml")

// rule says what a change of the values at and below its path does to a driver pod.
type rule struct {
	Path         values.Path   `json:"path"`
	Policy       Effect        `json:"policy"`
	NVIDIADriver Effect        `json:"nvidiaDriver"`
	Inherited    string        `json:"inherited"`
	Needs        []values.Path `json:"needs"`
}

// ruleFor returns the last rule that covers a value, or the zero rule.
func ruleFor(leaf values.Path) (found rule) {
	for _, r := range podTable().Driver {
		if r.Path.Covers(leaf) {
			found = r
		}
	}
	return found
}

// appliesIn reports whether tree sets one of the values that the rule needs.
func (r rule) appliesIn(tree values.Map) bool {
	return len(r.Needs) == 0 || slices.ContainsFunc(r.Needs, func(path values.Path) bool {
		value, _ := values.Get(tree, path)
		return !isEmpty(value)
	})
}

// config is all that goes into one driver's pods.
type config struct {
	// settings are by their paths in the chart's values.
	settings map[string]setting
	// keys are those of settings, sorted.
	keys        []string
	tolerations []scheduling.Toleration
	policy      gpuoperator.UpgradePolicy
}

// upgradesNow reports whether the operator replaces outdated pods without anyone's help.
func (c config) upgradesNow() bool { return c.policy.Automatic && !c.policy.IsPaused() }

type setting struct {
	value string
	// effect is that of a change: Evict for what is in the operator's config digest, and otherwise Restart.
	effect Effect
}

type configKey struct {
	stack  *desired.Stack
	driver string
}

func (c *comparison) configOf(st *desired.Stack, driver gpuoperator.Driver) config {
	key := configKey{st, driver.Name}
	if _, found := c.configs[key]; !found {
		c.configs[key] = newConfig(*st.Operator, driver)
	}
	return c.configs[key]
}

func newConfig(operator gpuoperator.Operator, driver gpuoperator.Driver) config {
	tree := driverValues(operator, driver)
	out := config{settings: map[string]setting{}, policy: operator.UpgradePolicy(driver)}
	for _, leaf := range values.Leaves(tree) {
		value, _ := values.Get(tree, leaf)
		r := ruleFor(leaf)
		effect := r.NVIDIADriver
		if driver.Name == "" {
			effect = r.Policy
		}
		if effect == None || isEmpty(value) || !r.appliesIn(tree) {
			continue
		}
		text, isText := value.(string)
		if !isText {
			text = string(values.JSON(value))
		}
		if list, isList := value.([]any); isList && leaf[len(leaf)-1] == "env" { // the digest sorts them, and the pod does not
			out.settings["the order of "+leaf.String()] = setting{value: text, effect: Restart}
			text = string(values.JSON(slices.SortedStableFunc(slices.Values(list), byName)))
		}
		out.settings[leaf.String()] = setting{value: text, effect: effect}
	}
	out.keys = slices.Sorted(maps.Keys(out.settings))
	for _, path := range []values.Path{gpuoperator.TolerationsPath, {"driver", "tolerations"}} {
		value, _ := values.Get(tree, path)
		list, _ := componentspec.ReadTolerations(value) // a list that cannot be read tolerates nothing
		out.tolerations = append(out.tolerations, list...)
	}
	if driver.Name != "" { // the operator adds it to an NVIDIADriver's list
		out.tolerations = append(out.tolerations, gpuoperator.OwnToleration)
	}
	return out
}

func byName(a, b any) int {
	first, _ := a.(values.Map)
	second, _ := b.(values.Map)
	return cmp.Compare(values.At[string](first, "name"), values.At[string](second, "name"))
}

// driverValues returns the values that reach a driver, with an NVIDIADriver's own spec laid over them at the chart's paths.
func driverValues(operator gpuoperator.Operator, driver gpuoperator.Driver) values.Map {
	version := values.Map{
		"driver":   values.Map{"version": compat.DefaultDriver(operator.Version)},
		"operator": values.Map{"version": operator.Version},
	}
	tree := values.Merge(podTable().Defaults, version, operator.Values)
	if len(values.At[[]any](tree, gpuoperator.TolerationsPath...)) == 0 { // the operator then keeps its own entry, which is the chart's
		values.Set(tree, gpuoperator.TolerationsPath, values.At[[]any](podTable().Defaults, gpuoperator.TolerationsPath...))
	}
	for _, leaf := range values.Leaves(tree) {
		inherited := ruleFor(leaf).Inherited
		fromChart := (driver.FromChart || driver.FromSite) && inherited != "never"
		if driver.Name != "" && !fromChart && inherited != "always" {
			values.Delete(tree, leaf)
		}
	}
	own := values.Map{"driver": values.DeepCopy(driver.Spec)}
	for _, sidecar := range []string{"gds", "gdrcopy"} {
		if spec, found := driver.Spec[sidecar]; found {
			own[sidecar] = spec
			values.Delete(own, values.Path{"driver", sidecar})
		}
	}
	return values.Merge(tree, own)
}

// isEmpty picks what the chart and the operator treat like a value that is not set.
func isEmpty(value any) bool {
	return slices.Contains([]string{`null`, `false`, `""`, `[]`, `{}`}, string(values.JSON(value)))
}

const versionKey = "driver.version"

// changeTo names the setting that does most to the pod. It shows no value but the version, as any other may be a secret.
func (c config) changeTo(next config) (o outcome) {
	for _, key := range slices.Concat([]string{versionKey}, next.keys, c.keys) {
		was, now := c.settings[key], next.settings[key]
		if was.value == now.value {
			continue
		}
		cause := key + " changes"
		if key == versionKey && was.value != "" && now.value != "" {
			cause += fmt.Sprintf(" from %s to %s", was.value, now.value)
		}
		o = stronger(o, outcome{effect: cmp.Or(now.effect, was.effect), cause: cause})
	}
	return o
}

var imageKeys = []string{"driver.repository", "driver.image", versionKey}

// namesImage reports whether a pod's image is the one that c asks for. The operator appends the node's system to a tag.
func (c config) namesImage(image string) bool {
	name := c.settings[imageKeys[0]].value + "/" + c.settings[imageKeys[1]].value
	version := c.settings[versionKey].value
	return image == name+"@"+version || strings.HasPrefix(image+"-", name+":"+version+"-")
}

// withImageOf returns c with other's image.
func (c config) withImageOf(other config) config {
	c.settings = maps.Clone(c.settings)
	for _, key := range imageKeys {
		c.settings[key] = other.settings[key]
	}
	return c
}
