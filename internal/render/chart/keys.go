package chart

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"aicr.example/aicr/internal/base/values"
)

// Keys returns every value key that the chart knows, as a tree of nothing but maps: those of its defaults and its schema,
// those that its templates name, and the same for each subchart, be it on or off.
func (c *Chart) Keys() values.Map { return keysOf(c.loaded) }

var namedValue = regexp.MustCompile(`\.Values\.([\w.]+)`)

func keysOf(c *helmchart.Chart) values.Map {
	keys := values.Map{}
	addKeys(keys, c.Values)
	var schema values.Map
	if json.Unmarshal(c.Schema, &schema) == nil { // rendering reports a broken schema
		(&schemaReader{root: schema}).addKeys(keys, schema, nil)
	}
	for _, file := range c.Templates {
		for _, match := range namedValue.FindAllSubmatch(file.Data, -1) {
			keyAt(keys, strings.Split(strings.TrimRight(string(match[1]), "."), ".")...)
		}
	}
	for _, dependency := range c.Metadata.Dependencies {
		for condition := range strings.FieldsFuncSeq(dependency.Condition, func(r rune) bool { return r == ',' || r == ' ' }) {
			keyAt(keys, strings.Split(condition, ".")...)
		}
		for _, tag := range dependency.Tags {
			keyAt(keys, "tags", tag)
		}
	}
	for _, sub := range c.Dependencies() {
		below := keysOf(sub)
		for _, name := range namesOf(c, sub) {
			addKeys(keyAt(keys, name), below)
		}
		if globals := values.At[values.Map](below, "global"); globals != nil {
			addKeys(keyAt(keys, "global"), globals)
		}
	}
	return keys
}

// namesOf returns the keys under which parent holds the values of sub.
func namesOf(parent, sub *helmchart.Chart) (names []string) {
	for _, dependency := range parent.Metadata.Dependencies {
		if dependency.Name == sub.Name() {
			names = append(names, cmp.Or(dependency.Alias, dependency.Name))
		}
	}
	if names == nil {
		return []string{sub.Name()}
	}
	return names
}

// keyAt returns the map at path, which it makes if need be.
func keyAt(keys values.Map, path ...string) values.Map {
	for _, key := range path {
		if keys[key] == nil {
			keys[key] = values.Map{}
		}
		keys = values.At[values.Map](keys, key)
	}
	return keys
}

func addKeys(keys, tree values.Map) {
	for key := range tree {
		addKeys(keyAt(keys, key), values.At[values.Map](tree, key))
	}
}

// maxSchemaNodes bounds the work on a schema whose references multiply.
const maxSchemaNodes = 100_000

type schemaReader struct {
	root  values.Map
	nodes int
}

// addKeys adds the properties of schema. followed holds the references that led to it.
func (r *schemaReader) addKeys(keys, schema values.Map, followed []string) {
	r.nodes++
	if r.nodes > maxSchemaNodes {
		return
	}
	if ref, isLocal := strings.CutPrefix(values.At[string](schema, "$ref"), "#/"); isLocal && !slices.Contains(followed, ref) {
		r.addKeys(keys, values.At[values.Map](r.root, strings.Split(ref, "/")...), append(followed, ref))
	}
	for key := range values.At[values.Map](schema, "properties") {
		r.addKeys(keyAt(keys, key), values.At[values.Map](schema, "properties", key), followed)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, item := range values.At[[]any](schema, keyword) {
			branch, _ := item.(values.Map)
			r.addKeys(keys, branch, followed)
		}
	}
}
