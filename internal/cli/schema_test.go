package cli_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

// readers are aicr's own, by the name of the schema. They stop before anything that needs another file, or a bundle.
var readers = map[string]func(path string) error{
	"site": func(path string) error {
		data, err := os.ReadFile(path)
		if err == nil {
			_, err = site.Parse(path, data)
		}
		return err
	},
	"registry": func(path string) error {
		_, err := recipe.LoadRegistry(path)
		return err
	},
	"recipe": func(path string) error {
		own := filepath.Join(filepath.Dir(path), "registry.yaml")
		if _, err := os.Stat(own); err != nil {
			own = ""
		}
		registry, err := recipe.LoadRegistry(own)
		if err == nil {
			_, err = registry.Load(path)
		}
		return err
	},
	"fleet": func(path string) error {
		_, err := fleetfile.Read(path)
		return err
	},
}

var schemaOfKind = map[string]string{"Site": "site", "Recipe": "recipe", "ComponentRegistry": "registry", "Fleet": "fleet"}

func bySchema(t *testing.T, name, text string) error {
	printed, err := jsonschema.UnmarshalJSON(strings.NewReader(clitest.Run(t, 0, "schema "+name).Out))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource(name, printed))
	schema, err := compiler.Compile(name)
	require.NoError(t, err)
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	file, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	require.NoError(t, err)
	return schema.Validate(file)
}

func TestTheSchemasAndTheReaderAcceptEveryFileInTheDocs(t *testing.T) {
	block, kind := regexp.MustCompile("(?s)```yaml\n(?:# (\\S+\\.yaml)\n)?(.*?)```"), regexp.MustCompile(`(?m)^kind: (\w+)`)
	seen := map[string]int{}
	accept := func(path, text string) {
		if found := kind.FindStringSubmatch(text); found != nil && schemaOfKind[found[1]] != "" {
			name := schemaOfKind[found[1]]
			seen[name]++
			assert.NoError(t, bySchema(t, name, text), text)
			assert.NoError(t, readers[name](path), text)
		}
	}
	for _, page := range testenv.Pages(t) {
		dir, blocks := t.TempDir(), block.FindAllStringSubmatch(testenv.Read(t, page), -1)
		write := func(b []string) string { return testenv.Write(t, filepath.Join(dir, cmp.Or(b[1], "unnamed")), b[2]) }
		for _, b := range blocks { // a recipe may name a file that stands below it
			write(b)
		}
		for _, b := range blocks {
			accept(write(b), b[2])
		}
	}
	for _, name := range append(recipe.Builtin(), "registry") {
		path := testenv.Path("recipes", name+".yaml")
		accept(path, testenv.Read(t, path))
	}
	assert.Len(t, seen, len(readers))
}

func TestTheSchemasAndTheReaderRefuseTheSameMistakes(t *testing.T) {
	const cluster, component = "clusters: [{name: a, context: a}]\n", "name: a\ncomponents: [{name: gpu-operator, "
	for kind, cases := range map[string]struct{ good, bad []string }{
		"Site": {
			good: []string{
				"", "accelerated:", "x-a: 1", "system: {nodeSelector: {a: 7, b: true}}", "gates: [a=b:NO_SCHEDULE]", "flux: {secretRef: a}",
				"accelerated: {tolerations: [{key: a, value: 1, effect: NoExecute, tolerationSeconds: 6}]}",
			},
			bad: []string{
				"tolerations: []", "accelerated: {tolerations: a:NoSchedule}", "accelerated: {tolerations: [a]}", "gates: [a:NoSchedul]",
				"accelerated: {tolerations: ['*:NoSchedule']}", "accelerated: {tolerations: [{key: a, operator: In}]}", "enforce: maybe",
				"accelerated: {tolerations: [{key: a, effect: NoExecute, tolerationSeconds: '6'}]}", "excludeNodes: [~]", "values: {a: 1}",
				"drivers: [{nodes: a=b}]", "deployLabels: [{nodes: a=b}]", "flux: {provider: ibm}", "verify: {key: cosign.pub}",
				"verify: {identity: a}", "images: {miror: a}",
			},
		},
		"Recipe": {
			good: []string{component + "values: {a: [1, ~]}}]"},
			bad: []string{
				"extends: default", "name: A\nextends: default", component + "valuesFile: a}]", component + "dependsOn: a}]",
				component + "enabled: 0}]", "name: a\ncomponents: [{version: 1.0.0}]",
			},
		},
		"ComponentRegistry": {
			good: []string{"components: [{name: a, helm: {timeout: 1h30m}}]"},
			bad: []string{
				"components: [{name: A}]", "components: [{name: a, helm: {timeout: 15}}]", "components: [{name: a, helm: {chart: a}}]",
				"components: [{name: a, images: {pullSecrets: {a: list}}}]", "components: [{name: a, nodeScheduling: {switches: [{paths: a}]}}]",
				"objects: [{kind: A, class: gpu, tolerationPath: a}]", "platforms: [{description: a}]",
			},
		},
		"Fleet": {
			good: []string{cluster},
			bad: []string{
				"", "clusters: [{context: a}]", "clusters: [{name: a, context: a, deployer: flux}]", cluster + "waves: [{name: a, soak: 5}]",
				"clusters: [{name: a, context: a, export: a, deployer: argo}]", cluster + "waves: [{name: a, parallel: -1}]",
			},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			name := schemaOfKind[kind]
			agree := func(text string, accepted bool) {
				assert.Equal(t, accepted, bySchema(t, name, text) == nil, "the schema, on %s", text)
				assert.Equal(t, accepted, readers[name](testenv.Write(t, filepath.Join(t.TempDir(), "file.yaml"), text)) == nil, text)
			}
			for _, fields := range slices.Concat(cases.good, cases.bad) {
				agree("apiVersion: aicr/v1\nkind: "+kind+"\n"+fields, slices.Contains(cases.good, fields))
			}
			agree("apiVersion: aicr/v2\nkind: "+kind+"\n"+cases.good[0], false)
			agree("apiVersion: aicr/v1\nkind: Other\n"+cases.good[0], false)
		})
	}
}
