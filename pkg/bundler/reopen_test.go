package bundler_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

func some[T any](dice *rand.Rand, options ...T) (out []T) {
	for _, i := range dice.Perm(len(options))[:dice.IntN(min(len(options), 3)+1)] {
		out = append(out, options[i])
	}
	return out
}

// stored builds a bundle and reads it back, as its types are then those of the files.
func stored(t *testing.T, r *recipe.Recipe, opts bundler.Options) *bundle.Bundle {
	t.Helper()
	built, err := bundler.Build(r, opts)
	require.NoError(t, err)
	b, err := bundle.ReadArchive(bytes.NewReader(built.Bundle.Archive()))
	require.NoError(t, err)
	return b
}

func filledValues(t *testing.T, b *bundle.Bundle, s site.Site) string {
	t.Helper()
	filled, err := site.Fill(b, s)
	require.NoError(t, err)
	all := []any{filled.Gates}
	for _, c := range filled.Components {
		all = append(all, c.Values, c.Manifests)
	}
	return string(values.JSON(all))
}

func randomBaking(t *testing.T, dice *rand.Rand) (opts bundler.Options) {
	taints := []string{"a:NoSchedule", "a=1:NoSchedule", "b=:NoExecute", "nvidia.com/gpu:NoSchedule"}
	var err error
	opts.Accelerated.Tolerations, err = scheduling.ParseTolerations(some(dice, taints...)...)
	require.NoError(t, err)
	opts.System.Tolerations, err = scheduling.ParseTolerations(some(dice, taints...)...)
	require.NoError(t, err)
	opts.System.NodeSelector, err = scheduling.ParseSelector(some(dice, "pool=infra", "n=007")...)
	require.NoError(t, err)
	opts.SetJSON = some(dice, "gpu-operator:x.gone=null", "gpu-operator:x.empty={}", `gpu-operator:x.list=[null,"no",1.5,1e3]`,
		"gpu-operator:x.long=12345678901234567890123", `gpu-operator:driver.version="580"`, `gpu-operator:x.text="a\n b\n"`)
	opts.Nodes = dice.IntN(2) * 40
	if dice.IntN(2) == 0 {
		gate, err := scheduling.ParseTaint("example.com/raw=yes:NoSchedule")
		require.NoError(t, err)
		opts.WorkloadGate = &gate
	}
	return opts
}

func randomOpening(dice *rand.Rand, r *recipe.Recipe) bundler.Options {
	var registered []string
	for _, c := range r.Components {
		rules := c.Traits.Active(c.Values, nil)
		for _, path := range rules.Tolerations {
			registered = append(registered, c.Name+":"+path.Path.String())
		}
		for _, path := range rules.Selectors {
			registered = append(registered, c.Name+":"+path.Path.String())
		}
	}
	others := some(dice, "gpu-operator:driver", "gpu-operator:x", "gpu-operator:x.gone", "gpu-operator:operator", "gpu-operator:nfd.enabled")
	opening := bundler.Options{Dynamic: append(some(dice, registered...), others...)}
	switch dice.IntN(6) {
	case 0:
		opening.Dynamic = append(opening.Dynamic, "all")
	case 1:
		opening.DynamicTolerations = some(dice, scheduling.Accelerated, scheduling.System)
	case 2:
		opening.DynamicSelectors = []scheduling.Class{scheduling.System}
	}
	return opening
}

func with(opts bundler.Options, more bundler.Options) bundler.Options {
	opts.Dynamic = slices.Concat(opts.Dynamic, more.Dynamic)
	opts.DynamicTolerations = slices.Concat(opts.DynamicTolerations, more.DynamicTolerations)
	opts.DynamicSelectors = slices.Concat(opts.DynamicSelectors, more.DynamicSelectors)
	return opts
}

// The same bytes also mean the same behaviour under any site.
func TestReopeningKeepsTheValuesAndGivesTheRecipesBytes(t *testing.T) {
	t.Parallel()
	registry, err := recipe.LoadRegistry(testenv.Path("testdata", "registry.yaml"))
	require.NoError(t, err)
	for i, name := range append(recipe.Builtin(), testenv.Path("testdata", "recipe.yaml")) {
		r, err := registry.Load(name)
		require.NoError(t, err)
		for seed := range uint64(20) {
			dice := rand.New(rand.NewPCG(seed, uint64(i)))
			opts := randomBaking(t, dice)
			if seed%2 == 1 { // some is open already
				opts = with(opts, randomOpening(dice, r))
			}
			from := stored(t, r, opts)
			opening := randomOpening(dice, r)
			want := stored(t, r, with(opts, opening))
			got, err := bundler.Reopen(from, opening)
			if want.Identity() == from.Identity() {
				require.ErrorContains(t, err, "no effect", "%s, seed %d", name, seed)
				continue
			}
			require.NoError(t, err, "%s, seed %d", name, seed)
			require.Equal(t, filledValues(t, from, site.Site{}), filledValues(t, got.Bundle, site.Site{}), "%s, seed %d", name, seed)
			lacksImages := slices.ContainsFunc(got.Warnings, func(w string) bool { return strings.Contains(w, "no image path for agent") })
			if !lacksImages { // only the registry file knows those of a custom component
				require.Equal(t, string(want.File(bundle.IndexFile)), string(got.Bundle.File(bundle.IndexFile)), "%s, seed %d", name, seed)
			}
			require.NotContains(t, strings.Join(got.Warnings, "\n"), "did not write", "%s, seed %d", name, seed)
		}
	}
}

func TestAllIsEverySet(t *testing.T) {
	t.Parallel()
	const components = fixture.Agent + "," + fixture.Tuning
	assert.Equal(t, fixture.Bundle(t, components, fixture.Open("drivers", "upgrades", "sharing", "platform", "images")).Identity(),
		fixture.Bundle(t, components, bundler.Options{Dynamic: []string{"all"}}).Identity())
	_, err := bundler.Build(plainRecipe(), bundler.Options{Dynamic: []string{"all"}})
	assert.ErrorContains(t, err, "--dynamic all opens nothing")
}

func TestReopeningAReleasedBundle(t *testing.T) {
	t.Parallel()
	from, err := bundle.Open(testenv.Path("testdata", "formats", "v1", "bundle.tgz"))
	require.NoError(t, err)
	got, err := bundler.Reopen(from, bundler.Options{Dynamic: []string{"gpu-operator:toolkit.version"}})
	require.NoError(t, err)
	assert.Empty(t, got.Warnings)
	s := fixture.Site(t, "accelerated: {tolerations: [a:NoSchedule]}\nvalues: {agent: {watched: a=b}}")
	assert.Equal(t, filledValues(t, from, s), filledValues(t, got.Bundle, s))
	assert.Contains(t, filledValues(t, got.Bundle, fixture.Site(t, "values: {gpu-operator: {toolkit: {version: mine}}}")), "mine")

	for _, tc := range []struct{ set, want string }{
		{"agent:watched=a=b", "is a label parameter"},
		{"agent:settings.label=x", "is made from the label parameter watched"},
	} {
		t.Run(tc.set, func(t *testing.T) {
			_, err = bundler.Reopen(from, bundler.Options{Set: []string{tc.set}})
			assert.ErrorContains(t, err, tc.want)
		})
	}
	const pastTheGate = `agent:node.tolerations=[{"key":"example.com/raw","operator":"Exists"}]`
	_, err = bundler.Reopen(from, bundler.Options{SetJSON: []string{pastTheGate}})
	assert.ErrorContains(t, err, "passes the gate")
}

func TestReopeningASwitchBringsBackItsPaths(t *testing.T) {
	t.Parallel()
	off := bundler.Options{Set: []string{"gpu-operator:nfd.enabled=false"}}
	opening := bundler.Options{Dynamic: []string{"gpu-operator:nfd.enabled", "all"}}
	got, err := bundler.Reopen(fixture.Bundle(t, "", off), opening)
	require.NoError(t, err)
	assert.Equal(t, fixture.Bundle(t, "", with(off, opening)).Identity(), got.Bundle.Identity())
	assert.Contains(t, strings.Join(got.Warnings, "\n"), "since that workload was off")
}

func TestReopeningSaysWhatTheBundleDoesNot(t *testing.T) {
	t.Parallel()
	r := plainRecipe()
	other := r.Components[0]
	other.Name = "other"
	other.Traits.Tolerations = []componentspec.TolerationPath{
		{Path: values.Path{"known"}, Class: scheduling.System, Base: &[]scheduling.Toleration{}},
		{Path: values.Path{"unknown"}, Class: scheduling.System},
	}
	r.Components = append(r.Components, other)
	from := stored(t, r, bundler.Options{})

	got, err := bundler.Reopen(from, bundler.Options{Dynamic: []string{"all", "app:extra.enabled"}})
	require.NoError(t, err)
	assert.Equal(t, []values.Path{{"known"}}, got.Bundle.Components[1].Placeholders)
	require.Len(t, got.Warnings, 5)
	assert.Contains(t, got.Warnings[0], "other:unknown stays baked")
	assert.Contains(t, got.Warnings[1], "no toleration or selector path for app")
	assert.Contains(t, got.Warnings[2], "no image path for app")
	assert.Contains(t, got.Warnings[3], "whether app:extra.enabled turns on a workload")
	assert.Contains(t, got.Warnings[4], "no image path for other")

	named := bundler.Options{Dynamic: []string{"other:unknown"}}
	_, err = bundler.Reopen(from, named)
	assert.ErrorContains(t, err, "--set-json 'other:unknown=[...]'")
	named.SetJSON = []string{"other:unknown=[]"}
	_, err = bundler.Reopen(from, named)
	assert.NoError(t, err)

	files := map[string][]byte{"extra.yaml": []byte("a: b\n")}
	for _, name := range slices.DeleteFunc(from.FileNames(), func(name string) bool { return name == bundle.IndexFile }) {
		files[name] = from.File(name)
	}
	got, err = bundler.Reopen(bundle.New(from.Index, files), named)
	require.NoError(t, err)
	assert.Contains(t, got.Warnings[0], "aicr did not write extra.yaml")
}

func TestReopeningTheClusterPolicyWarnsOfGPUClients(t *testing.T) {
	t.Parallel()
	from := fixture.Bundle(t, "{name: agent, gpuClient: true}", bundler.Options{})
	got, err := bundler.Reopen(from, bundler.Options{Dynamic: []string{"gpu-operator:gpuCluster"}})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(got.Warnings, "\n"), "agent still selects on nvidia.com/gpu.deploy.client")
}
