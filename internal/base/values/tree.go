package values

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 100

// Map is a tree of Helm values. Its leaves are nil, bool, string, int64, float64, json.Number and []any.
type Map = map[string]any

// Get returns the value at p. A null counts as present.
func Get(m Map, p Path) (any, bool) {
	var v any = m
	for _, key := range p {
		parent, _ := v.(Map)
		child, ok := parent[key]
		if !ok {
			return nil, false
		}
		v = child
	}
	return v, true
}

// At returns the value under keys, or the zero value where there is none of that type.
func At[T any](m Map, keys ...string) T {
	v, _ := Get(m, keys)
	t, _ := v.(T)
	return t
}

// Flag returns the boolean at p, or fallback where there is none.
func Flag(m Map, p Path, fallback bool) bool {
	v, _ := Get(m, p)
	if b, ok := v.(bool); ok {
		return b
	}
	return fallback
}

// Set writes v at p, replacing anything on the way that is not a map.
func Set(m Map, p Path, v any) {
	for _, key := range p[:len(p)-1] {
		next, ok := m[key].(Map)
		if !ok || next == nil {
			next = Map{}
			m[key] = next
		}
		m = next
	}
	m[p[len(p)-1]] = v
}

// Delete removes p and the maps that this leaves empty. It reports whether p was there.
func Delete(m Map, p Path) bool {
	if len(p) == 1 {
		_, ok := m[p[0]]
		delete(m, p[0])
		return ok
	}
	child, _ := m[p[0]].(Map)
	if !Delete(child, p[1:]) {
		return false
	}
	if len(child) == 0 {
		delete(m, p[0])
	}
	return true
}

// Merge layers trees as Flux and Helm do: maps merge, and anything else, a null too, replaces.
// The result shares no memory with the layers.
func Merge(layers ...Map) Map {
	out := Map{}
	for _, layer := range layers {
		mergeInto(out, layer)
	}
	return out
}

func mergeInto(dst, src Map) {
	for k, v := range src {
		from, fromMap := v.(Map)
		if to, toMap := dst[k].(Map); fromMap && toMap {
			mergeInto(to, from)
		} else {
			dst[k] = Copy(v)
		}
	}
}

// Copy returns a deep copy of v.
func Copy(v any) any { return mapLeaves(v, func(leaf any) any { return leaf }) }

// MapStrings returns a deep copy of v with each string value passed through f.
func MapStrings(v any, f func(string) string) any {
	return mapLeaves(v, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return f(text)
		}
		return leaf
	})
}

func mapLeaves(v any, f func(any) any) any {
	switch v := v.(type) {
	case Map:
		out := make(Map, len(v))
		for k, item := range v {
			out[k] = mapLeaves(item, f)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = mapLeaves(item, f)
		}
		return out
	}
	return f(v)
}

// Leaves returns, in key order, the path of everything in m that is not a map with entries.
func Leaves(m Map) []Path {
	var out []Path
	var walk func(Path, Map)
	walk = func(at Path, m Map) {
		for _, k := range slices.Sorted(maps.Keys(m)) {
			if child, ok := m[k].(Map); ok && len(child) > 0 {
				walk(at.Child(k), child)
			} else {
				out = append(out, at.Child(k))
			}
		}
	}
	walk(nil, m)
	return out
}

// Visit calls f for each map entry in v, inside lists too, in key order.
// A list index shows in the path as a key of its own.
func Visit(v any, f func(Path, any)) { visit(nil, v, f) }

func visit(at Path, v any, f func(Path, any)) {
	switch v := v.(type) {
	case Map:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			child := at.Child(k)
			f(child, v[k])
			visit(child, v[k], f)
		}
	case []any:
		for i, item := range v {
			visit(at.Child(fmt.Sprint(i)), item, f)
		}
	}
}

// Equal reports whether a and b are the same as JSON, so that 1 equals 1.0.
func Equal(a, b any) bool { return bytes.Equal(JSON(a), JSON(b)) }

// JSON encodes a tree or a plain struct, which cannot fail.
func JSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Digest is a short hash of a tree or a plain struct, to tell one from another.
func Digest(v any) string {
	sum := sha256.Sum256(JSON(v))
	return fmt.Sprintf("%x", sum[:8])
}

// From turns a typed value into a tree.
func From(typed any) any {
	var out any
	if err := kjson.Unmarshal(JSON(typed), &out); err != nil {
		panic(err)
	}
	return out
}

// To reads a tree into a typed value.
func To(tree, typed any) error { return kjson.Unmarshal(JSON(tree), typed) }

// DeepCopy returns a tree that shares no memory with m. It is never nil.
func DeepCopy(m Map) Map { return Merge(m) }
