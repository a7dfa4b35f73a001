package recipe_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

func ExampleRegistry_Load() {
	registry, err := recipe.LoadRegistry("")
	if err != nil {
		log.Fatal(err)
	}
	r, err := registry.Load("default")
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range r.Components {
		fmt.Println(c.Name, c.DependsOn)
	}
	// Output:
	// skyhook-operator []
	// gpu-operator [skyhook-operator]
}

const header = "apiVersion: aicr/v1\nkind: Recipe\nname: mine\n"

func load(t *testing.T, text string) (*recipe.Recipe, error) {
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	return registry.Load(testenv.Write(t, "team/mine.yaml", header+text))
}

func TestExtending(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Write(t, "base/values.yaml", "{a: file, b: file, c: file}")
	testenv.Write(t, "base/base.yaml", header+"extends: default\n"+
		"components: [{name: gpu-operator, valuesFiles: [values.yaml], values: {b: base, c: base}}]")
	r, err := load(t, `extends: ../base/base.yaml
components:
  - {name: gpuoperator, version: v25.10.1, dependsOn: [certmanager], values: {c: mine}}
  - {name: skyhook-operator, enabled: false}
  - {name: cert-manager, namespace: certs}`)
	require.NoError(t, err)
	require.Len(t, r.Components, 2)
	first := r.Components[0]
	second := r.Components[1]
	assert.Equal(t, []string{"cert-manager", "certs", "gpu-operator", "v25.10.1"},
		[]string{first.Name, first.Namespace, second.Name, second.Chart.Version})
	assert.Equal(t, []string{"cert-manager"}, second.DependsOn)
	assert.Equal(t, map[string]any{"a": "file", "b": "base", "c": "mine"}, second.Values)
}

func TestBadRecipes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, tc := range []struct{ text, want string }{
		{"", "the recipe has no component"},
		{"extends: mine.yaml", "extends itself"},
		{"extends: defalt", `did you mean "default"`},
		{"components: [{name: nfd}, {name: node-feature-discovery}]", "listed twice"},
		{"components: [{name: nfd, version: 0.19.x}]", "not one exact version"},
		{"components: [{name: nfd, dependsOn: [cert-manager]}]", "a component that the recipe lacks"},
		{"components: [{name: nfd, valuesFiles: [absent.yaml]}]", "absent.yaml"},
		{"components: [{name: nfd, dependsOn: [nfd]}]", "runs in a circle"},
		{"components: [{name: nfd, namespace: A}]", "invalid namespace"},
		{"components: [{name: unheard-of}]", "needs an entry in a --registry file"},
		{"components: [{name: nfd, manifests: [absent.yaml]}]", "cannot read"},
		{"extends: default\ncomponents: [{name: skyhook-operator, dependsOn: [gpu-operator]}]", "-> gpu-operator -> skyhook-operator"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			_, err := load(t, tc.text)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
