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

// endedEarly says what a wait that has ended at a fault leaves open.
func endedEarly(p *Prepared, fault *status.FaultError) []finding.Finding {
	f := finding.Notef(plan.NotChecked, "the wait has ended at a fault that no waiting cures; Flux and the operator carry on")
	f.Fix = finding.Advise("once it is fixed, run the same command again")
	switch {
	case fault.IsGuarded && len(p.Deletes) == 0: // its findings say what is held, and how to go on
		return nil
	case fault.IsGuarded:
		f.Message = finding.Messagef("nothing was deleted yet")
	case len(p.Deletes) > 0:
		f.Message = finding.Messagef("%s, and nothing was deleted yet", f.Message)
	}
	return []finding.Finding{f}
}
