// Package values addresses and merges Helm values.
package values

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Path names a place in a tree of maps, one key for each level.
type Path []string

// ParsePath reads a path as Helm's --set spells it: keys joined by dots, with \. for a dot inside a key.
// A key may also stand in double quotes.
func ParsePath(s string) (Path, error) {
	var (
		path            Path
		key             strings.Builder
		quoted, escaped bool
	)
	for _, r := range strings.TrimSpace(s) {
		switch {
		case escaped:
			key.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case quoted:
			key.WriteRune(r)
		case r == '.':
			path = append(path, key.String())
			key.Reset()
		case r == '[':
			return nil, fmt.Errorf("path %q points into a list, and Helm replaces lists whole: name the list itself", s)
		case r == '=' || r == ',':
			return nil, fmt.Errorf("path %q holds %q: give one path and no value", s, r)
		default:
			key.WriteRune(r)
		}
	}
	path = append(path, key.String())
	switch {
	case quoted || escaped:
		return nil, fmt.Errorf("path %q ends inside a quote or after a backslash", s)
	case slices.Contains(path, ""):
		return nil, fmt.Errorf("path %q has an empty key: write it like daemonsets.tolerations", s)
	case len(path) > MaxDepth:
		return nil, errors.New("path is nested too deeply")
	}
	return path, nil
}

// MustPath is ParsePath for a path that has been validated.
func MustPath(s string) Path {
	p, err := ParsePath(s)
	if err != nil {
		panic(err)
	}
	return p
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `"`, `\"`, `[`, `\[`, `=`, `\=`, `,`, `\,`)

// String is the spelling that ParsePath reads back.
func (p Path) String() string {
	keys := make([]string, len(p))
	for i, k := range p {
		if strings.TrimSpace(k) != k {
			keys[i] = `"` + keyEscaper.Replace(k) + `"`
		} else {
			keys[i] = keyEscaper.Replace(k)
		}
	}
	return strings.Join(keys, ".")
}

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// Covers reports whether other is p or lies below it.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && slices.Equal(p, other[:len(p)])
}

// Overlaps reports whether one of the two paths covers the other.
func (p Path) Overlaps(other Path) bool { return p.Covers(other) || other.Covers(p) }

// Equal reports whether both paths name the same place.
func (p Path) Equal(other Path) bool { return slices.Equal(p, other) }

// Child returns the path of key below p, sharing no memory with p.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// Covered reports whether any of the parents covers p.
func Covered(parents []Path, p Path) bool {
	return slices.ContainsFunc(parents, func(parent Path) bool { return parent.Covers(p) })
}

// Strings spells each path.
func Strings(paths []Path) []string {
	out := make([]string, len(paths))
	for i, p := range paths {
		out[i] = p.String()
	}
	return out
}

// Put stores v in a table by component and path, and makes the maps that it lacks.
func Put[T any](table *map[string]map[string]T, component string, p Path, v T) {
	if *table == nil {
		*table = map[string]map[string]T{}
	}
	if (*table)[component] == nil {
		(*table)[component] = map[string]T{}
	}
	(*table)[component][p.String()] = v
}
