package lint

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/finding"
)

// Entry holds the lines of all of a component's findings as one block, since YAML lets no key be pasted twice.
type Entry struct {
	Component string `json:"component"`
	// Lines go below the component's name in the registry.
	Lines string `json:"lines"`
}

// entries merges the lines that add to an entry. Those that ask for a removal stay with their findings.
func entries(findings []finding.Finding, secrets *redact.Secrets) (out []Entry) {
	var components []string
	merged := map[string]values.Map{}
	for _, f := range findings {
		var lines values.Map
		adds := f.Fix.Registry != "" && f.Kind != DeadPath && f.Kind != WrongClass
		if !adds || (yamlfile.Reader{}).Decode([]byte(f.Fix.Registry), &lines) != nil {
			continue
		}
		components = addOnce(components, f.Component)
		merged[f.Component] = addLines(merged[f.Component], lines)
	}
	for _, name := range components {
		text := secrets.Hide(strings.TrimSpace(string(yamlfile.Marshal(merged[name]))))
		out = append(out, Entry{Component: name, Lines: "    " + strings.ReplaceAll(text, "\n", "\n    ")})
	}
	return out
}

// addLines merges lines into entry. Lists of paths add up.
func addLines(entry, lines values.Map) values.Map {
	merged := values.Merge(entry, lines)
	for _, p := range values.Leaves(lines) {
		if !strings.HasSuffix(p[len(p)-1], "Paths") {
			continue
		}
		list := slices.Clone(values.At[[]any](entry, p...))
		for _, path := range values.At[[]any](lines, p...) {
			list = addOnce(list, path)
		}
		values.Set(merged, p, list)
	}
	return merged
}
