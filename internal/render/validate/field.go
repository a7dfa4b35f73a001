package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// Field is a place in an object: a string for each key, and an int for each list index. It is empty for the whole object.
type Field []any

func (f Field) String() string {
	var text strings.Builder
	for _, step := range f {
		if index, isIndex := step.(int); isIndex {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprintf(&text, ".%s", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// In returns the field's value in o. A null counts as present.
func (f Field) In(o object.Object) (v any, present bool) {
	v = values.Map(o)
	for _, step := range f {
		switch step := step.(type) {
		case int:
			list, _ := v.([]any)
			if step >= len(list) {
				return nil, false
			}
			v = list[step]
		case string:
			parent, _ := v.(values.Map)
			if v, present = parent[step]; !present {
				return nil, false
			}
		}
	}
	return v, true
}

// locate reads a path as Kubernetes' validators print it: a.b, a[0], a[key] or a[name="x"]. They escape nothing,
// so only the object can tell whether a dot is part of a key.
func locate(o object.Object, path string) (f Field) {
	var v any = values.Map(o)
	for rest := "." + strings.TrimPrefix(path, "."); rest != "" && rest != "."; {
		var step any
		switch parent := v.(type) {
		case values.Map:
			if key, after, found := cutKey(parent, rest); found {
				step = key
				v = parent[key]
				rest = after
			}
		case []any:
			selector, after, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
			if i := indexOf(parent, selector); i >= 0 {
				step = i
				v = parent[i]
				rest = after
			}
		}
		if step == nil { // a field that is missing
			return append(f, strings.TrimPrefix(rest, "."))
		}
		f = append(f, step)
	}
	return f
}

// cutKey takes the longest key of m from the start of path.
func cutKey(m values.Map, path string) (key, rest string, found bool) {
	for candidate := range m {
		for _, spelling := range []string{"." + candidate, "[" + candidate + "]"} {
			after, matches := strings.CutPrefix(path, spelling)
			if matches && (after == "" || after[0] == '.' || after[0] == '[') && len(candidate) >= len(key) {
				key = candidate
				rest = after
				found = true
			}
		}
	}
	return key, rest, found
}

// indexOf finds the item that 3 or name="x",port=80 stands for. A key that the item lacks has its default in the selector.
func indexOf(list []any, selector string) int {
	if i, err := strconv.Atoi(selector); err == nil && i < len(list) {
		return i
	}
	return slices.IndexFunc(list, func(item any) bool {
		m, _ := item.(values.Map)
		matched := false
		for pair := range strings.SplitSeq(selector, ",") {
			key, want, _ := strings.Cut(pair, "=")
			if have, present := m[key]; present {
				if matched = string(values.JSON(have)) == want; !matched {
					return false
				}
			}
		}
		return matched
	})
}

// typeOf names the type of a value. Messages give that and not the value, which may be a secret.
func typeOf(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case values.Map:
		return "a map"
	}
	return "a number"
}

// typeNames are the words of typeOf for those of OpenAPI and of server-side apply.
var typeNames = map[string]string{
	"string": "a string", "boolean": "a boolean", "integer": "a whole number", "number": "a number", "numeric": "a number",
	"array": "a list", "list": "a list", "object": "a map", "map": "a map", "integer,string": "a whole number or a string",
}

func wrongType(o object.Object, f Field, wanted string) Refusal {
	v, _ := f.In(o)
	if name, known := typeNames[wanted]; known {
		wanted = name
	}
	refusal := Refusal{WrongType, f, fmt.Sprintf("is %s, and must be %s", typeOf(v), wanted)}
	if v == nil {
		refusal.Reason = Null
	}
	return refusal
}

// refusalsOf words the errors of Kubernetes' validators.
func refusalsOf(o object.Object, errs field.ErrorList) (refusals []Refusal) {
	for _, err := range errs {
		var f Field
		if err.Field != "<nil>" {
			f = locate(o, err.Field)
		}
		detail := strings.TrimPrefix(err.Detail, err.Field+" in body ")
		wanted, isType := strings.CutPrefix(detail, "must be of type ")
		switch {
		case isType:
			wanted, _, _ = strings.Cut(wanted, ":")
			refusals = append(refusals, wrongType(o, f, wanted))
		case err.Type == field.ErrorTypeRequired:
			refusals = append(refusals, Refusal{Invalid, f, "is required"})
		case err.Type == field.ErrorTypeDuplicate:
			refusals = append(refusals, Refusal{Duplicate, f, "repeats an earlier entry"})
		case strings.Contains(detail, "must validate"): // the sum of an anyOf or a oneOf, which names its field only in the text
			quoted, rule, _ := strings.Cut(detail, " must validate")
			refusals = append(refusals, Refusal{Invalid, locate(o, strings.Trim(quoted, `"`)), "must validate" + rule})
		default:
			refusals = append(refusals, Refusal{Invalid, f, "is invalid: " + detail})
		}
	}
	// Of several refusals of one field the first is kept, and a wrong type explains the others.
	slices.SortStableFunc(refusals, func(a, b Refusal) int { return rank(a) - rank(b) })
	return refusals
}

func rank(r Refusal) int {
	if r.Reason == WrongType || r.Reason == Null {
		return 0
	}
	return 1
}

// visit calls f for v and for everything in it.
func visit(at Field, v any, f func(Field, any)) {
	f(at, v)
	switch v := v.(type) {
	case values.Map:
		for key, child := range v {
			visit(append(slices.Clip(at), key), child, f)
		}
	case []any:
		for i, child := range v {
			visit(append(slices.Clip(at), i), child, f)
		}
	}
}
