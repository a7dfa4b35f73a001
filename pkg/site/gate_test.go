package site_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

func builtin(t *testing.T, name string) *recipe.Recipe {
	t.Helper()
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	r, err := registry.Alone(name)
	require.NoError(t, err)
	return r
}

func TestAWildcardOverrideCannotBeLost(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		component string
		path      values.Path
	}{
		{"kube-prometheus-stack", values.Path{"prometheus-node-exporter", "tolerations"}},
		{"nvsentinel", values.Path{"global", "tolerations"}},
		{"aws-ebs-csi-driver", values.Path{"node", "tolerateAllTaints"}},
	} {
		t.Run(tc.component, func(t *testing.T) {
			t.Parallel()
			open, err := bundler.Build(builtin(t, tc.component), bundler.Options{Dynamic: []string{tc.component + ":" + tc.path[0]}})
			require.NoError(t, err)
			for _, loss := range []struct {
				at    values.Path
				value any
			}{{tc.path, nil}, {tc.path[:1], nil}, {tc.path[:1], "off"}, {tc.path[:1], false}, {tc.path[:1], []any{}}, {tc.path[:1], values.Map{}}} {
				set := tc.component + ":" + loss.at.String() + "=" + string(values.JSON(loss.value))
				options := bundler.Options{SetJSON: []string{set}}
				_, err := bundler.Build(builtin(t, tc.component), options)
				assert.ErrorContains(t, err, "the gate", set)

				// A stored bundle may have been built without this check.
				earlier := builtin(t, tc.component)
				earlier.Components[0].Traits.WildcardOverrides = nil
				if built, err := bundler.Build(earlier, options); err == nil {
					_, err = site.Fill(built.Bundle, site.Site{})
					assert.ErrorContains(t, err, "the gate", set)
				}

				tree := values.Map{}
				values.Set(tree, loss.at, loss.value)
				_, err = site.Fill(open.Bundle, site.Site{Values: map[string]map[string]any{tc.component: tree}})
				assert.Error(t, err, set)
			}
		})
	}
}

func TestTheWayOutOfALostOverrideWorks(t *testing.T) {
	t.Parallel()
	options := bundler.Options{Values: []bundler.Values{{Component: "nvsentinel", Values: values.Map{"global": nil}}}}
	_, err := bundler.Build(builtin(t, "nvsentinel"), options)
	require.ErrorContains(t, err, "a value at global removes this list")
	_, assignment, _ := strings.Cut(err.Error(), "--set-json ")
	options.SetJSON = []string{strings.Trim(assignment, "'")}
	_, err = bundler.Build(builtin(t, "nvsentinel"), options)
	assert.NoError(t, err)
}

func TestAnOverrideMayBeEmptyOrSwitchedOff(t *testing.T) {
	t.Parallel()
	for _, sets := range [][]string{
		{"prometheus:prometheus-node-exporter.tolerations=[]"},
		{"prometheus:prometheus-node-exporter=null", "prometheus:nodeExporter.enabled=false"},
	} {
		built, err := bundler.Build(builtin(t, "kube-prometheus-stack"), bundler.Options{SetJSON: sets})
		require.NoError(t, err)
		_, err = site.Fill(built.Bundle, site.Site{})
		assert.NoError(t, err)
	}
}

func TestTheGateHoldsWhateverTheGoType(t *testing.T) {
	t.Parallel()
	type named map[string]any
	type text string
	wildcard := []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	cycle := values.Map{}
	cycle["again"] = cycle
	open := fixture.Bundle(t, "", bundler.Options{Dynamic: []string{"gpu-operator:extra"}})
	for _, c := range []struct {
		name  string
		value any
		want  string
	}{
		{"a named map", named{"tolerations": []any{named{"operator": "Exists"}}}, "passes the gate"},
		{"a typed slice", values.Map{"tolerations": wildcard}, "passes the gate"},
		{"a slice of maps", values.Map{"tolerations": []map[string]string{{"operator": "Exists"}}}, "passes the gate"},
		{"a struct", corev1.PodSpec{Tolerations: wildcard}, "passes the gate"},
		{"a pointer", []*corev1.PodSpec{{Tolerations: wildcard}}, "passes the gate"},
		{"named strings", []text{"tolerations: [{operator: Exists}]"}, "passes the gate"},
		{"a function", func() {}, "gpu-operator: it cannot be a Helm value"},
		{"not a number", math.NaN(), "NaN"},
		{"a map in itself", cycle, "cycle"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := values.Map{"extra": c.value}
			_, err := bundler.Build(builtin(t, "gpu-operator"), bundler.Options{Values: []bundler.Values{{Component: "gpu-operator", Values: tree}}})
			assert.ErrorContains(t, err, c.want)

			r := builtin(t, "gpu-operator")
			r.Components[0].Values = tree
			_, err = bundler.Build(r, bundler.Options{})
			assert.ErrorContains(t, err, c.want)

			_, err = site.Fill(open, site.Site{Values: map[string]map[string]any{"gpu-operator": tree}})
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestTypedValuesGiveTheSameBundle(t *testing.T) {
	t.Parallel()
	build := func(v any) string {
		layer := bundler.Values{Component: "gpu-operator", Values: values.Map{"a": v}}
		return fixture.Bundle(t, "", bundler.Options{Values: []bundler.Values{layer}}).Identity()
	}
	assert.Equal(t, build(values.Map{"n": []any{int64(1<<53 + 1)}}), build(map[string][]int{"n": {1<<53 + 1}}))
}

func TestBuiltInRecipesDrawNoWarning(t *testing.T) {
	t.Parallel()
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	for _, name := range recipe.Builtin() {
		r, err := registry.Load(name)
		require.NoError(t, err)
		built, err := bundler.Build(r, bundler.Options{})
		require.NoError(t, err)
		assert.Empty(t, built.Warnings, name)
	}
}
