package change

import (
	"slices"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
)

// Readiness says what stalls an upgrade that is under way, as errors, and what else would stall the next one, as warnings.
// It goes by the nodes that the operator has given an upgrade state. pods and workloads are nil without a cluster.
func Readiness(stack *desired.Stack, nodes []node.Node, pods *DriverPods, workloads *upgrade.Workloads) []finding.Finding {
	c := newComparison(Input{After: stack, Nodes: nodes, DriverPods: pods, Workloads: workloads})
	var now, next []upgrade.Node
	for _, n := range c.nodes {
		driver, has := c.now[n.Name].Driver()
		if !has || !c.runsDriver(n) {
			continue
		}
		one := c.upgradeNode(n, driver)
		if one.AwaitsEviction() {
			one.Need = upgrade.Eviction
		}
		if pod, seen := pods.on(n.Name); seen && pods.SawRevisions {
			one.Need = c.needOf(outcome{effect: pod.Outdated}, n)
		}
		now = append(now, one)
		one.Need = upgrade.Eviction
		next = append(next, one)
	}
	if len(upgrade.Automatic(next)) == 0 {
		return nil
	}

	stalled := upgrade.Forecast(now, workloads, slices.ContainsFunc(nodes, node.Node.IsHeldByAicr)).Stalls
	isSaid := map[string]bool{}
	for _, stall := range stalled {
		isSaid[stall.Node] = true
	}
	later := slices.DeleteFunc(upgrade.Forecast(next, workloads, false).Stalls, func(s upgrade.Stall) bool { return isSaid[s.Node] })

	findings := upgrade.Findings("the driver upgrade that is under way", stalled)
	for _, f := range upgrade.Findings("the next driver upgrade", later) {
		findings = append(findings, f.As(finding.Warning))
	}
	return append(findings, c.aboutWorkloads(next)...)
}
