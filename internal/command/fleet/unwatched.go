package fleet

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
)

// NotWatched is a cluster whose entry has an export, and no way to reach it.
const NotWatched finding.Kind = "not-watched"

// exportUnwatched writes the folder of such a cluster, or only plans that. Its files stand in for it.
func (r *installer) exportUnwatched(ctx context.Context, s *step, dryRun bool) error {
	seen, err := s.factsFromFiles(ctx)
	if err != nil {
		return err
	}
	_, hasExport, err := export.Exported(ctx, s.Export)
	if err != nil {
		return err
	}
	if hasExport { // the folder is newer than any snapshot
		seen.recorded = record.Empty(seen.recorded.Namespace)
	}
	req := r.exportRequest(s, seen.recorded)
	req.DryRun = dryRun
	req.Target.Client = seen.reader
	req.Target.Nodes = seen.nodes
	if seen.reader != nil {
		if req.Target.KubeVersion, err = seen.reader.Version(ctx); err != nil {
			return err
		}
	}
	exported, err := export.Run(ctx, req)
	if err != nil {
		return err
	}
	s.next = exported.Next
	s.findings = slices.Concat(withConsentToRemovals(exported.Findings), command.WarnIfStale(req.Target.SavedAt(seen.nodes)))
	if dryRun {
		s.drivers = exported.Drivers
		s.needsWrite = exported.Wrote()
		s.begun = !exported.Wrote()
	}
	if !s.needsWrite {
		s.findings = nil
	}
	return nil
}

func notWatched() finding.Finding {
	return finding.Warningf(NotWatched, "it is unwatched, as %s: aicr cannot guard its drivers, or see whether it is healthy", errNoContext)
}

// wouldShareCommit reports whether a wave has written an unwatched folder, and a later one has yet to change.
// To go on would change that wave before this one, or with the same commit.
func (r *installer) wouldShareCommit(wave []*step) bool {
	return slices.ContainsFunc(wave, func(s *step) bool { return s.IsUnwatched() && s.touched }) &&
		slices.ContainsFunc(r.steps, func(s *step) bool { return s.wave > wave[0].wave && (s.needsWrite || s.unreachable != nil) })
}
