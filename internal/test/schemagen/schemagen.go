// Package schemagen makes the JSON Schema of a file from its Go types, with their comments as the descriptions.
// It runs in tests, since the comments are only in the source.
package schemagen

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/test/testenv"
)

// Check holds the schema called name to the type of file, whose kind is kind. With AICR_UPDATE, it writes the schema.
func Check(t *testing.T, name, kind string, file any) {
	t.Helper()
	reflector := jsonschema.Reflector{
		Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true, LookupComment: comments(t), Mapper: spelled,
	}
	schema := reflector.Reflect(file)
	schema.Title = "aicr " + kind
	schema.Description = ""
	schema.PatternProperties = map[string]*jsonschema.Schema{"^x-": {Description: "Free, to hold YAML anchors."}}
	var tree values.Map
	require.NoError(t, json.Unmarshal(values.JSON(schema), &tree))
	values.Set(tree, values.Path{"properties", "apiVersion", "const"}, yamlfile.APIVersion)
	values.Set(tree, values.Path{"properties", "kind", "const"}, kind)
	tree["required"] = []any{"apiVersion", "kind"}
	asTheReaderDoes(t, name, tree)

	data, err := json.MarshalIndent(tree, "", "  ")
	require.NoError(t, err)
	path := testenv.Path("internal", "format", "schemas", name+".json")
	if os.Getenv("AICR_UPDATE") != "" {
		testenv.Write(t, path, string(data)+"\n")
	}
	assert.Equal(t, string(data)+"\n", testenv.Read(t, path), "run make docs")
}

// asTheReaderDoes adds the rules at each path, and loosens the types: yamlfile takes any scalar as text, and null as nothing.
func asTheReaderDoes(t *testing.T, path string, schema values.Map) {
	if schema["type"] == "string" && schema["pattern"] == nil {
		schema["type"] = []any{"string", "number", "boolean"}
	}
	for suffix, rule := range rules {
		if strings.HasSuffix("."+path, "."+suffix) {
			maps.Copy(schema, rule)
		}
	}
	required, _ := schema["required"].([]any)
	for name, property := range values.At[values.Map](schema, "properties") {
		field := property.(values.Map)
		assert.NotEmpty(t, field["description"], "%s.%s needs a comment", path, name)
		asTheReaderDoes(t, path+"."+name, field)
		if !slices.Contains(required, any(name)) {
			allowNull(field)
		}
	}
	if entry, isSchema := schema["additionalProperties"].(values.Map); isSchema {
		asTheReaderDoes(t, path+".*", entry)
		allowNull(entry)
	}
	if item, isSchema := schema["items"].(values.Map); isSchema {
		asTheReaderDoes(t, path+"[]", item)
	}
}

func allowNull(schema values.Map) {
	switch types := schema["type"].(type) {
	case string:
		schema["type"] = []any{types, "null"}
	case []any:
		schema["type"] = append(slices.Clone(types), "null")
	}
	if choices, limited := schema["enum"].([]any); limited {
		schema["enum"] = append(slices.Clone(choices), nil)
	}
}
