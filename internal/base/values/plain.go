package values

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Plain returns a deep copy of m in which every value has one of Map's own types. A program may hand over named maps,
// typed slices, structs and pointers. Each becomes what its JSON says, which is what Helm would get, and so what the checks must see.
func Plain(m Map) (Map, error) {
	data, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("it cannot be a Helm value: %w", err)
	}
	var tree Map
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil || Depth(tree) > MaxDepth {
		return nil, fmt.Errorf("it is nested more than %d levels deep: flatten it", MaxDepth)
	}
	return mapLeaves(tree, plainNumber).(Map), nil
}

// plainNumber keeps the digits of an integer that is too long for an int64.
func plainNumber(v any) any {
	n, isNumber := v.(json.Number)
	if !isNumber {
		return v
	}
	if whole, err := n.Int64(); err == nil {
		return whole
	}
	if fraction, err := n.Float64(); err == nil && strings.ContainsAny(n.String(), ".eE") {
		return fraction
	}
	return v
}

// Depth counts the levels of maps and lists above v's deepest value.
func Depth(v any) (depth int) {
	switch v := v.(type) {
	case Map:
		for _, item := range v {
			depth = max(depth, 1+Depth(item))
		}
	case []any:
		for _, item := range v {
			depth = max(depth, 1+Depth(item))
		}
	}
	return depth
}
