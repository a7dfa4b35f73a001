package lint

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/internal/render/unused"
)

// lint checks the component as the recipe has it, and again with its optional workloads switched on.
func (o *outcome) lint(ctx context.Context) error {
	o.substituteChart(ctx)
	c := o.component
	traits := c.Traits
	traits.Dead = nil // lint reports those too
	asGiven := values.DeepCopy(c.Values)
	if _, err := componentspec.TakeParameters(c.LabelParameters, asGiven); err != nil {
		return err
	}
	trees := []values.Map{asGiven}
	if allOn := withSwitchesOn(asGiven, traits); !values.Equal(allOn, asGiven) {
		trees = append(trees, allOn)
	}
	for i, tree := range trees {
		subject := chart.Subject{Name: c.Name, Namespace: c.Namespace, Chart: c.Chart, Tree: tree, Manifests: c.Manifests}
		v := variant{outcome: o, subject: subject, rules: traits.Active(tree, nil)}
		if err := v.lint(ctx); err != nil {
			return err
		}
		if i == 0 { // the switches that lint turns on are not the user's values
			o.findings = append(o.findings, unused.Find(ctx, o.renderer, subject, traits.Rules)...)
			o.checkPlatforms(ctx, subject)
		}
	}
	return nil
}

// substituteChart takes the built-in chart where an entry of NVIDIA's names a version that cannot be had.
func (o *outcome) substituteChart(ctx context.Context) {
	named := o.component.Chart
	builtin := o.component.Traits.Known
	if named.Name == "" || builtin.Name == "" || builtin == named {
		return
	}
	if _, err := o.renderer.Finder.Find(ctx, named); errors.Is(err, chart.ErrUnavailable) {
		f := finding.Notef(Substituted, "%s: %s %s could not be had, so %s %s was checked in its place",
			o.component.Name, named.Name, named.Version, builtin.Name, builtin.Version)
		o.findings = append(o.findings, f.About(o.component.Name, named.Name))
		o.component.Chart = builtin
	}
}

func withSwitchesOn(tree values.Map, traits componentspec.Traits) values.Map {
	tree = values.DeepCopy(tree)
	// NVIDIA's registry serves many recipes, so what the values beside it turn off is checked too.
	isNVIDIAs := traits.Known.Name != ""
	for _, s := range traits.Switches {
		if _, chosen := values.Get(tree, s.Value); !chosen && !s.Default || chosen && isNVIDIAs {
			values.Set(tree, s.Value, true)
		}
	}
	return tree
}

// variant is a component under one set of values.
type variant struct {
	*outcome
	subject chart.Subject
	rules   componentspec.Rules
}

// report adds a finding about subject, with the registry lines that fix it.
func (v variant) report(f finding.Finding, subject, registryLines string) {
	v.findings = append(v.findings, f.About(v.subject.Name, subject).WithFix(finding.Fix{Registry: registryLines}))
}

func (v variant) lint(ctx context.Context) error {
	if v.checkVersionLabels(ctx) {
		v.subject.Chart.PlainVersion = true // so that one run finds all the lines that the entry lacks
	}
	scanned, err := scan.Run(ctx, v.renderer, v.subject, v.rules)
	if err != nil {
		return err
	}
	problems := slices.Concat(scanned.Problems, scanned.MarkedProblems)
	v.findings = append(v.findings, scan.Findings(v.subject, problems)...)
	if len(problems) > 0 {
		return nil // the markers in a template that does not parse cannot be traced
	}
	resources, _ := scan.CustomResourcePaths(ctx, v.renderer, v.subject, v.rules) // where a chart refuses the markers, the scan's word stands
	for path := range resources {
		scanned.Reached[path] = true
	}
	for _, t := range v.rules.Tolerations {
		v.checkReach(scanned, t.Path, t.Class, "tolerationPaths")
	}
	for _, s := range v.rules.Selectors {
		v.checkReach(scanned, s.Path, s.Class, "nodeSelectorPaths")
	}
	gates, err := v.rules.Gates(v.subject.Name, v.subject.Tree)
	if err != nil {
		return err
	}
	for _, w := range scanned.Workloads {
		v.checkClass(w)
		v.checkBase(w, gates)
	}
	if err := v.proposePaths(ctx, scanned.Workloads, gates); err != nil {
		return err
	}
	err = v.checkImages(ctx)
	v.checkPrivileges(scanned.Docs)
	return err
}
