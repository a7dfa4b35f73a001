package unmanaged

import (
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
)

// KeepOrder returns filled with the tolerations in the order of the releases that it is about to adopt.
func KeepOrder(filled record.Filled, adopted []*RunningRelease) (_ record.Filled, err error) {
	running := map[string]values.Map{}
	for _, r := range adopted {
		running[r.Name] = r.Values
	}
	filled.Edit.Site = siteedit.KeepOrder(filled.Source.Bundle, filled.Edit.Site, running)
	filled.Stack, err = desired.New(filled.Source.Bundle, filled.Edit.Site, filled.Stack.Namespace)
	return filled, err
}

// Stack returns the running releases in the shape of next, to compare the two. Only charts, namespaces and values are theirs.
func (s *Inventory) Stack(next *desired.Stack) *desired.Stack {
	running := *next
	running.Components = nil
	running.Operator = nil
	for _, c := range next.Components {
		r := s.Find(c.Component)
		if r == nil {
			continue
		}
		c.Values = r.ValuesBeside(c.Component, c.Values)
		c.Filled.Manifests = nil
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
