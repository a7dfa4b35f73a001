package status

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/upgrade"
)

// DriverLook is what a guarded upgrade goes by. Its Drivers are in the order of its Nodes.
type DriverLook struct {
	diagnosis.Diagnosis
	Seen    diagnosis.Observed
	Drivers []diagnosis.Driver
	// Behind says that a driver's DaemonSet is seen to lack a change of the operator's settings.
	Behind bool
}

// Drivers returns nil while there is no upgrade to guard. stack is the one on record, or nil.
// manual also counts the outdated pods that the operator does not replace by itself.
func (w *Watch) Drivers(ctx context.Context, stack *desired.Stack, manual bool) (*DriverLook, error) {
	namespace := ""
	if stack != nil && stack.Operator != nil {
		namespace = stack.Operator.Namespace
	}
	seen, err := observe.GPUStack(ctx, w.watching.Client, namespace)
	if err != nil {
		return nil, err
	}
	drivers := diagnosis.DriverNodes(seen)
	isOutdated := func(d diagnosis.Driver) bool { return d.Need != upgrade.Nothing }
	if !guard.IsNeeded(drivers) && (!manual || !slices.ContainsFunc(drivers, isOutdated)) {
		return nil, nil
	}
	if err := seen.CheckShowsDrivers(); err != nil {
		return nil, err
	}
	if seen.Revisions, err = observe.Revisions(ctx, w.watching.Client, seen.Namespace); err != nil {
		return nil, err
	}

	seen.Stack = stack
	gpus, err := w.watching.diagnose(ctx, seen, liveRollout(seen))
	if err != nil {
		return nil, err
	}
	return &DriverLook{Diagnosis: gpus.Diagnosis, Seen: seen, Drivers: diagnosis.DriverNodes(seen), Behind: gpus.rollout.IsBehind()}, nil
}
