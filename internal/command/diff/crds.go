package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"aicr.example/aicr/internal/base/report"
)

func (p *pair) compareCRDs() {
	var added []string
	for _, name := range sortedKeys(p.old.crds, p.new.crds) {
		before, after := p.old.crds[name], p.new.crds[name]
		switch {
		case before == nil:
			added = append(added, name)
		case after == nil:
			p.add(CRDs, "%s leaves the chart", name)
		default:
			if before.Spec.Scope != after.Spec.Scope {
				p.immutable("CustomResourceDefinition/"+name, "spec.scope")
			}
			p.add(CRDs, "%s %s", name, describeCRDChange(before.Spec, after.Spec))
		}
	}
	if len(added) > 0 {
		p.add(CRDs, "new: %s", strings.Join(added, ", "))
	}
}

func describeCRDChange(before, after apiextensionsv1.CustomResourceDefinitionSpec) string {
	var parts []string
	add := func(verb, noun string, names []string) {
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%s %s (%s)", verb, report.Count(len(names), noun), report.Some(names, 3)))
		}
	}
	oldVersions, newVersions := versionNames(before), versionNames(after)
	add("gains", "version", minus(newVersions, oldVersions))
	add("loses", "version", minus(oldVersions, newVersions))
	oldFields, newFields := fieldNames(before), fieldNames(after)
	add("gains", "field", outermost(minus(newFields, oldFields)))
	add("loses", "field", outermost(minus(oldFields, newFields)))
	return cmp.Or(strings.Join(parts, ", "), "changes, and keeps its fields")
}

func versionNames(crd apiextensionsv1.CustomResourceDefinitionSpec) (names []string) {
	for _, version := range crd.Versions {
		names = append(names, version.Name)
	}
	return names
}

// fieldNames lists the fields in the schemas of all versions, like spec.driver.version, sorted.
func fieldNames(crd apiextensionsv1.CustomResourceDefinitionSpec) (names []string) {
	for _, version := range crd.Versions {
		if version.Schema != nil {
			names = appendFields(names, "", version.Schema.OpenAPIV3Schema)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// appendFields adds the fields below schema. Those of a list's items or a map's values count as the list's or the map's own.
func appendFields(names []string, prefix string, schema *apiextensionsv1.JSONSchemaProps) []string {
	if schema == nil {
		return names
	}
	for name, property := range schema.Properties {
		names = append(names, prefix+name)
		names = appendFields(names, prefix+name+".", &property)
	}
	if schema.Items != nil {
		names = appendFields(names, prefix, schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		names = appendFields(names, prefix, schema.AdditionalProperties.Schema)
	}
	return names
}

// outermost drops the fields that lie in another of the sorted list.
func outermost(fields []string) (out []string) {
	for _, field := range fields {
		if len(out) == 0 || !strings.HasPrefix(field, out[len(out)-1]+".") {
			out = append(out, field)
		}
	}
	return out
}
