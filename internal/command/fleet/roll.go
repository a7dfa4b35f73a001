package fleet

import (
	"context"
	"errors"
	"fmt"

	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command/install"
)

// roll brings one cluster to the bundle, and waits until it is healthy.
func (r *installer) roll(ctx context.Context, s *step) error {
	if s.IsUnwatched() {
		if !s.needsWrite {
			return nil
		}
		return r.exportUnwatched(ctx, s, false)
	}
	if s.unreachable != nil {
		s.probe(ctx, answerTimeout)
		if s.unreachable != nil {
			return fmt.Errorf("unreachable: %w", s.unreachable)
		}
		if other, taken := r.ids.LoadOrStore(s.id, s.Name); taken {
			return fmt.Errorf("it is the same cluster as %s; keep one entry", other)
		}
		if err := r.plan(ctx, s); err != nil {
			return err
		}
	}
	recorded, err := observe.FindRecord(ctx, s.client, s.Namespace)
	if err != nil {
		return err
	}
	if s.Export == "" { // not the planned site: an entry without site files keeps the one that the cluster has by now
		filled, err := recorded.Fill(r.Bundle, s.flags)
		if err != nil {
			return err
		}
		s.site = filled.Edit.Site.Marshal()
	}
	switch {
	case !s.needsWrite:
	case s.wave < r.FirstWave:
		return errors.New("it is in an earlier wave, and is not done")
	case s.hasArrived:
		if err := r.releaseHolds(ctx, s); err != nil {
			return err
		}
	case s.Export != "":
		if err := r.rollExport(ctx, s, recorded); err != nil {
			return err
		}
	default:
		s.Step("installing")
		applied, err := install.Run(ctx, s.cluster(), r.installOptions(s))
		if err == nil && applied.EndedAt != nil {
			err = asError(applied.EndedAt)
		}
		if err != nil {
			return err
		}
	}
	return r.awaitHealth(ctx, s)
}
