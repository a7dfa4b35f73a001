package yamlfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/values"
)

// Marshal writes v as YAML that reads the same under YAML 1.1 and 1.2.
// It follows json tags, keeps a struct's field order and sorts a map's keys.
func Marshal(v any) []byte { return MarshalNode(Node(v)) }

// Node returns v as the YAML library's syntax tree.
func Node(v any) *yaml.Node {
	dec := json.NewDecoder(bytes.NewReader(values.JSON(v)))
	dec.UseNumber()
	return nextNode(dec)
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

func nextToken(dec *json.Decoder) json.Token {
	token, _ := dec.Token() // the text comes from json.Marshal
	return token
}

func nextNode(dec *json.Decoder) *yaml.Node {
	var n *yaml.Node
	token := nextToken(dec)
	switch token {
	case json.Delim('{'):
		n = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	case json.Delim('['):
		n = &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	default:
		return scalarNode(token)
	}
	for dec.More() {
		n.Content = append(n.Content, nextNode(dec))
	}
	nextToken(dec) // the closing brace or bracket
	return n
}

func scalarNode(token json.Token) *yaml.Node {
	text, isText := token.(string)
	if !isText {
		n := &yaml.Node{Kind: yaml.ScalarNode, Value: string(values.JSON(token))}
		n.Tag = n.ShortTag()
		return n
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if needsQuotes(text) {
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
