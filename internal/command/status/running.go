package status

import (
	"cmp"
	"context"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// running is a stack's live workloads, and what is wrong with them.
type running struct {
	objects                                          []object.Object
	placement, unready, driverFaults, awaitsOperator []finding.Finding
}

// judgeWorkloads gives the placement engine the live workloads. With an error it still returns what the values tell.
func judgeWorkloads(ctx context.Context, cluster command.Cluster, p *plan.Plan, nodes []node.Node) (running, error) {
	live, unread, err := observe.Workloads(ctx, cluster.Client, p.Stack)
	workloads := workload.OfStack(p.Stack, live)
	in := placement.Input{Stack: p.Stack, Workloads: workloads, Nodes: nodes, Live: p.Live(), HasLeftovers: len(p.Leftovers) > 0}
	var unchecked []finding.Finding
	if err == nil {
		in.Live, unchecked, err = observe.WithRuntimeClasses(ctx, cluster.Client, in.Live, workloads)
	}
	verdict := placement.Evaluate(in)
	findings := slices.Concat(verdict.Findings, unchecked)
	if len(unread) > 0 {
		findings = append(findings, finding.Warningf(plan.NotChecked, "without permission to list %s, the values stand in for them", unread))
	}
	return running{
		objects: live, placement: findings, unready: health.Unready(p.Stack, live, nodes),
		awaitsOperator: health.AwaitsOperator(findings, workloads),
		driverFaults: slices.Concat(
			health.DriverFaults(findings, workloads), health.AwaitsLabels(verdict.Unlabelled), health.AwaitsPools(p.Stack, live, nodes)),
	}, err
}

func (r running) rollout(ctx context.Context, cluster command.Cluster, operator gpuoperator.Operator) (health.Rollout, error) {
	kind, _ := operator.Policy()
	policies, err := kube.ListAs[health.Policy](ctx, cluster.Client, kind, kube.Filter{})
	return health.RolloutOf(operator, policies, r.objects, r.driverFaults), err
}

// Causes returns what keeps a stack's pods from running, for a wait that has failed. With an error it still returns what it has found.
func Causes(ctx context.Context, cluster command.Cluster, p *plan.Plan) ([]finding.Finding, error) {
	nodes, err := observe.Nodes(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	live, err := judgeWorkloads(ctx, cluster, p, nodes)
	causes := finding.Select(live.placement, finding.IsError)
	pods, podsErr := observe.Pods(ctx, cluster.Client, p.Stack)
	return append(pods.Findings(nodes), causes...), cmp.Or(err, podsErr)
}
