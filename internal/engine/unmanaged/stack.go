package unmanaged

import (
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
)

// ToAdopt returns the release that can be adopted as a component of stack, or nil. Where the site names none, that may have any name
// if a cluster can run the chart only once. Of another chart, a release in the same namespace may be anyone's.
func (inv *Inventory) ToAdopt(stack *desired.Stack, c desired.Component) *RunningRelease {
	r := inv.Find(c.Component)
	takesAnyName := c.Singleton && stack.Site.ReleaseNames[c.Name] == ""
	if r.Is(c) || r != nil && takesAnyName && r.Namespace == c.Namespace {
		return r
	}
	return nil
}

// AsAdopted returns filled with the names, and the order of the tolerations, of the releases that it is about to adopt.
// adopted has them by component.
func AsAdopted(filled record.Filled, adopted map[string]*RunningRelease) (_ record.Filled, err error) {
	running := map[string]values.Map{}
	names := map[string]string{}
	for component, r := range adopted {
		running[component] = r.Values
		if r.Name != component {
			names[component] = r.Name
		}
	}
	filled.Edit.Site = siteedit.KeepOrder(filled.Source.Bundle, siteedit.WithReleaseNames(filled.Edit.Site, names), running)
	filled.Stack, err = desired.New(filled.Source.Bundle, filled.Edit.Site, filled.Stack.Namespace)
	return filled, err
}

// Stack returns the running releases in the shape of next, to compare the two. Only charts, names, namespaces and values are theirs.
func (inv *Inventory) Stack(next *desired.Stack) *desired.Stack {
	running := *next
	running.Components = nil
	running.Operator = nil
	for _, c := range next.Components {
		r := inv.Find(c.Component)
		if r == nil {
			continue
		}
		c.Values = r.ValuesBeside(c.Component, c.Values)
		c.Filled.Manifests = nil
		c.ReleaseName = r.Name
		c.Namespace = r.Namespace
		c.FromSecrets = r.FromSecrets
		c.MayHoldSecrets = r.LostItsManager()
		if chart := r.ChartRun(); chart.Name != "" {
			c.Chart.Name = chart.Name
			c.Chart.Version = chart.Version
		}
		running.Components = append(running.Components, c)
		if next.Operator != nil && next.Operator.Component == c.Name {
			operator := *next.Operator
			operator.Namespace = c.Namespace
			operator.Version = c.Chart.Version
			operator.Values = c.Values
			running.Operator = &operator
		}
	}
	return &running
}
