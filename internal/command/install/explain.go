package install

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// explain adds to an error from applying what the cluster shows about it.
func explain(ctx context.Context, cluster command.Cluster, p *Prepared, err error) error {
	if !errors.As(err, new(apply.NotReadyError)) {
		return cluster.ExplainStuck(ctx, err)
	}
	ctx, cancel := context.WithTimeout(ctx, command.ExplainTimeout)
	defer cancel()
	causes, readErr := status.Causes(ctx, cluster, p.Plan)
	causes = finding.Distinct(append(finding.Select(p.Shown, finding.IsFailure), causes...))
	if readErr != nil {
		causes = append(causes, finding.Notef(plan.NotChecked, "other causes could not be looked for: %s", readErr))
	}
	return &finding.ExplainedError{Err: err, Findings: causes}
}
