package placement

import (
	"slices"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// DoubtfulRule is an exclusion, a deploy label or a pool to share whose selector is likely a mistake.
const DoubtfulRule finding.Kind = "doubtful-rule"

func (e *evaluation) checkNodeRules() {
	var partialExclusions []gpuoperator.NodeRule
	for _, rule := range e.Stack.NodeRules() {
		switch {
		case !slices.ContainsFunc(e.Nodes, func(n node.Node) bool { return matchesAny(n, rule) }):
			next := "run aicr install again once such a node has joined"
			if e.Stack.Site.Enforce {
				next = "it will hold for one that joins"
			}
			e.report(finding.Warningf(DoubtfulRule, "%s matches no node; %s", rule, next))
		case !rule.Deploy && !rule.Shares() && e.coverAllGPUNodes(rule):
			e.report(finding.Warningf(DoubtfulRule, "%s matches every GPU node", rule))
		case rule.Excludes():
			partialExclusions = append(partialExclusions, rule)
		}
		if key, found := rule.OperandWrittenKey(); found {
			e.report(finding.Warningf(DoubtfulRule, "%s rests on %s, which the operands write, so it can stop matching "+
				"once they have left the node; a label of your own is safer", rule, key))
		}
	}
	if e.coverAllGPUNodes(partialExclusions...) {
		e.report(finding.Warningf(DoubtfulRule, "together, the exclusions match every GPU node"))
	}
}

func matchesAny(n node.Node, rules ...gpuoperator.NodeRule) bool {
	return slices.ContainsFunc(rules, func(rule gpuoperator.NodeRule) bool { return rule.Matches(n.Labels) })
}

func (e *evaluation) coverAllGPUNodes(rules ...gpuoperator.NodeRule) bool {
	return slices.ContainsFunc(e.Nodes, hasGPU) &&
		!slices.ContainsFunc(e.Nodes, func(n node.Node) bool { return n.HasGPU && !matchesAny(n, rules...) })
}
