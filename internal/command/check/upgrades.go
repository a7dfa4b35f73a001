package check

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// checkUpgrades says what stalls a driver upgrade, or would. The cluster's pods say nothing of the nodes in a file.
func (o Options) checkUpgrades(ctx context.Context, nodes []node.Node) ([]finding.Finding, error) {
	isUpgraded := func(n node.Node) bool { return n.Labels[gpuoperator.UpgradeStateLabel] != "" }
	if o.Stack.Operator == nil || !slices.ContainsFunc(nodes, isUpgraded) {
		return nil, nil
	}
	if o.Client == nil || o.NodesFile != "" {
		return change.Readiness(o.Stack, nodes, nil, nil), nil
	}
	pods, err := observe.DriverPods(ctx, o.Client, o.Stack.Operator.Namespace)
	if err != nil {
		return nil, err
	}
	workloads, err := observe.Evictees(ctx, o.Client, nil)
	return change.Readiness(o.Stack, nodes, pods, workloads), err
}
