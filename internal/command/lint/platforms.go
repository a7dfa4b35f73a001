package lint

import (
	"context"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/recipe"
)

// DeadPlatformValue is a platform's value that does not reach the chart's output.
const DeadPlatformValue finding.Kind = "dead-platform-value"

// platformValues are what one platform, or one rule, sets in a component.
type platformValues struct {
	// of is like "the platform k3s".
	of       string
	tree     values.Map
	severity finding.Severity
}

// componentNames adds to the registry's own components those that its platforms have values for.
func (s Scope) componentNames() []string {
	names := s.Registry.Names()
	for _, p := range s.Registry.OwnPlatforms().Platforms {
		for _, name := range p.Values.Components() {
			names = addOnce(names, name)
		}
	}
	return names
}

// platformsOf returns what is to be proven against c. A built-in platform that does not fit a user's chart is only a warning,
// since that user may never choose it.
func (s Scope) platformsOf(c recipe.Component) (out []platformValues) {
	if c.Chart.Name == "" {
		return nil
	}
	builtinSeverity := finding.Error
	if s.Recipe != "" || s.OwnRegistry {
		builtinSeverity = finding.Warning
	}
	own := s.Registry.OwnPlatforms()
	catalog := own.Over(recipe.BuiltinPlatforms())
	for i, p := range catalog.For([]platform.Component{{Name: c.Name, Chart: c.Chart.Name}}).Platforms {
		severity := builtinSeverity
		if i < len(own.Platforms) {
			severity = finding.Error
		}
		if tree := p.Values[c.Name]; tree != nil {
			out = append(out, platformValues{"the platform " + p.Name, tree, severity})
		}
	}
	for _, rule := range catalog.Follows {
		if rule.Component == c.Name || rule.Component == c.Chart.Name {
			tree := values.Map{}
			values.Set(tree, rule.Path, rule.Value)
			out = append(out, platformValues{"what follows from " + rule.Cause(), tree, builtinSeverity})
		}
	}
	return out
}

// checkPlatforms renders each platform, and again with one value changed at a time. The value is proven if the output changes with it.
func (o *outcome) checkPlatforms(ctx context.Context, renderer chart.Renderer, subject chart.Subject) {
	render := func(tree values.Map) (map[string]string, error) {
		changed := subject
		changed.Tree = tree
		docs, err := renderer.Render(ctx, changed)
		texts := map[string]string{}
		for _, doc := range docs {
			texts[doc.Template] += doc.Text
		}
		return texts, err
	}
	var random []string // templates that differ between two runs, and so prove nothing
	if len(o.platforms) > 0 {
		once, _ := render(subject.Tree) // the caller has rendered this already
		again, _ := render(subject.Tree)
		random = differing(once, again)
	}
	for _, p := range o.platforms {
		report := func(path, format string, args ...any) {
			f := finding.Finding{Kind: DeadPlatformValue, Severity: p.severity, Message: finding.Messagef(format, args...)}
			o.findings = append(o.findings, f.About(subject.Name, path))
		}
		tree := values.Merge(subject.Tree, platform.Under(nil, p.tree, subject.Tree))
		applied, err := render(tree)
		if err != nil {
			report(subject.Chart.Name, "the chart does not render with the values of %s: %s", p.of, err)
			continue
		}
		for _, leaf := range values.Leaves(p.tree) {
			reaches := slices.ContainsFunc(withOtherValue(tree, leaf), func(other values.Map) bool {
				texts, err := render(other)
				return err == nil && slices.ContainsFunc(differing(applied, texts), func(t string) bool { return !slices.Contains(random, t) })
			})
			if reaches {
				o.platformValues++
			} else {
				report(leaf.String(), "%s sets this value, and the chart %s %s renders the same without it: correct the path, or remove it",
					p.of, subject.Chart.Name, subject.Chart.Version)
			}
		}
	}
}

// withOtherValue returns tree without the value at path, and then with another one there, for a value that is the chart's default.
func withOtherValue(tree values.Map, path values.Path) []values.Map {
	without := values.DeepCopy(tree)
	changed := values.DeepCopy(tree)
	values.Delete(without, path)
	switch v, _ := values.Get(tree, path); v := v.(type) {
	case bool:
		values.Set(changed, path, !v)
	case int64:
		values.Set(changed, path, v+1)
	case string, float64:
		values.Set(changed, path, fmt.Sprint(v, "1"))
	default:
		return []values.Map{without}
	}
	return []values.Map{without, changed}
}

// differing lists the templates whose output is not the same in a and b.
func differing(a, b map[string]string) (templates []string) {
	for _, texts := range []map[string]string{a, b} {
		for template := range texts {
			if a[template] != b[template] {
				templates = addOnce(templates, template)
			}
		}
	}
	return templates
}
