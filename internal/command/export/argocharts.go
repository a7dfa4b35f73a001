package export

import (
	"maps"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/recipes"
)

// argoChart is what one chart needs under Argo CD. recipes/argocd/charts.yaml describes the fields.
type argoChart struct {
	ClientSideApply bool `json:"clientSideApply"`
	Parameters      []struct {
		condition
		Set map[string]bool `json:"set"`
	} `json:"parameters"`
	Generated   []ignoredField `json:"generated"`
	Uncompared  []ignoredField `json:"uncompared"`
	YieldsTo    string         `json:"yieldsTo"`
	DeleteHooks []deleteHook   `json:"deleteHooks"`
}

type ignoredField struct {
	condition
	argo.IgnoredField
}

type deleteHook struct {
	condition
	Does      string `json:"does"`
	StopsGPUs bool   `json:"stopsGPUs"`
}

// condition says for which versions and values an entry holds.
type condition struct {
	Versions *semver.Constraints `json:"versions"`
	When     map[string]bool     `json:"when"`
	Unless   []values.Path       `json:"unless"`
}

// argoNeeds are the entries of an argoChart that hold for one release.
type argoNeeds struct {
	clientSideApply bool
	parameters      []argo.Parameter
	generated       []argo.IgnoredField
	uncompared      []argo.IgnoredField
	deleteHooks     []deleteHook
	// yields says that another release of the stack writes the uncompared fields.
	yields bool
}

// argoCharts returns the built-in table, by the chart's name.
var argoCharts = yamlfile.Embedded[map[string]argoChart](recipes.Files, "argocd/charts.yaml")

func (c argoChart) needs(version string, given values.Map) (needs argoNeeds) {
	needs.clientSideApply = c.ClientSideApply
	tree := values.DeepCopy(given)
	isGiven := func(path string) bool {
		_, present := values.Get(given, values.MustPath(path))
		return present
	}
	for _, entry := range c.Parameters {
		paths := slices.Sorted(maps.Keys(entry.Set))
		if !entry.holds(version, given) || slices.ContainsFunc(paths, isGiven) {
			continue
		}
		for _, path := range paths {
			needs.parameters = append(needs.parameters, argo.Parameter{Name: path, Value: strconv.FormatBool(entry.Set[path])})
			values.Set(tree, values.MustPath(path), entry.Set[path])
		}
	}
	needs.generated = fieldsThatHold(c.Generated, version, tree)
	needs.uncompared = fieldsThatHold(c.Uncompared, version, tree)
	for _, hook := range c.DeleteHooks {
		if hook.holds(version, tree) {
			needs.deleteHooks = append(needs.deleteHooks, hook)
		}
	}
	return needs
}

func fieldsThatHold(entries []ignoredField, version string, tree values.Map) (fields []argo.IgnoredField) {
	for _, entry := range entries {
		if entry.holds(version, tree) {
			fields = append(fields, entry.IgnoredField)
		}
	}
	return fields
}

func (c condition) holds(version string, tree values.Map) bool {
	if c.Versions != nil {
		v, err := semver.NewVersion(version)
		if err != nil || !c.Versions.Check(semver.New(v.Major(), v.Minor(), v.Patch(), "", "")) { // a release candidate counts as its release
			return false
		}
	}
	for path, byDefault := range c.When {
		if !values.Flag(tree, values.MustPath(path), byDefault) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Unless, func(path values.Path) bool {
		value, _ := values.Get(tree, path)
		return value != nil && value != ""
	})
}
