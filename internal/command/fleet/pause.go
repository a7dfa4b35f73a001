package fleet

import (
	"context"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/command/rollout"
)

// Pause is aicr rollout pause for all clusters at once. One that fails keeps no other from being paused.
func (f *Fleet) Pause(ctx context.Context) (*Outcomes, error) {
	out, err := f.newOutcomes(ctx, everyCluster)
	if err != nil {
		return nil, err
	}
	pause := func(ctx context.Context, o *Outcome) (err error) {
		if o.Rollout, err = rollout.Pause(ctx, o.member.cluster(), nil); err == nil {
			o.State = Paused
			o.findings = o.Rollout.Findings
		}
		return err
	}
	parallel.Regardless(maxReaders, out.Clusters, func(_ int, o *Outcome) { o.run(ctx, pause) })
	return out.finish(ctx)
}

// Resume is aicr rollout resume, wave by wave. timeout is how long one cluster may go without progress.
func (f *Fleet) Resume(ctx context.Context, timeout time.Duration) (*Outcomes, error) {
	out, err := f.newOutcomes(ctx, everyCluster)
	if err != nil {
		return nil, err
	}
	for _, o := range out.Clusters {
		if o.member.IsUnwatched() { // aicr has never held a node there
			o.State = Unwatched
		}
	}
	f.byWave(ctx, out, func(ctx context.Context, o *Outcome) (err error) {
		if o.Rollout, err = rollout.Resume(ctx, o.member.cluster(), rollout.Options{Timeout: timeout}); err == nil {
			o.State = Done
			o.findings = o.Rollout.Findings
		}
		return err
	})
	return out.finish(ctx)
}
