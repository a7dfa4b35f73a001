package site_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fluxcd/pkg/chartutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

func ExampleFill() {
	b, err := bundle.Open("../../testdata/formats/v1/bundle")
	if err != nil {
		log.Fatal(err)
	}
	s, err := site.Parse("site.yaml", []byte(`{apiVersion: aicr/v1, kind: Site, accelerated: {tolerations: ["reserved-by:NoSchedule"]}}`))
	if err != nil {
		log.Fatal(err)
	}
	filled, err := site.Fill(b, s)
	if err != nil {
		log.Fatal(err)
	}
	for _, toleration := range filled.Components[1].Values["daemonsets"].(map[string]any)["tolerations"].([]any) {
		fmt.Println(toleration)
	}
	// Output:
	// map[effect:NoSchedule key:nvidia.com/gpu operator:Exists]
	// map[effect:NoSchedule key:dedicated operator:Equal value:gpu]
	// map[effect:NoSchedule key:reserved-by operator:Exists]
}

func fleet(t *testing.T) *recipe.Recipe {
	registry, err := recipe.LoadRegistry(testenv.Path("testdata", "registry.yaml"))
	require.NoError(t, err)
	r, err := registry.Load(testenv.Path("testdata", "recipe.yaml"))
	require.NoError(t, err)
	return r
}

func build(t *testing.T, r *recipe.Recipe, opts bundler.Options) *bundle.Bundle {
	built, err := bundler.Build(r, opts)
	require.NoError(t, err)
	return built.Bundle
}

// fluxMerge layers a release's values with Flux's own code.
func fluxMerge(t *testing.T, release object.Object, configMaps ...object.Object) string {
	merged := values.Map{}
	for _, ref := range release.Items("spec", "valuesFrom") {
		i := slices.IndexFunc(configMaps, func(o object.Object) bool { return o.Name() == ref["name"] })
		if i < 0 {
			require.Equal(t, true, ref["optional"])
			continue
		}
		var layer values.Map
		require.NoError(t, yaml.Unmarshal([]byte(configMaps[i].Map("data")[ref.Text("valuesKey")].(string)), &layer))
		merged = chartutil.MergeMaps(merged, layer)
	}
	return string(values.JSON(chartutil.MergeMaps(merged, release.Map("spec", "values"))))
}

type dice struct{ *rand.Rand }

func some[T any](d dice, options ...T) (out []T) {
	for _, i := range d.Perm(len(options))[:d.IntN(len(options)+1)] {
		out = append(out, options[i])
	}
	return out
}

func (d dice) tree(depth int) values.Map {
	tree := values.Map{}
	for _, key := range some(d, "a", "b", "c.d/e") {
		tree[key] = []any{nil, "no", int64(3), false, []any{nil, "x"}, values.Map{}}[d.IntN(6)]
		if depth > 0 && d.IntN(2) == 0 {
			tree[key] = d.tree(depth - 1)
		}
	}
	return tree
}

var taints = []string{"a:NoSchedule", "a=1:NoSchedule", "a=:NoSchedule", "a:NoExecute", "z=9:PreferNoSchedule", "nvidia.com/gpu:NoSchedule"}

func (d dice) options(t *testing.T) (opts bundler.Options) {
	var err error
	opts.Accelerated.Tolerations, err = scheduling.ParseTolerations(some(d, taints...)...)
	require.NoError(t, err)
	opts.System.Tolerations, err = scheduling.ParseTolerations(some(d, taints...)...)
	require.NoError(t, err)
	opts.System.NodeSelector, err = scheduling.ParseSelector(some(d, "pool=infra", "n=007")...)
	require.NoError(t, err)
	opts.Values = []bundler.Values{{Component: "agent", Values: d.tree(2)}}
	opts.SetJSON = some(d, `agent:node.tolerations=[{"key":"own","operator":"Exists"}]`, "agent:controller.tolerations=null")
	return opts
}

func TestWithoutASiteADynamicBundleGivesTheStaticValues(t *testing.T) {
	t.Parallel()
	r := fleet(t)
	for seed := range uint64(150) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		opts := d.options(t)
		static, err := desired.New(build(t, r, opts), site.Site{}, "")
		require.NoError(t, err)
		opts.Dynamic = some(d, "agent:a", `agent:c\.d/e`, "agent:unset.deep", "agent:node",
			"gpu-operator:daemonsets.tolerations", "gpu-operator:operator", "tuning:Skyhook/tuning.spec")
		if b := opts.Values[0].Values["b"]; b == nil || len(values.At[values.Map](opts.Values[0].Values, "b")) > 0 {
			opts.Dynamic = append(opts.Dynamic, "agent:b.a")
		}
		opts.DynamicTolerations = some(d, scheduling.Accelerated, scheduling.System)
		opts.DynamicSelectors = some(d, scheduling.Accelerated, scheduling.System)
		dynamic, err := desired.New(build(t, r, opts), site.Site{}, "")
		require.NoError(t, err)
		for i, c := range dynamic.Components {
			want := static.Components[i]
			require.Equal(t, fluxMerge(t, want.Bundled.Release, want.Bundled.Defaults),
				fluxMerge(t, c.Bundled.Release, c.Bundled.Defaults), "seed %d", seed)
			require.Equal(t, want.Tree(), c.Tree(), "seed %d", seed)
		}
	}
}

func TestNoOrderOfFlagsOrRerunsChangesAList(t *testing.T) {
	t.Parallel()
	r := fleet(t)
	for seed := range uint64(100) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		opts := d.options(t)
		opts.Dynamic = []string{"agent:a"}
		opts.DynamicTolerations = []scheduling.Class{scheduling.Accelerated, scheduling.System}
		b := build(t, r, opts)
		slices.Reverse(opts.Accelerated.Tolerations)
		slices.Reverse(opts.DynamicTolerations)
		require.Equal(t, b.Identity(), build(t, r, opts).Identity(), "seed %d", seed)

		accelerated := some(d, taints...)
		system := some(d, taints...)
		set := []string{"agent:a=" + string(values.JSON(d.tree(1)))}
		fill := func(runs ...*siteedit.Flags) *desired.Stack {
			var recorded siteedit.Recorded
			for _, flags := range runs {
				edited, err := flags.Apply(recorded, b)
				require.NoError(t, err)
				recorded.Site, err = site.Parse("site.yaml", edited.Site.Marshal()) // as the record does
				require.NoError(t, err)
			}
			st, err := desired.New(b, recorded.Site, "")
			require.NoError(t, err)
			return st
		}
		flag := func(name string, args ...string) *siteedit.Flags { return new(siteedit.Flags).Add(name, args...) }
		once := fill(flag("toleration", accelerated...).Add("system-toleration", system...).Add("set-json", set...))
		runs := []*siteedit.Flags{
			flag("set-json", set...), flag("toleration", some(d, accelerated...)...), flag("system-toleration", system...), {},
		}
		for _, taint := range accelerated {
			runs = append(runs, flag("toleration", taint))
		}
		d.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		runs = slices.Insert(runs, 0, flag("toleration", "gone:NoSchedule"))
		runs = append(runs, flag("toleration", "gone:NoSchedule-"))
		require.Equal(t, once.Objects(), fill(runs...).Objects(), "seed %d", seed)

		for _, c := range once.Components[:3] {
			require.Equal(t, fluxMerge(t, c.Filled.Release, c.Filled.Defaults, c.SiteMap), string(values.JSON(c.Values)),
				"seed %d: Flux must merge to what Fill says", seed)
		}
	}
}

func TestTheValuesKeyFollowsTheDefaultsAndBaseLists(t *testing.T) {
	t.Parallel()
	key := func(version string, opts bundler.Options) string {
		registry, err := recipe.LoadRegistry("")
		require.NoError(t, err)
		r, err := registry.Load(testenv.Write(t, t.TempDir()+"/r.yaml",
			"{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator, version: "+version+"}]}"))
		require.NoError(t, err)
		opts.DynamicTolerations = []scheduling.Class{scheduling.Accelerated}
		return build(t, r, opts).Components[0].ValuesKey
	}
	plain := key("v26.7.0", bundler.Options{})
	assert.Equal(t, plain, key("v26.3.3", bundler.Options{Set: []string{"gpu-operator:driver.version=1"}}))
	assert.NotEqual(t, plain, key("v25.10.1", bundler.Options{}), "the NFD worker has another base list there")
	assert.NotEqual(t, plain, key("v26.7.0", bundler.Options{Set: []string{"gpu-operator:daemonsets.tolerations[0].key=a"}}))
}

func FuzzParse(f *testing.F) {
	f.Add(testenv.Read(f, testenv.Path("testdata", "formats", "v1", "export", "site.yaml")))
	f.Fuzz(func(t *testing.T, text string) {
		first, err := site.Parse("site.yaml", []byte(text))
		if err != nil {
			return
		}
		second, err := site.Parse("site.yaml", first.Marshal())
		require.NoError(t, err)
		require.Equal(t, string(first.Marshal()), string(second.Marshal()))
	})
}
