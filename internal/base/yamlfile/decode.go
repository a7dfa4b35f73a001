package yamlfile

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

// into reads n into v. The YAML library's own decoder cannot name the nearest field,
// and does not read the json tags that Kubernetes' types carry.
func (r Reader) into(n *yaml.Node, v reflect.Value, at values.Path) error {
	n = resolve(n)
	if isNull(n) {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	target := v.Addr().Interface()
	if text, ok := target.(encoding.TextUnmarshaler); ok && (n.Kind == yaml.ScalarNode || v.Kind() != reflect.Struct) {
		if n.Kind != yaml.ScalarNode {
			return r.mismatch(n, at, "text")
		}
		if err := text.UnmarshalText([]byte(n.Value)); err != nil {
			return r.errorf(n.Line, "%w", err)
		}
		return nil
	}
	if own, ok := target.(json.Unmarshaler); ok && v.Kind() == reflect.Struct && len(fieldsOf(v.Type())) == 0 {
		return r.asJSON(n, own, at)
	}
	if err := r.byKind(n, v, at); err != nil {
		return err
	}
	if checked, ok := target.(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return r.errorf(n.Line, "%w", err)
		}
	}
	return nil
}

// asJSON is for a type that has no fields in a file and reads itself, like Kubernetes' quantities.
func (r Reader) asJSON(n *yaml.Node, target json.Unmarshaler, at values.Path) error {
	tree, err := r.tree(n, at)
	if err != nil {
		return err
	}
	if err := target.UnmarshalJSON(values.JSON(tree)); err != nil {
		return r.errorf(n.Line, "%s: %w", at, err)
	}
	return nil
}

func (r Reader) byKind(n *yaml.Node, v reflect.Value, at values.Path) error {
	switch v.Kind() {
	case reflect.Struct, reflect.Map:
		return r.intoMapping(n, v, at)
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			return r.mismatch(n, at, "a list, like [a, b]")
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			if isNull(resolve(item)) {
				return r.errorf(item.Line, "%s has an empty entry; fill it in or remove it", at)
			}
			if err := r.into(item, v.Index(i), at); err != nil {
				return err
			}
		}
	case reflect.Interface:
		tree, err := r.tree(n, at)
		if err != nil {
			return err
		}
		if tree != nil {
			v.Set(reflect.ValueOf(tree))
		}
	case reflect.String:
		if n.Kind != yaml.ScalarNode {
			return r.mismatch(n, at, "text")
		}
		v.SetString(n.Value)
	case reflect.Bool:
		b, ok := booleans[n.Value]
		if !ok {
			return r.mismatch(n, at, "true or false")
		}
		v.SetBool(b)
	default:
		if n.ShortTag() != "!!int" || n.Decode(v.Addr().Interface()) != nil {
			return r.mismatch(n, at, "a whole number")
		}
	}
	return nil
}

func (r Reader) intoMapping(n *yaml.Node, v reflect.Value, at values.Path) error {
	if n.Kind != yaml.MappingNode {
		return r.mismatch(n, at, "a map, like {key: value}")
	}
	entries, err := r.entries(n)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
		for _, e := range entries {
			item := reflect.New(v.Type().Elem()).Elem()
			if err := r.into(e.value, item, at.Child(e.key.Value)); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(v.Type().Key()), item)
		}
		return nil
	}
	fields := fieldsOf(v.Type())
	for _, e := range entries {
		index, known := fields[e.key.Value]
		switch {
		case known:
			if err := r.into(e.value, v.FieldByIndex(index), at.Child(e.key.Value)); err != nil {
				return err
			}
		case r.Lenient, strings.HasPrefix(e.key.Value, "x-") && len(at) == 0: // x- fields hold anchors
		default:
			return r.errorf(e.key.Line, "%w", suggest.Unknown("field", e.key.Value, slices.Collect(maps.Keys(fields))))
		}
	}
	return nil
}

func (r Reader) mismatch(n *yaml.Node, at values.Path, want string) error {
	if len(at) == 0 {
		return r.errorf(n.Line, "the document must be %s", want)
	}
	return r.errorf(n.Line, "%s must be %s", at, want)
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) map[string][]int {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
