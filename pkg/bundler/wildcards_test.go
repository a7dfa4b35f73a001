package bundler_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/scheduling"
)

// wildcardRecipe has a list that is exempt from the gate, and a list with a switch beside it.
func wildcardRecipe(t *testing.T, text string) *recipe.Recipe {
	t.Helper()
	var given values.Map
	require.NoError(t, yamlfile.Reader{}.Decode([]byte(text), &given))
	r := plainRecipe()
	c := &r.Components[0]
	c.Values = values.Merge(values.Map{"node": values.Map{"all": false}}, given)
	c.Traits.Tolerations = []componentspec.TolerationPath{
		{Path: values.MustPath("hardener.tolerations"), Class: scheduling.System, GateExempt: "it lifts the gate"},
		{Path: values.MustPath("node.taints"), Class: scheduling.Accelerated},
	}
	c.Traits.Refused = []componentspec.Refusal{
		{Path: values.MustPath("node.all"), Unless: false, Reason: "it passes the gate"},
	}
	return r
}

func TestReplaceWildcards(t *testing.T) {
	t.Parallel()
	const (
		wildcard = "{operator: Exists}"
		gpu      = "{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}"
		others   = "{key: a, value: b}, {operator: Exists, effect: NoExecute, tolerationSeconds: 300}"
		exempt   = "hardener: {tolerations: [" + wildcard + "]}"
	)
	for _, c := range []struct{ name, given, want, at string }{
		{name: "an unregistered list", given: "tolerations: [" + wildcard + "]", want: "tolerations: [" + gpu + "]"},
		{name: "one effect", given: "tolerations: [{operator: Exists, effect: NoSchedule}]", want: "tolerations: [" + gpu + "]"},
		{name: "others stay", given: "tolerations: [" + wildcard + ", " + others + "]", want: "tolerations: [" + others + ", " + gpu + "]"},
		{name: "no entry twice", given: "tolerations: [" + gpu + ", " + wildcard + "]", want: "tolerations: [" + gpu + "]"},
		{name: "an exempt list stays", given: exempt + "\ntolerations: [" + wildcard + "]", want: exempt + "\ntolerations: [" + gpu + "]"},
		{name: "a registered list", given: "node: {taints: [" + wildcard + "]}", want: "node: {taints: [" + gpu + "]}", at: "node.taints"},
		{name: "a switch", given: "node: {all: true}", want: "node: {all: false}", at: "node.all (now false)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			built, err := bundler.Build(wildcardRecipe(t, c.given), bundler.Options{ReplaceWildcards: true})
			require.NoError(t, err)
			byHand, err := bundler.Build(wildcardRecipe(t, c.want), bundler.Options{})
			require.NoError(t, err)
			assert.Equal(t, byHand.Bundle.Identity(), built.Bundle.Identity())
			assert.Equal(t, []string{"replaced the wildcards with nvidia.com/gpu:NoSchedule at app:" + cmp.Or(c.at, "tolerations")}, built.Notes)
		})
	}
}

func TestWhatReplaceWildcardsRefuses(t *testing.T) {
	t.Parallel()
	const wildcard = "tolerations: [{operator: Exists}]"
	for _, c := range []struct{ name, given, set, gate, want string }{
		{name: "no wildcard", given: "tolerations: [{key: a, operator: Exists}]", want: "--replace-wildcards has no effect"},
		{name: "only an exempt list", given: "hardener: {" + wildcard + "}", want: "--replace-wildcards has no effect"},
		{name: "a flag's wildcard", given: wildcard, set: "app:b.tolerations[0].operator=Exists", want: "app:b.tolerations: "},
		{name: "a flag's switch", given: wildcard, set: "app:node.all=true", want: "app:node.all: it passes the gate"},
		{name: "a gate's key", given: "tolerations: [{operator: Exists}, {key: a, operator: Exists}]", gate: "a=b:NoSchedule", want: "a=b"},
		{name: "a faulty entry", given: "tolerations: [{operator: Exists}, {kye: a}]", want: `unknown field "kye"`},
		{name: "the GPU taint is a gate", given: wildcard, gate: "nvidia.com/gpu=present:NoSchedule", want: "which is a gate here"},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := bundler.Options{ReplaceWildcards: true}
			if c.set != "" {
				options.Set = []string{c.set}
			}
			if c.gate != "" {
				gate, err := scheduling.ParseTaint(c.gate)
				require.NoError(t, err)
				options.WorkloadGate = &gate
			}
			_, err := bundler.Build(wildcardRecipe(t, c.given), options)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestOnlyARefusalOfNVIDIAsValuesOffersTheFlag(t *testing.T) {
	t.Parallel()
	r := wildcardRecipe(t, "tolerations: [{operator: Exists}]")
	_, err := bundler.Build(r, bundler.Options{})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "--replace-wildcards")

	r.Components[0].Traits.FromNVIDIA = true
	_, err = bundler.Build(r, bundler.Options{})
	assert.ErrorContains(t, err, "or add --replace-wildcards")

	_, err = bundler.Build(r, bundler.Options{SetJSON: []string{`app:tolerations=[{"operator":"Exists"}]`}})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "--replace-wildcards")
}
