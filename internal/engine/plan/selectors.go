package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// SelectorPending is a running component that would have nowhere to run if it selected on a deploy label now.
const SelectorPending finding.Kind = "selector-pending"

// missingOnNodes says why selecting on label would strand a running workload now, if it would.
func (p *planner) missingOnNodes(label string) finding.Message {
	var without []string
	anyHas := false
	for _, n := range p.servedGPUNodes() {
		if n.Labels[label] != "" {
			anyHas = true
		} else if n.Labels[gpuoperator.PresentLabel] == "true" && label == gpuoperator.ClientLabel {
			without = append(without, n.Name)
		}
	}
	switch {
	case len(without) > 0:
		return finding.Messagef("the operator has not put %s on %s yet", label, without)
	case !anyHas:
		return finding.Messagef("the operator has not put %s on any node yet", label)
	}
	return finding.Message{}
}

// holdBackSelectors leaves a new deploy label out of a running component's selectors until nodes have it.
// The record keeps the site's entry, so a later run applies it.
func (p *planner) holdBackSelectors() error {
	forNow, err := p.Record.Site.Normalized()
	if err != nil {
		return err
	}
	pendingBefore := len(p.Pending)
	for _, c := range p.Stack.Components {
		if i := slices.Index(forNow.GPUClients, c.Name); i >= 0 && p.holdsBack(c, "client") {
			forNow.GPUClients = slices.Delete(forNow.GPUClients, i, i+1)
		}
		if operand, selects := forNow.DeploySelectors[c.Name]; selects && p.holdsBack(c, operand) {
			delete(forNow.DeploySelectors, c.Name)
			for _, current := range p.Stack.Operator.Labels() { // it stays with the operand that it follows now
				if p.selectsAlready(c, current) {
					forNow.DeploySelectors[c.Name] = current
				}
			}
		}
	}
	if len(p.Pending) > pendingBefore {
		p.Stack, err = desired.New(p.Stack.Bundle, forNow, p.Stack.Namespace)
	}
	return err
}

// holdsBack reports whether c has to wait for an operand's label, and if so notes that.
func (p *planner) holdsBack(c desired.Component, operand string) bool {
	missing := p.missingOnNodes(gpuoperator.DeployPrefix + operand)
	if p.observed.Objects[c.Filled.Release.Ref()] == nil || missing.IsZero() || p.selectsAlready(c, operand) {
		return false
	}
	f := finding.Errorf(SelectorPending,
		"the selector of %s is left for a later run, or its pods would have nowhere to go: %s", c.Name, missing)
	p.Pending = append(p.Pending, f.About(c.Name, ""))
	return true
}

// selectsAlready reports whether the live release has the operand's label in a selector.
func (p *planner) selectsAlready(c desired.Component, operand string) bool {
	live, _ := flux.ReleaseValues(p.observed.Objects[c.Filled.Release.Ref()], p.observed.Objects) // values that cannot be read select nothing
	return slices.ContainsFunc(c.Scheduling.SelectorPaths(scheduling.Accelerated), func(path values.Path) bool {
		_, selects := values.Get(live, path.Child(gpuoperator.DeployPrefix+operand))
		return selects
	})
}
