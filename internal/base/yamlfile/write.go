package yamlfile

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/values"
)

// Marshal writes v as YAML that reads the same under YAML 1.1 and 1.2.
// It follows json tags, keeps a struct's field order and sorts a map's keys.
func Marshal(v any) []byte { return MarshalNode(Node(v)) }

// Node returns v as the YAML library's syntax tree.
func Node(v any) *yaml.Node {
	text := bytes.NewBuffer(values.JSON(v))
	return nextNode(jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

// MarshalNode writes what Node returned, or a part of it.
func MarshalNode(n *yaml.Node) []byte {
	var buf bytes.Buffer
	enc := yaml.NewEncoder(&buf)
	enc.SetIndent(2)
	if err := enc.Encode(n); err != nil {
		panic(err) // the node comes from valid JSON
	}
	return buf.Bytes()
}

// MarshalStream writes each item as a document of its own.
func MarshalStream[T any](items []T) []byte {
	var buf bytes.Buffer
	for i, item := range items {
		if i > 0 {
			buf.WriteString("---\n")
		}
		buf.Write(Marshal(item))
	}
	return buf.Bytes()
}

// nextNode reads one value. It returns nil at the end of a map or a list.
func nextNode(dec *jsontext.Decoder) *yaml.Node {
	var n *yaml.Node
	token, err := dec.ReadToken()
	if err != nil {
		panic(err) // the text comes from json.Marshal
	}
	switch token.Kind() {
	case '{':
		n = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	case '[':
		n = &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	case '}', ']':
		return nil
	default:
		return scalarNode(token)
	}
	for child := nextNode(dec); child != nil; child = nextNode(dec) {
		n.Content = append(n.Content, child)
	}
	return n
}

func scalarNode(token jsontext.Token) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}
	if token.Kind() != '"' {
		n.Tag = n.ShortTag()
		return n
	}
	n.Tag = "!!str"
	if needsQuotes(n.Value) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

var sexagesimal = regexp.MustCompile(`^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$`)

// needsQuotes picks the strings that the library would write in a form that some reader gets wrong.
func needsQuotes(s string) bool {
	if _, isBool := booleans[s]; isBool || s == "<<" || s == "=" {
		return true
	}
	if strings.Contains(s, "\n") {
		return strings.TrimLeft(s, " \t\n") != s || strings.HasSuffix(s, "\n\n") || strings.ContainsAny(s, "\u0085\u2028\u2029")
	}
	return strings.ContainsAny(s, "\u0085\u2028\u2029"+noBreakSpace) || strings.Contains(s, ":") && sexagesimal.MatchString(s)
}
