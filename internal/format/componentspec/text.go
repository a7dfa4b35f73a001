package componentspec

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// Charts take whole objects, or lists of tolerations, as text, and pass that through tpl. This file finds the tolerations
// that such text spells out. What only rendering can tell is for check to find.

// computed stands for what a template's action prints.
const computed = "aicr-computed"

var (
	action = regexp.MustCompile(`(?s){{-?\s*/\*.*?\*/\s*-?}}|{{.*?}}`)
	// printsNoScalar picks the actions that steer, and those that print whole lines.
	printsNoScalar = regexp.MustCompile(`^{{-?\s*(/\*|(if|else|end|range|with|define|block)\b|\$\w*\s*:?=)|\bn?indent\b`)
	computedLine   = regexp.MustCompile(`(?m)^[ \t]*(` + computed + `[ \t]*)+\r?$`)
	tolerationsKey = regexp.MustCompile(`(?i)^([ -]*)["']?[\w.-]*tolerations["']?[ \t]*:`)
)

// withoutActions turns a template into YAML that has the text of all its branches.
func withoutActions(text string) string {
	text = action.ReplaceAllStringFunc(text, func(a string) string {
		if printsNoScalar.MatchString(a) {
			return ""
		}
		return computed
	})
	return computedLine.ReplaceAllString(text, "")
}

// tolerationsInText finds the tolerations of objects that are given as text, alone or in a list.
func tolerationsInText(v any) (found []scheduling.Toleration) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			found = append(found, tolerationsInText(item)...)
		}
	case string:
		if !strings.Contains(strings.ToLower(v), "tolerations") {
			return nil
		}
		text := withoutActions(v)
		docs, whole := parseText(text)
		if !whole { // branches that clash elsewhere in the text must not hide a list
			for _, block := range tolerationBlocks(text) {
				more, _ := parseText(block)
				docs = append(docs, more...)
			}
		}
		for _, doc := range docs {
			found = append(found, tolerationsBelow(doc)...)
		}
	}
	return found
}

// listInText reads text that stands in the place of a list of tolerations.
func listInText(text string) (found []scheduling.Toleration) {
	docs, _ := parseText(withoutActions(text))
	for _, doc := range docs {
		for _, list := range doc.Content {
			found = append(found, listAt(list)...)
		}
	}
	return found
}

// parseText returns the documents up to the first that is not YAML. Syntax trees allow the repeated keys that two branches leave.
func parseText(text string) (docs []*yaml.Node, whole bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		docs = append(docs, &doc)
	}
}

// tolerationBlocks cuts out each key that holds tolerations, with the lines that belong to it by their indentation.
func tolerationBlocks(text string) (blocks []string) {
	var block strings.Builder
	column := -1 // of the key whose block is open
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		if content == "" || strings.HasPrefix(content, "#") {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " "))
		continuesList := indent == column && (content == "-" || content == "]" || strings.HasPrefix(content, "- "))
		if column >= 0 && (indent > column || continuesList) {
			block.WriteString(line[column:])
			continue
		}
		if column >= 0 {
			blocks = append(blocks, block.String())
			block.Reset()
			column = -1
		}
		if match := tolerationsKey.FindStringSubmatch(line); match != nil {
			column = len(match[1])
			block.WriteString(line[column:])
		}
	}
	return append(blocks, block.String())
}

func tolerationsBelow(n *yaml.Node) (found []scheduling.Toleration) {
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 0 || !values.IsTolerationsKey(n.Content[i-1].Value) {
			found = append(found, tolerationsBelow(child)...)
		} else if child.Kind == yaml.ScalarNode {
			found = append(found, listInText(child.Value)...)
		} else {
			found = append(found, listAt(child)...)
		}
	}
	return found
}

// listAt reads each entry by itself, so that a faulty one hides no other.
func listAt(list *yaml.Node) (found []scheduling.Toleration) {
	if list.Alias != nil {
		list = list.Alias
	}
	if list.Kind != yaml.SequenceNode {
		return nil
	}
	for _, entry := range list.Content {
		if entry.Alias != nil {
			entry = entry.Alias
		}
		if entry.Kind == yaml.MappingNode {
			found = append(found, readingsOf(entry)...)
		}
	}
	return found
}

// readingsOf returns a toleration for each way in which a template's branches can fill entry.
// A computed operator, value or effect counts as the widest. A computed key is taken to be no gate's.
func readingsOf(entry *yaml.Node) (readings []scheduling.Toleration) {
	operators := spellings(entry, "operator")
	for _, key := range spellings(entry, "key") {
		for _, effect := range spellings(entry, "effect") {
			if effect == computed {
				effect = ""
			}
			for _, value := range spellings(entry, "value") {
				t := scheduling.Toleration{Key: key, Operator: corev1.TolerationOpEqual, Value: value, Effect: corev1.TaintEffect(effect)}
				if slices.Contains(operators, "Exists") || slices.Contains(operators, computed) || value == computed && key != "" {
					t.Operator = corev1.TolerationOpExists
					t.Value = ""
				}
				if t.Key != "" || t.Operator == corev1.TolerationOpExists {
					readings = append(readings, t)
				}
			}
		}
	}
	return readings
}

// maxBranches keeps text that repeats its keys without end from taking as long.
const maxBranches = 8

// spellings returns the values that entry gives to field, or just "" if it gives none.
func spellings(entry *yaml.Node, field string) (texts []string) {
	var merged map[string]yaml.Node
	add := func(n *yaml.Node) {
		var text string
		_ = n.Decode(&text) // a null or a collection says nothing
		texts = append(texts, text)
	}
	if entry.Decode(&merged) == nil { // follows <<, and fails on a repeated key
		value := merged[field]
		add(&value)
		return texts
	}
	for i := 0; i+1 < len(entry.Content) && len(texts) < maxBranches; i += 2 {
		if entry.Content[i].Value == field {
			add(entry.Content[i+1])
		}
	}
	if texts == nil {
		return []string{""}
	}
	return texts
}
