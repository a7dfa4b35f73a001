package unused

import (
	"slices"
	"strings"
	"sync"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/render/chart"
)

// experiment changes values, many at a time, and looks at whether the rendering follows.
type experiment struct {
	tree   values.Map
	render func(values.Map) ([]*chart.Doc, error)
	// first and second both render tree. Where they differ, the chart makes up passwords or certificates.
	first, second func() ([]string, error)
}

func newExperiment(tree values.Map, render func(values.Map) ([]*chart.Doc, error)) *experiment {
	e := &experiment{tree: tree, render: render}
	asGiven := func() ([]string, error) { return e.texts(tree) }
	e.first = sync.OnceValues(asGiven)
	e.second = sync.OnceValues(asGiven)
	return e
}

func (e *experiment) texts(tree values.Map) (texts []string, err error) {
	docs, err := e.render(tree)
	for _, doc := range docs {
		texts = append(texts, doc.Text)
	}
	return texts, err
}

// withoutEffect returns the paths whose values can be altered, and removed, with no change to the rendering.
// Both are tried: removing a false changes nothing, and neither does altering a text that is only tested for being there.
func (e *experiment) withoutEffect(paths []values.Path) []values.Path {
	if len(paths) == 0 {
		return nil
	}
	tree := values.DeepCopy(e.tree)
	for _, p := range paths {
		v, _ := values.Get(tree, p)
		values.Set(tree, p, altered(v, marker(p)))
	}
	texts, err := e.texts(tree)
	// Most unknown keys are labels and the like, which a chart passes on. One rendering clears them all.
	unseen := slices.DeleteFunc(slices.Clone(paths), func(p values.Path) bool {
		mark := marker(p)
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, mark) })
	})
	if len(unseen) < len(paths) {
		return e.withoutEffect(unseen)
	}
	if _, err := e.first(); err != nil {
		return nil
	}
	if err == nil && e.isUnchanged(texts) && e.canRemove(paths) {
		return paths
	}
	if len(paths) == 1 {
		return nil
	}
	half := len(paths) / 2
	return slices.Concat(e.withoutEffect(paths[:half]), e.withoutEffect(paths[half:]))
}

func (e *experiment) canRemove(paths []values.Path) bool {
	tree := values.DeepCopy(e.tree)
	for _, p := range paths {
		values.Delete(tree, p)
	}
	texts, err := e.texts(tree)
	return err == nil && e.isUnchanged(texts)
}

// isUnchanged compares texts with the rendering of the values as given, but for the lines that differ on every run.
func (e *experiment) isUnchanged(texts []string) bool {
	first, _ := e.first()
	if slices.Equal(first, texts) {
		return true
	}
	second, _ := e.second()
	if len(texts) != len(first) || len(second) != len(first) {
		return false
	}
	for i := range texts {
		if texts[i] != first[i] && !sameSteadyLines(texts[i], first[i], second[i]) {
			return false
		}
	}
	return true
}

func sameSteadyLines(text, first, second string) bool {
	lines := strings.Split(text, "\n")
	a := strings.Split(first, "\n")
	b := strings.Split(second, "\n")
	if len(lines) != len(a) || len(b) != len(a) {
		return false
	}
	for i := range lines {
		if a[i] == b[i] && lines[i] != a[i] {
			return false
		}
	}
	return true
}

func marker(p values.Path) string { return "aicr" + values.Digest(p.String()) }

// altered returns another value, of the same type where it can, with mark in each text.
func altered(v any, mark string) any {
	switch v := v.(type) {
	case bool:
		return !v
	case int64:
		return v + 1
	case float64:
		return v + 1
	case []any:
		if len(v) == 0 {
			return []any{mark}
		}
		out := make([]any, len(v))
		for i := range v {
			out[i] = altered(v[i], mark)
		}
		return out
	case values.Map:
		if len(v) == 0 {
			return values.Map{mark: mark}
		}
		out := values.Map{}
		for key := range v {
			out[key] = altered(v[key], mark)
		}
		return out
	}
	return mark
}
