// Package uninstall is aicr uninstall: observe, plan, ask, apply.
package uninstall

import (
	"context"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/sitetest"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
)

// Run removes all that the record lists, last first, and restores node labels and patched workloads.
func Run(ctx context.Context, cluster command.Cluster, options command.WriteOptions) (*command.Applied, error) {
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
	findings := command.AsWarnings(removal.Findings)
	if err := options.Confirm(ctx, findings); err != nil {
		return nil, err
	}
	if !options.DryRun {
		if operator, found := recorded.Operator(); found && recorded.Site.Test != nil { // a run that was killed may have left its Job
			tests := sitetest.Runner{Site: recorded.Site, Namespace: operator.Namespace}
			if err := sitetest.Remove(ctx, cluster.Client, tests.Namespaces()); err != nil {
				return nil, err
			}
		}
		if err := cluster.Applier(options).Uninstall(ctx, removal, listNodes); err != nil {
			return nil, hint.Wrap(cluster.ExplainStuck(ctx, err)).WithHint("run aicr uninstall again to finish")
		}
	}
	result := &command.Applied{Bundle: recorded.Bundle, DryRun: options.DryRun, Objects: removal.Actions()}
	result.Add(findings...)
	result.Add(finding.Notef(plan.Leftover, "CRDs and namespaces stay: deleting them would delete what others keep in them"))
	return result, nil
}
