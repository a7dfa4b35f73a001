package fleet

import (
	"context"
	"errors"
	"sync/atomic"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
)

// Phase is where a cluster stands in a rollout, or the rollout itself.
type Phase string

// The phases.
const (
	NotStarted Phase = "not-started"
	// Planned is a dry run.
	Planned Phase = "planned"
	// AwaitsGit is a folder that has been written, and that the cluster does not have yet.
	AwaitsGit Phase = "awaits-git"
	// Unwatched is a folder that has the bundle and site, for a cluster that aicr is not to reach. Nothing shows what that runs.
	Unwatched Phase = "unwatched"
	// Interrupted is a rollout that was told to stop, or a cluster that it was working on then.
	Interrupted Phase = "interrupted"
	// Soaking is a cluster that was healthy when its soak was interrupted.
	Soaking Phase = "soaking"
	Failed  Phase = "failed"
	Done    Phase = "done"
	// Paused is a cluster after a pause, and Unchanged one that an undo leaves alone.
	Paused    Phase = "paused"
	Unchanged Phase = "unchanged"
	// Saved is one whose snapshot is new.
	Saved Phase = "saved"
)

func (r *installer) runWaves(ctx context.Context) Phase {
	byWave := map[int][]*step{}
	for _, s := range r.steps {
		byWave[s.wave] = append(byWave[s.wave], s)
	}
	for i, wave := range r.File.Waves {
		steps := byWave[i]
		if len(steps) == 0 {
			continue
		}
		r.Progress.Step("wave %s: %s", wave.Name, report.Count(len(steps), "cluster"))
		r.runWave(ctx, wave, steps, steps)
		if r.AwaitGit && waveState(steps, wave.MaxFailed) == AwaitsGit {
			r.runWave(ctx, wave, steps, r.awaitCommits(ctx, steps))
		}
		if waveState(steps, wave.MaxFailed) == Done {
			r.soak(ctx, wave, steps)
		}
		for _, s := range steps {
			s.endWatch()
		}
		if state := waveState(steps, wave.MaxFailed); state != Done {
			return state
		}
		keepProven(ctx, steps)
		if r.wouldShareCommit(steps) {
			return AwaitsGit
		}
	}
	return Done
}

// waveState is Done once the next wave may start. A wave in which no cluster succeeds has proved nothing, whatever maxFailed allows.
func waveState(steps []*step, maxFailed int) Phase {
	counts := map[Phase]int{}
	for _, s := range steps {
		counts[s.state]++
	}
	switch {
	case counts[Failed] > maxFailed, counts[Failed] > 0 && counts[Failed]+counts[Unwatched] == len(steps):
		return Failed
	case counts[Interrupted]+counts[Soaking]+counts[NotStarted] > 0: // only too many failures or an interrupt keep one from starting
		return Interrupted
	case counts[AwaitsGit] > 0:
		return AwaitsGit
	}
	return Done
}

// runWave starts no further cluster once too many have failed. Those under way go on to their end.
// due are those of the wave's steps that it works on.
func (r *installer) runWave(ctx context.Context, wave fleetfile.Wave, steps, due []*step) {
	var failed atomic.Int64
	for _, s := range steps {
		if s.state == Failed {
			failed.Add(1)
		}
	}
	// A rerun counts the failures of the run before, ahead of touching another cluster.
	var current, suspect, untouched []*step
	for _, s := range due {
		switch {
		case s.unreachable != nil || s.begun && s.needsWrite:
			suspect = append(suspect, s)
		case s.needsWrite:
			untouched = append(untouched, s)
		default:
			current = append(current, s)
		}
	}
	run := func(_ int, s *step) {
		if failed.Load() > int64(wave.MaxFailed) || ctx.Err() != nil {
			return
		}
		err := r.roll(ctx, s)
		r.finish(ctx, s, err)
		if s.state != Done || r.soakOf(wave) == 0 {
			s.endWatch()
		}
		if s.state == Failed {
			failed.Add(1)
		}
	}
	parallel.Regardless(maxReaders, current, run)
	parallel.Regardless(wave.AtOnce(), suspect, run)
	parallel.Regardless(wave.AtOnce(), untouched, run)
}

func (r *installer) finish(ctx context.Context, s *step, err error) {
	s.detail = ""
	switch {
	case err == nil && s.IsUnwatched():
		s.state = Unwatched
		r.Progress.Step("%s: %s is up to date, and the cluster is unwatched", s.Name, s.Export)
	case err == nil:
		s.state = Done
		r.Progress.Step("%s: healthy", s.Name)
	case errors.Is(err, errAwaitsGit):
		s.state = AwaitsGit
		r.Progress.Step("%s: %s is written, and waits for Git", s.Name, s.Export)
	case ctx.Err() != nil: // the error says nothing about the cluster
		s.state = Interrupted
	default:
		s.state = Failed
		s.detail = err.Error()
		if explained, hasCauses := errors.AsType[*finding.ExplainedError](err); hasCauses {
			s.findings = append(s.findings, explained.Findings...)
		}
		r.Progress.Step("%s: failed: %s", s.Name, hint.Cause(err))
	}
}
