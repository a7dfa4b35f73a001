package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// healthCheck is what one reading of a cluster's status comes to.
type healthCheck struct {
	// problem is nil for a cluster that runs the bundle, and is healthy.
	problem error
	// final says that waiting will not help.
	final bool
	// unanswered says that the status could not be read.
	unanswered bool
	// progress grows with each release and each node that gets where it is going.
	progress int
}

func (r *installer) checkHealth(ctx context.Context, s *step) (check healthCheck, recorded record.Record) {
	if s.watch == nil {
		watching, stop := context.WithCancel(ctx)
		s.watch = status.NewWatch(watching, s.cluster())
		s.stopWatch = stop
	}
	seen, err := s.watch.Status(ctx)
	if err != nil {
		return healthCheck{problem: err, final: kube.IsForbidden(err), unanswered: true}, recorded
	}
	s.runs = seen.Bundle
	check = judgeHealth(s.isDelivered(seen.Record(), r.Bundle.Identity), seen)
	check.progress = progressOf(seen)
	return check, seen.Record()
}

func progressOf(seen *status.Report) int {
	progress := seen.GPUNodes[diagnosis.Working]
	for _, release := range seen.Releases {
		if release.State == flux.Ready {
			progress++
		}
	}
	for _, operand := range seen.Operands {
		progress += int(operand.Updated)
	}
	return progress
}

// endWatch stops the watch that checkHealth has started.
func (s *step) endWatch() {
	if s.watch != nil {
		s.stopWatch()
		s.watch = nil
	}
}

// judgeHealth takes what aicr status has found. That already counts a Ready from before the change as not ready.
func judgeHealth(delivered bool, seen *status.Report) healthCheck {
	if !delivered {
		return healthCheck{problem: errors.New("something else has changed its bundle or its site since"), final: true}
	}
	failures := finding.Select(seen.Findings, finding.IsError)
	if progress := finding.Select(seen.Findings, diagnosis.IsProgress); len(failures) == 0 && len(progress) > 0 {
		return healthCheck{problem: asError(progress)}
	}
	if len(failures) == 0 {
		return healthCheck{}
	}
	// While Git's objects are still arriving, a failure may be that of the bundle before. So may a node's, while a release is on its way.
	arriving := slices.ContainsFunc(failures, finding.OfKind(plan.Drifted))
	hasFailed := slices.ContainsFunc(seen.Releases, func(r health.ReleaseStatus) bool { return r.State == flux.Failed })
	areReady := !slices.ContainsFunc(seen.Releases, func(r health.ReleaseStatus) bool { return r.State != flux.Ready })
	isCertain := areReady && slices.ContainsFunc(seen.Faults, func(f diagnosis.Fault) bool { return f.Certain })
	mayPass := slices.ContainsFunc(failures, func(f finding.Finding) bool { return !f.Fix.HasCommand() || seen.IsFault(f) })
	return healthCheck{problem: asError(failures), final: (hasFailed || isCertain || !mayPass) && !arriving}
}

// asError returns an error that reads as the gravest of findings, and carries them all.
func asError(findings []finding.Finding) error {
	first := findings[max(0, slices.IndexFunc(findings, finding.IsError))]
	return &finding.ExplainedError{Err: errors.New(first.Message.String()), Findings: findings}
}

func (r *installer) awaitHealth(ctx context.Context, s *step) error {
	deadline := time.Now().Add(r.Timeout)
	furthest := 0
	mayHaveSoaked := !s.needsWrite && r.mayTrustEarlierSoak(s.wave)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		check, recorded := r.checkHealth(ctx, s)
		if check.progress > furthest {
			furthest = check.progress
			deadline = time.Now().Add(r.Timeout)
		}
		switch {
		case check.problem == nil:
			s.healthySince = time.Now()
			if mayHaveSoaked && r.soakOf(r.File.Waves[s.wave]) > 0 { // if the cluster does not tell, the soak starts now
				if since, err := observe.LastChange(ctx, s.client, recorded); err == nil && since.Before(s.healthySince) {
					s.healthySince = since
				}
			}
			return nil
		case check.final, ctx.Err() != nil:
			return check.problem
		case time.Now().After(deadline):
			return fmt.Errorf("not healthy after %s without progress: %w", r.Timeout, check.problem)
		}
		mayHaveSoaked = false
		s.Step("waiting: %s", hint.Cause(check.problem))
		if err := sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
}
