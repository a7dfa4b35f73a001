package install

import (
	"context"

	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/plan"
)

// guarded returns an Applier's Running that first sees a driver upgrade through, and then waits for the rest of the pods.
func guarded(
	cluster command.Cluster, watch *status.Watch, options Options,
) func(context.Context, *plan.Plan, bool) ([]apply.Readiness, error) {
	upgrade := rollout.NewGuard(cluster, watch, rollout.Options{ReplacesPods: options.Undoes, IsProven: options.Undoes})
	return func(ctx context.Context, p *plan.Plan, releasesAreReady bool) ([]apply.Readiness, error) {
		if p.Stack.Operator == nil {
			return watch.Progress(ctx, p, releasesAreReady)
		}
		round, err := upgrade.Step(ctx, p.Stack)
		switch {
		case err != nil:
			return nil, err
		case round.Phase == guard.Idle:
			return watch.Progress(ctx, p, releasesAreReady)
		case round.Phase == guard.Failed, round.Phase == guard.Blocked && releasesAreReady:
			return nil, &status.FaultError{Findings: round.Findings, IsGuarded: true}
		}
		return []apply.Readiness{round.Readiness}, nil
	}
}
