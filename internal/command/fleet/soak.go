package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
)

// mayTrustEarlierSoak reports whether an earlier run has had the chance to finish a wave's soak, or no later cluster depends on it.
// Otherwise that run may have stopped because the wave did not stay healthy, which no timestamp need show.
func (r *installer) mayTrustEarlierSoak(wave int) bool {
	later := slices.DeleteFunc(slices.Clone(r.steps), func(s *step) bool { return s.wave <= wave })
	return wave < r.FirstWave || len(later) == 0 || slices.ContainsFunc(later, func(s *step) bool { return s.begun })
}

func (r *installer) soakOf(wave fleetfile.Wave) time.Duration {
	if r.Soak != nil {
		return *r.Soak
	}
	return time.Duration(wave.Soak)
}

// soak watches the wave's healthy clusters. It always checks once, since the first may have broken while the last rolled.
func (r *installer) soak(ctx context.Context, wave fleetfile.Wave, steps []*step) {
	length := r.soakOf(wave)
	var end time.Time
	for _, s := range steps {
		if own := s.healthySince.Add(length); own.After(end) {
			end = own
		}
	}
	if left := time.Until(end); left > 0 {
		r.Progress.Step("wave %s: soaking for %s more", wave.Name, left.Round(time.Second))
	}
	for isLast := false; !isLast && waveState(steps, wave.MaxFailed) == Done; {
		_ = sleep(ctx, min(time.Until(end), length/10, 30*time.Second)) // each cluster is told of an interrupt below
		isLast = !time.Now().Before(end)
		parallel.Regardless(maxReaders, steps, func(_ int, s *step) {
			if s.state != Done {
				return
			}
			const maxMissed = 2 // in a row; the last check has to succeed
			check, _ := r.checkHealth(ctx, s)
			if ctx.Err() != nil {
				s.state = Soaking
				return
			}
			s.missedChecks++
			if !check.unanswered {
				s.missedChecks = 0
			}
			if check.problem != nil && (isLast || !check.unanswered || s.missedChecks > maxMissed) {
				r.finish(ctx, s, fmt.Errorf("it did not stay healthy: %w", check.problem))
			}
		})
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// keepProven comes after a wave's soak. Until then, an undo takes its clusters back.
func keepProven(ctx context.Context, steps []*step) {
	parallel.Regardless(maxReaders, steps, func(_ int, s *step) {
		if s.state != Done {
			return
		}
		proof, err := rollout.Prove(ctx, s.cluster())
		s.findings = append(s.findings, proof.Notes...)
		if err != nil && ctx.Err() == nil {
			s.findings = append(s.findings, finding.Warningf(rollout.NotProven, "aicr rollout undo would take it back, as this has failed: %s", err))
		}
	})
}
