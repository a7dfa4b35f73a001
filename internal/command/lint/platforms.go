package lint

import (
	"context"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/unused"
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
	builtin, err := recipe.BuiltinComponent(c.Name, c.Aliases, recipe.Chart{Name: c.Chart.Name})
	if err == nil && builtin != nil && builtin.Chart.Version != c.Chart.Version {
		builtinSeverity = finding.Note // the platforms are written for the built-in version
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

// checkPlatforms renders each platform. A value is proven if the output changes with it.
func (o *outcome) checkPlatforms(ctx context.Context, subject chart.Subject) {
	for _, p := range o.platforms {
		report := func(path, format string, args ...any) {
			o.findings = append(o.findings, finding.Errorf(DeadPlatformValue, format, args...).As(p.severity).About(subject.Name, path))
		}
		applied := subject
		applied.Tree = values.Merge(subject.Tree, platform.Under(nil, p.tree, subject.Tree))
		if _, err := o.renderer.Render(ctx, applied); err != nil {
			report(subject.Chart.Name, "the chart does not render with the values of %s: %s", p.of, err)
			continue
		}
		leaves := values.Leaves(p.tree)
		dead := unused.Among(ctx, o.renderer, applied, leaves)
		o.platformValues += len(leaves) - len(dead)
		for _, leaf := range dead {
			report(leaf.String(), "%s sets this value, and the chart %s %s renders the same without it: correct the path, or remove it",
				p.of, subject.Chart.Name, subject.Chart.Version)
		}
	}
}
