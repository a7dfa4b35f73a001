package validate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// How many values are tried for one problem, and how many renderings one component gets in all.
const (
	maxSuspects   = 3
	maxRenderings = 24
)

// tracer finds the value behind a problem by experiment: it changes a likely one, and renders again.
type tracer struct {
	validator *Validator
	renderer  chart.Renderer
	component desired.Component
	// before are the problems of the component as it is.
	before     []problem
	renderings int
}

// edit is a change to one value. Without a flag, it removes the value.
type edit struct {
	flag  string
	value any
}

// trace returns the value that causes p, or nil, and a fix. A fix that is a flag has been seen to work.
func (t *tracer) trace(ctx context.Context, p problem) (values.Path, finding.Fix) {
	all := t.values(ctx)
	for _, path := range suspects(all, p) {
		current, _ := values.Get(all, path)
		_, given := values.Get(t.component.Tree(), path)
		for _, e := range cures(p, current, given) {
			if after, rendered := t.try(ctx, path, e); rendered && !has(after, p) && !t.addsTo(after) {
				return path, t.fix(path, e)
			}
		}
		if text, isText := current.(string); isText && t.reaches(ctx, path, p) {
			if v, _ := p.Field.In(p.object); p.Reason == WrongType && v != any(text) {
				return path, finding.Advise("the chart writes %s without quotes: give it a value that YAML reads as text, "+
					"or use a version of the chart that quotes it", path)
			}
			return path, finding.Advise("correct the value %s", path)
		}
	}
	switch {
	case p.Reason == NotServed:
		return nil, finding.Advise("add what brings that API to the recipe or the cluster, or use an API version that is served")
	case p.doc.IsManifest():
		return nil, finding.Advise("correct the manifest, and build the bundle again")
	}
	return nil, finding.Advise("correct the values that %s reads, or use another version of the chart", p.doc.Template)
}

// values returns the component's values and manifests, over the chart's defaults.
func (t *tracer) values(ctx context.Context) values.Map {
	var defaults values.Map
	if t.component.HasChart() {
		if c, err := t.renderer.Finder.Find(ctx, t.component.Chart); err == nil {
			defaults, _ = c.Defaults(t.component.Values) // it has been rendered with these
		}
	}
	return values.Merge(defaults, t.component.Tree())
}

// suspects lists the values whose path ends most like the field, or like the list that the field is in.
func suspects(all values.Map, p problem) []values.Path {
	if p.Reason == NotServed {
		return nil
	}
	var keys, lists []string
	for i, step := range p.Field {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		} else if list, isKey := p.Field[i-1].(string); isKey {
			lists = append(lists, list)
		}
	}
	rendered, _ := p.Field.In(p.object)
	scores := map[string]int{}
	var paths []values.Path
	var walk func(values.Path, values.Map)
	walk = func(at values.Path, m values.Map) {
		for key, v := range m {
			path := at.Child(key)
			if isManifest := strings.Contains(path[0], "/"); isManifest != p.doc.IsManifest() || isManifest && path[0] != p.object.Key() {
				continue
			}
			score := 2 * commonEnd(path, keys)
			if list, isList := v.([]any); isList && len(list) > 0 && slices.ContainsFunc(lists, isEndOf(key)) {
				score = max(score, 1)
			}
			if isSourceOf(v, rendered, p.Reason) {
				score += 3
			}
			if score > 0 {
				paths = append(paths, path)
				scores[path.String()] = score
			}
			if child, isMap := v.(values.Map); isMap {
				walk(path, child)
			}
		}
	}
	walk(nil, all)
	slices.SortFunc(paths, func(a, b values.Path) int {
		if more := scores[b.String()] - scores[a.String()]; more != 0 {
			return more
		}
		return strings.Compare(a.String(), b.String())
	})
	return paths[:min(len(paths), maxSuspects)]
}

// isEndOf matches env for the key extraEnv.
func isEndOf(key string) func(string) bool {
	return func(list string) bool { return strings.HasSuffix(strings.ToLower(key), strings.ToLower(list)) }
}

func commonEnd(a, b []string) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// isSourceOf reports whether a value looks like what was rendered. Booleans and nulls are too common to tell.
func isSourceOf(v, rendered any, reason Reason) bool {
	if kind := typeOf(v); kind != "a string" && kind != "a number" || v == "" {
		return false
	}
	text := fmt.Sprint(v)
	if image, _ := rendered.(string); reason == BadImage {
		return strings.Contains(image, text) && (!isImage(text) && !isImage("image:"+text) || strings.HasPrefix(image, text))
	}
	return text == fmt.Sprint(rendered)
}

// cures lists the edits that may remove p, the least drastic first. given says that the value is not just the chart's default.
func cures(p problem, current any, given bool) (edits []edit) {
	if p.Reason == WrongType {
		switch v := current.(type) {
		case string:
			if n, err := strconv.ParseInt(v, 10, 64); err == nil {
				edits = append(edits, edit{"--set", n})
			} else if v == "true" || v == "false" {
				edits = append(edits, edit{"--set", v == "true"})
			}
			return edits // to remove a version or a name would change what runs
		case bool, int64, float64:
			edits = append(edits, edit{"--set-string", fmt.Sprint(v)})
		}
	}
	if _, isText := current.(string); isText && p.Reason != UnknownField {
		return nil
	}
	if given {
		edits = append(edits, edit{})
	}
	if current != nil && (p.Reason == Null || p.Reason == UnknownField) {
		edits = append(edits, edit{flag: "--set"})
	}
	return edits
}

// try renders the component with one edit. rendered is false if that fails, or the renderings are used up.
func (t *tracer) try(ctx context.Context, path values.Path, e edit) (_ []problem, rendered bool) {
	docs := t.render(ctx, path, e)
	after, err := t.validator.docs(ctx, docs)
	return after.problems, docs != nil && !after.unparsed && err == nil
}

func (t *tracer) render(ctx context.Context, path values.Path, e edit) []*chart.Doc {
	if t.renderings++; t.renderings > maxRenderings {
		return nil
	}
	s := scan.Subject(t.component)
	s.Tree = values.DeepCopy(s.Tree)
	if e.flag == "" {
		values.Delete(s.Tree, path)
	} else {
		values.Set(s.Tree, path, e.value)
	}
	docs, _ := t.renderer.Render(ctx, s) // an edit that the chart refuses shows nothing
	return docs
}

// reaches reports whether text put at path arrives in the problem's field.
func (t *tracer) reaches(ctx context.Context, path values.Path, p problem) bool {
	const marker = "aicr-marker"
	for _, doc := range t.render(ctx, path, edit{"--set-string", marker}) {
		if doc.Template != p.doc.Template || doc.IsCRD() {
			continue
		}
		objects, _ := doc.Objects()
		for _, o := range objects {
			if v, _ := p.Field.In(o); o.Kind() == p.object.Kind() && strings.Contains(fmt.Sprint(v), marker) {
				return true
			}
		}
	}
	return false
}

func has(problems []problem, p problem) bool {
	return slices.ContainsFunc(problems, func(other problem) bool { return other.id() == p.id() })
}

// addsTo reports whether an edit has brought a new problem.
func (t *tracer) addsTo(after []problem) bool {
	return slices.ContainsFunc(after, func(p problem) bool { return !has(t.before, p) })
}

func (t *tracer) fix(path values.Path, e edit) finding.Fix {
	if e.flag == "" {
		return finding.Advise("correct or remove the value %s, where the recipe, a flag or the site sets it", path)
	}
	alone := values.Map{}
	values.Set(alone, path, fmt.Sprint(e.value))
	text := "null"
	if e.value != nil {
		if len(redact.Paths(alone)) > 0 {
			return finding.Advise("give %s:%s with %s", t.component.Name, path, e.flag)
		}
		text = fmt.Sprint(e.value)
	}
	flag := finding.Flag{Name: e.flag, Value: fmt.Sprintf("%s:%s=%s", t.component.Name, path, text)}
	if values.Covered(t.component.Placeholders, path) {
		return finding.Install(flag)
	}
	return finding.Fix{BundleFlags: []finding.Flag{flag}}
}
