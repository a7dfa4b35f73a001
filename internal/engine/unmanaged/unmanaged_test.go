package unmanaged_test

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

const (
	gpu          = "{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}"
	controlPlane = "{key: node-role.kubernetes.io/control-plane, operator: Equal, effect: NoSchedule}"
	team         = "{key: team, operator: Exists, effect: NoSchedule}"
)

// running has the bundle's operator with the fields of release laid over it, and a HelmRelease with spec unless that is "".
func running(t *testing.T, release, spec string) *unmanaged.Inventory {
	base := enginetest.Object(t, `{name: gpu-operator, namespace: gpu-operator,
		chart: {metadata: {name: gpu-operator, version: v26.7.0}, values: {mig: {strategy: single}}}}`)
	merged := values.Merge(base, enginetest.Object(t, "{"+release+"}"))
	state := &unmanaged.Inventory{Releases: []helm.Release{enginetest.As[helm.Release](t, merged)}}
	if spec != "" {
		manager := enginetest.Object(t, "{metadata: {name: gpu-operator, namespace: gpu-operator}, spec: {"+spec+"}}")
		state.Managers = append(state.Managers, enginetest.As[helmv2.HelmRelease](t, manager))
	}
	state.ConfigMaps = map[object.Ref]object.Object{
		object.ConfigMap.In("gpu-operator", "own"): enginetest.Object(t, `data: {values.yaml: "a: 1", b: "2"}`),
	}
	return state
}

func TestImport(t *testing.T) {
	t.Parallel()
	const secret = "{kind: Secret, name: own}"
	for name, c := range map[string]struct {
		bundle                     bundler.Options
		release, spec              string
		site, closed, secrets, gap string
	}{
		"no values":                 {},
		"an open value":             {bundle: fixture.Open("gpu-operator:a"), release: "config: {a: {b: 1}}", site: "--set gpu-operator:a.b"},
		"a closed value":            {release: "config: {a: {b: 1}}", site: "--set gpu-operator:a.b", closed: "a.b"},
		"a baked value":             {bundle: bundler.Options{Set: []string{"gpu-operator:a=1"}}, release: "config: {a: 1}"},
		"the chart's default":       {release: "config: {mig: {strategy: single}}"},
		"a value that it lacks":     {bundle: bundler.Options{Set: []string{"gpu-operator:a=1"}}, gap: "the bundle sets a"},
		"a password":                {release: "config: {a: {password: hunter2}}", closed: "a.password", secrets: "a.password"},
		"a value that is refused":   {release: "config: {daemonsets: {nodeSelector: {a: b}}}", gap: "the chart ignores this value"},
		"another version":           {release: "chart: {metadata: {version: v26.3.3}}", gap: "runs chart version v26.3.3"},
		"another name":              {release: "name: old", site: "releaseNames gpu-operator=old"},
		"another namespace":         {release: "namespace: old", gap: "namespace: old in the recipe"},
		"a failed upgrade":          {release: "info: {status: failed}", gap: "latest revision is failed"},
		"postRenderers":             {spec: "postRenderers: [{}]", gap: "has postRenderers"},
		"another cluster's":         {spec: "postRenderers: [{}], kubeConfig: {}"},
		"a HelmRelease that's gone": {release: `manifest: "helm.toolkit.fluxcd.io/name: old"`, gap: "its HelmRelease is gone"},
		"a default that is pinned": {
			bundle: fixture.Open("gpu-operator:mig"), release: "config: {mig: {strategy: single}}", site: "--set gpu-operator:mig.strategy",
		},
		"a default that the bundle changes": {
			bundle: bundler.Options{Set: []string{"gpu-operator:mig.strategy=mixed"}},
			site:   "--set gpu-operator:mig.strategy", closed: "mig.strategy",
		},
		"a selector": {
			release: "config: {operator: {nodeSelector: {a: b}}}",
			site:    "--set gpu-operator:operator.nodeSelector.a", closed: "operator.nodeSelector",
		},
		"from a Secret": {
			release: "config: {a: 1, b: 2, c: 3, d: 4}",
			spec: "values: {c: 3}, valuesFrom: [{kind: ConfigMap, name: own}, {kind: ConfigMap, name: own, valuesKey: b, targetPath: b}, " +
				secret + "]",
			site: "--set gpu-operator:a, --set gpu-operator:b, --set gpu-operator:c", closed: "a b c d", secrets: "d",
		},
		"a Secret over a ConfigMap": {
			release: "config: {a: 5}", spec: "valuesFrom: [{kind: ConfigMap, name: own}, " + secret + "]", closed: "a", secrets: "a",
		},
		"tolerations from a Secret": {
			bundle: fixture.Open(), release: "config: {daemonsets: {tolerations: [" + team + "]}}", spec: "valuesFrom: [" + secret + "]",
			gap: "daemonsets.tolerations comes from a Secret",
		},
		"a toleration that a flag gives": {
			bundle: fixture.Open(), site: "--toleration team:NoSchedule",
			release: "config: {daemonsets: {tolerations: [" + gpu + "," + team + "]}, " +
				"node-feature-discovery: {worker: {tolerations: [" + controlPlane + "," + gpu + "," + team + "]}}}",
		},
		"a list of its own": {
			release: "config: {daemonsets: {tolerations: [" + team + "]}}", closed: "daemonsets.tolerations",
			site: "tolerationLists gpu-operator:daemonsets.tolerations team:NoSchedule",
		},
		"an empty list": {
			release: "config: {operator: {tolerations: []}}", closed: "operator.tolerations",
			site: "tolerationLists gpu-operator:operator.tolerations",
		},
		"a wildcard": {
			bundle: fixture.Open(), release: "config: {daemonsets: {tolerations: [{operator: Exists}]}}", gap: "*:* passes the gate",
		},
	} {
		t.Run(name, func(t *testing.T) {
			imported, err := running(t, c.release, c.spec).Import(fixture.Bundle(t, "", c.bundle))
			require.NoError(t, err)
			paths := func(names []string) string { return strings.ReplaceAll(strings.Join(names, " "), "gpu-operator:", "") }
			assert.Equal(t, c.site, strings.Join(siteedit.Strings(siteedit.Entries(imported.Site)), ", "))
			assert.Equal(t, c.closed, paths(imported.Closed))
			assert.Equal(t, c.secrets, paths(imported.Secrets))
			var gaps []string
			for _, f := range imported.Gaps {
				gaps = append(gaps, f.Message.String())
			}
			assert.Contains(t, cmp.Or(strings.Join(gaps, "\n"), "none at all"), cmp.Or(c.gap, "none at all"))
			assert.Equal(t, []string{"skyhook-operator"}, imported.Absent)
		})
	}
}

func TestAnyTolerationsComeBackExactly(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open())
	operator, err := b.Component("gpu-operator")
	require.NoError(t, err)
	pool := []string{gpu, controlPlane, team, "{key: a, value: b}", "{key: c, operator: Exists, effect: NoExecute, tolerationSeconds: 5}"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		state := running(t, "config: {}", "")
		for _, path := range operator.Scheduling.Tolerations {
			list := []any{}
			for range 1 + random.IntN(5) {
				list = append(list, values.Map(enginetest.Object(t, pool[random.IntN(len(pool))])))
			}
			values.Set(state.Releases[0].Values, path.Path, list)
		}
		imported, err := state.Import(b)
		require.NoError(t, err)
		parsed, err := site.Parse("site.yaml", imported.Site.Marshal())
		require.NoError(t, err)
		filled, err := site.Fill(b, parsed)
		require.NoError(t, err)
		for _, path := range operator.Scheduling.Tolerations {
			want, _ := path.List(state.Releases[0].Values)
			got, _ := path.List(filled.Components[1].Values)
			require.Equal(t, want, got, path.Path)
		}
	}
}
