package yamlfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/values"
)

// booleans are YAML 1.1's, which is what Helm and Kubernetes read.
var booleans = map[string]bool{
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	"yes": true, "Yes": true, "YES": true, "no": false, "No": false, "NO": false,
	"on": true, "On": true, "ON": true, "off": false, "Off": false, "OFF": false,
	"y": true, "Y": true, "n": false, "N": false,
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's keys and values, with those that "<<" brings in.
func (r Reader) entries(n *yaml.Node) ([]entry, error) {
	out := make([]entry, 0, len(n.Content)/2)
	seen := make(map[string]int, len(n.Content)/2)
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := resolve(n.Content[i])
		value := resolve(n.Content[i+1])
		first, repeated := seen[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, r.errorf(key.Line, "a key must be text; put quotes around text that starts with { or [")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated:
			return nil, r.errorf(key.Line, "duplicate key %q, first used on line %d; keep one", key.Value, first+r.Offset)
		default:
			seen[key.Value] = key.Line
			out = append(out, entry{key, value})
		}
	}
	for _, source := range merged {
		source = resolve(source)
		if source.Kind != yaml.MappingNode {
			return nil, r.errorf(source.Line, "<< can only bring in a map")
		}
		inherited, err := r.entries(source)
		if err != nil {
			return nil, err
		}
		for _, e := range inherited {
			if _, overridden := seen[e.key.Value]; !overridden {
				seen[e.key.Value] = e.key.Line
				out = append(out, e)
			}
		}
	}
	return out, nil
}

// tree reads n as Helm values.
func (r Reader) tree(n *yaml.Node, at values.Path) (any, error) {
	n = resolve(n)
	switch n.Kind {
	case yaml.MappingNode:
		entries, err := r.entries(n)
		if err != nil {
			return nil, err
		}
		out := make(values.Map, len(entries))
		for _, e := range entries {
			out[e.key.Value], err = r.tree(e.value, append(at, e.key.Value))
			if err != nil {
				return nil, err
			}
		}
		return out, nil
	case yaml.SequenceNode:
		out := make([]any, len(n.Content))
		for i, item := range n.Content {
			value, err := r.tree(item, at)
			if err != nil {
				return nil, err
			}
			out[i] = value
		}
		return out, nil
	}
	return r.scalar(n, at)
}

var longInteger = regexp.MustCompile(`^-?[1-9][0-9]{18,}$`)

func (r Reader) scalar(n *yaml.Node, at values.Path) (any, error) {
	tag := n.ShortTag()
	b, isBool := booleans[n.Value]
	switch {
	case isNull(n):
		return nil, nil
	case !r.Exact && values.WantsText(at):
		return n.Value, nil
	case isBool && (n.Style == 0 || tag == "!!bool"):
		return b, nil
	case tag != "!!int" && tag != "!!float":
		return n.Value, nil
	}
	var number any
	var whole int64
	var real float64
	switch {
	case tag == "!!int" && n.Decode(&whole) == nil:
		number = whole
	case longInteger.MatchString(n.Value):
		number = json.Number(n.Value)
	case n.Decode(&real) != nil || math.IsInf(real, 0) || math.IsNaN(real):
		return nil, r.errorf(n.Line, "%s is not a number that JSON can hold; put it in quotes", cmp.Or(at.String(), "the value"))
	default:
		number = real
	}
	// As numbers, version 1.10 would be 1.1 and tag 007 would be 7.
	if !r.Exact && len(at) > 0 && fmt.Sprint(number) != n.Value {
		if key := strings.ToLower(at[len(at)-1]); strings.HasSuffix(key, "version") || strings.HasSuffix(key, "tag") {
			return n.Value, nil
		}
	}
	return number, nil
}

func resolve(n *yaml.Node) *yaml.Node {
	for n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
