package schemagen

import (
	"maps"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"aicr.example/aicr/internal/base/values"
)

const (
	effects  = `(Prefer)?NoSchedule|NoExecute|(prefer)?noschedule|noexecute|(PREFER_?)?NO_?SCHEDULE|NO_?EXECUTE`
	label    = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	taint    = `^\s*[^\s:=*]+\s*(=[^:]*)?:\s*(` + effects + `)\b`
	duration = `^(([0-9]*\.)?[0-9]+(ns|us|ms|s|m|h))+$`
)

// rules are the checks of the types' Validate methods that a schema can state, by the end of a path. [] is a list's entry.
var rules = map[string]values.Map{
	"site.drivers[]":             {"required": []any{"nodes", "version"}},
	"site.deployLabels[]":        {"required": []any{"nodes", "labels"}},
	"releaseNames.*":             {"maxLength": 53},
	"site.flux.provider":         {"enum": []any{"generic", "aws", "azure", "gcp", ""}},
	"site.flux.verify":           {"required": []any{"provider"}},
	"site.flux.verify.provider":  {"enum": []any{"cosign", "notation"}},
	"site.verify.key":            {"pattern": `^$|-----BEGIN PUBLIC KEY-----`},
	"site.verify":                {"dependentRequired": values.Map{"identity": []any{"issuer"}, "identityRegexp": []any{"issuer"}}},
	"recipe":                     {"required": []any{"apiVersion", "kind", "name"}},
	"recipe.name":                {"pattern": label},
	"components[]":               {"required": []any{"name"}},
	"registry.components[].name": {"pattern": label, "maxLength": 53},
	"registry.platforms[]":       {"required": []any{"name"}},
	"registry.objects[]":         {"required": []any{"kind", "class", "tolerationPath"}},
	"registry.objects[].class":   {"enum": []any{"accelerated", "system", "all-nodes"}},
	"byVersion[]":                {"required": []any{"versions"}},
	"switches[]":                 {"required": []any{"paths", "value"}},
	"refused[]":                  {"required": []any{"path", "reason"}},
	"pullSecrets.*":              {"enum": []any{"name", "names", "objects"}},
	"fleet":                      {"required": []any{"apiVersion", "kind", "clusters"}},
	"fleet.clusters[]":           {"required": []any{"name"}, "dependentRequired": values.Map{"deployer": []any{"export"}}},
	"fleet.clusters[].deployer":  {"enum": []any{"flux", "argocd", "helm"}},
	"fleet.waves[]":              {"required": []any{"name"}},
	"fleet.waves[].parallel":     {"minimum": 0},
	"fleet.waves[].maxFailed":    {"minimum": 0},
}

// spelled gives the schemas of the types that are written as text, or as text in place of an object.
func spelled(t reflect.Type) *jsonschema.Schema {
	text := func(pattern string) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Pattern: pattern} }
	switch t.String() {
	case "scheduling.Taint":
		return text(taint)
	case "scheduling.Toleration":
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text(taint), toleration()}}
	case "v1.Toleration":
		return toleration()
	case "v1.Job":
		return job()
	case "site.SecretRef":
		named := object(map[string]*jsonschema.Schema{"name": {Type: "string", Description: "The Secret's name."}})
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text(""), named, {Type: "null"}}}
	case "recipe.duration", "fleetfile.Duration":
		return text(duration)
	case "values.Path", "recipe.constraint":
		return text("")
	case "interface {}":
		return &jsonschema.Schema{Comments: "any value"}
	}
	return nil
}

func toleration() *jsonschema.Schema {
	return object(map[string]*jsonschema.Schema{
		"key":               {Type: "string", Description: "The taint's key."},
		"operator":          {Enum: []any{"Exists", "Equal", ""}, Description: "Exists for any value; Equal, the default, for one."},
		"value":             {Description: "The taint's value, with Equal."},
		"effect":            {Enum: []any{"NoSchedule", "PreferNoSchedule", "NoExecute", ""}, Description: "Left out, every effect."},
		"tolerationSeconds": {Type: "integer", Description: "How long a pod stays on a node with a NoExecute taint."},
	})
}

// job leaves the fields below metadata and spec to Kubernetes' own schema.
func job() *jsonschema.Schema {
	schema := object(map[string]*jsonschema.Schema{
		"apiVersion": {Const: "batch/v1", Description: "The version of Kubernetes' Job."},
		"kind":       {Const: "Job", Description: "A test is a Job."},
		"metadata":   {Type: "object", Description: "Its name, and a namespace if it is not to run in the GPU Operator's."},
		"spec":       {Type: "object", Description: "As in any Job, without a nodeName."},
		"status":     {Type: "object", Description: "Ignored."},
	})
	schema.Required = []string{"apiVersion", "kind", "spec"}
	return schema
}

func object(fields map[string]*jsonschema.Schema) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		schema.Properties.Set(name, fields[name])
	}
	return schema
}
