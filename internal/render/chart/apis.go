package chart

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// scanAPIs returns the APIs that the text of a CRD adds to a cluster, in the form of Cluster.APIs.
// They are needed before any chart is rendered, so the text may be a template, which no YAML parser reads.
// Parsing the CRDs that are plain YAML would also cost more than rendering the chart that asks for them.
func scanAPIs(text string) (apis []string) {
	kind, versions := scanCRD(text)
	for _, version := range versions {
		apis = append(apis, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Kind)
	}
	return apis
}

// scanCRD reads what a CRD defines from the lines that start with a key. It goes by indentation alone.
func scanCRD(text string) (kind schema.GroupKind, versions []string) {
	const maxDepth = 3
	var path []string
	var indents []int
	belowScalar := false
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		content = strings.TrimLeft(strings.TrimPrefix(content, "- "), " ")
		indent := len(line) - len(content)
		deeper := len(indents) > 0 && indent > indents[len(indents)-1]
		if deeper && (belowScalar || len(path) == maxDepth) {
			continue
		}
		key, value, isKey := strings.Cut(content, ":")
		if !isKey || strings.ContainsAny(key, " #{") {
			continue
		}
		for len(indents) > 0 && indents[len(indents)-1] >= indent {
			path = path[:len(path)-1]
			indents = indents[:len(indents)-1]
		}
		path = append(path, bare(key))
		indents = append(indents, indent)
		value = bare(value)
		belowScalar = value != ""
		switch strings.Join(path, ".") {
		case "spec.group":
			kind.Group = value
		case "spec.names.kind":
			kind.Kind = value
		case "spec.versions.name":
			versions = append(versions, value)
		}
	}
	return kind, versions
}
