package bundler_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/scheduling"
)

// plainRecipe has one chart, whose registry entry names no scheduling path.
func plainRecipe() *recipe.Recipe {
	return &recipe.Recipe{Name: "plain", Components: []recipe.Component{{
		Name: "app", Namespace: "app", Values: map[string]any{"replicas": int64(1)},
		Chart: recipe.Chart{Repository: "https://charts.example.com", Name: "app", Version: "1.0.0"},
	}}}
}

func TestOptionsThatWouldDoNothingAreRefused(t *testing.T) {
	t.Parallel()
	system := []scheduling.Class{scheduling.System}
	tolerations := []scheduling.Toleration{{Key: "a", Operator: "Exists", Effect: "NoSchedule"}}
	for _, c := range []struct {
		options bundler.Options
		want    string
	}{
		{bundler.Options{Values: []bundler.Values{{Component: "ap"}}}, `--values: unknown component "ap"`},
		{bundler.Options{Set: []string{"ap:a=1"}}, `did you mean "app"`},
		{bundler.Options{Set: []string{"app:Widget/a.b=1"}}, "no chart reads it"},
		{bundler.Options{Set: []string{"app:big=" + strings.Repeat("x", 1<<20)}}, "a cluster stores"},
		{bundler.Options{Nodes: 3}, "--nodes 3 has no effect"},
		{bundler.Options{WorkloadSelector: scheduling.Selector{"a": "b"}}, "--workload-selector has nowhere to go"},
		{bundler.Options{System: scheduling.Placement{Tolerations: tolerations}}, "--system-node-toleration a:NoSchedule has nowhere to go"},
		{bundler.Options{System: scheduling.Placement{NodeSelector: scheduling.Selector{"a": "b"}}}, "--system-node-selector a=b has nowhere"},
		{bundler.Options{DynamicTolerations: system}, "--dynamic-tolerations opens nothing"},
		{bundler.Options{DynamicSelectors: system}, "--dynamic-selectors opens nothing"},
		{bundler.Options{Dynamic: []string{"replicas"}}, "write it as COMPONENT:PATH"},
		{bundler.Options{Dynamic: []string{"app:a..b"}}, "empty key"},
		{bundler.Options{Dynamic: []string{"app:Widget/a.b"}}, "unknown manifest"},
		{bundler.Options{Dynamic: []string{"app:replicas.min"}}, "replicas is not a map"},
	} {
		_, err := bundler.Build(plainRecipe(), c.options)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestOpeningUnregisteredTolerationsWarns(t *testing.T) {
	t.Parallel()
	built, err := bundler.Build(plainRecipe(), bundler.Options{Dynamic: []string{"app:extraTolerations"}})
	require.NoError(t, err)
	require.Len(t, built.Warnings, 1)
	assert.Contains(t, built.Warnings[0], "only --set-json fills it")
}
