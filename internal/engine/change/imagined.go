package change

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// inNoPool names the imagined node that no pool selects.
const inNoPool = "the GPU nodes in no pool"

// imagineNodes returns one GPU node for each pool of the stacks, and one in none. Each is named as a sentence would have it.
func imagineNodes(stacks ...*desired.Stack) (nodes []node.Node) {
	for _, st := range stacks {
		for _, driver := range st.Drivers() {
			name := "the GPU nodes with " + labels.Set(driver.Selector).String()
			if len(driver.Selector) > 0 && !slices.ContainsFunc(nodes, func(n node.Node) bool { return n.Name == name }) {
				nodes = append(nodes, node.Node{Name: name, Labels: driver.Selector, HasGPU: true})
			}
		}
	}
	return append(nodes, node.Node{Name: inNoPool, HasGPU: true})
}

// withoutNodeRules is for imagined nodes. A rule like pool!=a would match one by the labels that it lacks, and hide its effect.
func withoutNodeRules(st *desired.Stack) *desired.Stack {
	if st == nil {
		return nil
	}
	bare := *st
	bare.Site.ExcludeNodes = nil
	bare.Site.DeployLabels = nil
	bare.Site.Sharing = nil
	return &bare
}

// beyondImaginedNodes reports what takes a driver from nodes that only a real list could name.
func (c *comparison) beyondImaginedNodes() (findings []finding.Finding) {
	before := c.Before.Stack
	if !c.NodesUnknown || before == nil || before.Operator == nil || c.After.Operator == nil || !before.Operator.ManagesDriver() {
		return nil
	}
	// Without --enforce it is aicr label that applies a rule, and that asks.
	for _, rule := range c.After.NodeRules() {
		isNew := !slices.ContainsFunc(before.NodeRules(), func(r gpuoperator.NodeRule) bool { return r.String() == rule.String() })
		if rule.KeepsOff("driver") && c.After.Site.Enforce && (isNew || !before.Site.Enforce) {
			const format = "this leaves the GPU nodes with %s without a driver, as --enforce applies the rule; that stops any GPU workload there"
			findings = append(findings, finding.Warningf(RemovesDriver, format, rule.Selector).About("", rule.String()).Asking())
		}
	}
	was, now := c.configOf(before, gpuoperator.Driver{}), c.configOf(c.After, gpuoperator.Driver{})
	for _, lost := range scheduling.Additions(now.tolerations, was.tolerations) {
		const format = "the driver no longer tolerates %s, so a node with that taint is left without one; --nodes FILE shows which"
		f := finding.Warningf(UnknownEffect, format, lost).About("", lost.String()).Asking()
		f.Taint = lost.String()
		findings = append(findings, f)
	}
	return findings
}
