package rollout

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// UnpauseAffected hands to the guard the paused nodes that a change, or the upgrade before it, has to do with. The others stay paused.
func UnpauseAffected(ctx context.Context, cluster command.Cluster, drivers *change.Drivers) error {
	isUnaffected := func(d diagnosis.Driver) bool {
		isIdle := d.Need == upgrade.Nothing && !d.HasBegun() && d.State() != gpuoperator.UpgradeRequired
		return isIdle && d.Mark.Step == gpuoperator.Held && (drivers == nil || !slices.Contains(drivers.ToHold, d.Name))
	}
	_, err := editAll(ctx, cluster, nil, func(nodes []diagnosis.Driver) []guard.Edit {
		return guard.Unpause(slices.DeleteFunc(slices.Clone(nodes), isUnaffected))
	})
	return err
}
