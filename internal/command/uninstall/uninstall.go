// Package uninstall is aicr uninstall: observe, plan, ask, apply.
package uninstall

import (
	"context"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
)

// Run removes all that the record lists, last first, and restores node labels and patched workloads.
func Run(ctx context.Context, cluster command.Cluster, change command.Change) (*command.Result, error) {
	listNodes := func(ctx context.Context) ([]node.Node, error) { return observe.Nodes(ctx, cluster.Client) }
	recorded, err := cluster.InstalledRecord(ctx)
	if err != nil {
		return nil, err
	}
	observed := plan.Observed{Record: recorded}
	if plan.HasPolicies(recorded) {
		if observed.Admission, err = observe.Admission(ctx, cluster.Client); err != nil {
			return nil, err
		}
	}
	if observed.Objects, err = observe.Objects(ctx, cluster.Client, plan.UninstallReads(observed)); err != nil {
		return nil, err
	}
	if observed.Nodes, err = listNodes(ctx); err != nil {
		return nil, err
	}
	removal := plan.Uninstall(observed)
	if removal.Refusal != nil {
		return nil, removal.Refusal
	}
	if err := apply.DryRunUninstall(ctx, cluster.Client.DryRun(), removal); err != nil {
		return nil, hint.Wrap(err).WithHint("nothing was removed")
	}
	if err := cluster.Confirm(ctx, change, removal.Findings, removal.Consequences); err != nil {
		return nil, err
	}
	if !change.DryRun {
		if err := cluster.Applier(change).Uninstall(ctx, removal, listNodes); err != nil {
			return nil, hint.Wrap(cluster.ExplainStuck(ctx, err)).WithHint("run aicr uninstall again to finish")
		}
	}
	return &command.Result{
		Bundle: recorded.Bundle, DryRun: change.DryRun, Objects: removal.Actions(),
		Consequences: cluster.Printer.Texts(removal.Consequences), Warnings: cluster.Printer.Texts(removal.Findings),
		Notes: []string{"CRDs and namespaces stay: deleting them would delete what others keep in them."},
	}, nil
}
