package install

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// keepWayBack comes before a change of the bundle or of a driver. The cluster may never have been seen healthy, as without --wait.
func keepWayBack(ctx context.Context, cluster command.Cluster, p *Prepared, options Options) (err error) {
	before := p.before
	losesDrivers := p.Drivers != nil && len(p.Drivers.Lost) > 0
	changesNeither := before.Bundle.Identity == p.Record.Bundle.Identity && !p.changesDriverPods() && !losesDrivers
	if !before.Exists() || before.IsSameStack(p.Record) || changesNeither {
		return nil
	}
	proof := rollout.Proof{Failing: true} // what is being undone must never become the way back
	if !options.Undoes {
		proof, err = rollout.Prove(ctx, cluster)
	}
	p.Record.Previous = before.Previous.After(before.Bundle, p.Record.Bundle, proof.Failing)
	p.Shown = append(p.Shown, proof.Notes...)
	return err
}

// hold keeps the operator from the nodes until the guard releases them.
func hold(ctx context.Context, cluster command.Cluster, p *Prepared, options Options) error {
	err := rollout.Hold(ctx, cluster, p.Drivers)
	if err == nil && options.Undoes && slices.ContainsFunc(p.nodes, func(n node.Node) bool { return n.Mark.Paused }) {
		err = rollout.UnpauseAffected(ctx, cluster, p.Drivers)
	}
	return err
}

// keepProven comes at the end of a wait that has found nothing to stop at.
func keepProven(ctx context.Context, cluster command.Cluster, options Options) ([]finding.Finding, error) {
	if options.Soaks {
		return nil, nil
	}
	proof, err := rollout.Prove(ctx, cluster)
	return proof.Notes, err
}
