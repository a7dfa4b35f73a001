// Package label is aicr label: the part of an install that Git cannot do, which is node labels and other people's workloads.
package label

import (
	"cmp"
	"context"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
)

// Run brings the nodes and the GPU clients in line with recorded, which is the cluster's record or an export's.
func Run(ctx context.Context, cluster command.Cluster, recorded record.Record, options command.WriteOptions) (*command.Applied, error) {
	nodes, err := observe.Nodes(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	p, err := prepare(ctx, cluster, recorded, nodes)
	if err != nil {
		return nil, err
	}
	judgement, err := command.Target{Client: cluster.Client, Nodes: nodes}.Judge(ctx, p.Change)
	if err := cmp.Or(err, judgement.Refusal); err != nil {
		return nil, err
	}
	effects := finding.Select(judgement.Findings, func(f finding.Finding) bool { return change.IsEffect(f) || change.IsOfSharing(f) })
	result := &command.Applied{Bundle: recorded.Bundle, DryRun: options.DryRun, Objects: p.Actions(), Drivers: judgement.Drivers}
	result.Add(finding.At(command.PlaceOf(recorded), slices.Concat(effects, p.Findings, p.Pending))...)
	if err := options.Confirm(ctx, result.Findings); err != nil {
		return nil, err
	}
	if options.DryRun {
		return result, nil
	}

	applier := cluster.Applier(options)
	// Git writes an export's record, which lists every client already.
	if !recorded.IsExported() && !slices.Equal(p.Record.Patched, recorded.Patched) {
		if _, err := applier.SaveRecord(ctx, p.Record); err != nil {
			return nil, err
		}
	}
	if err := applier.Label(ctx, p); err != nil {
		if recorded.IsExported() && plan.HasPolicies(recorded) {
			return nil, hint.Wrap(err).WithHint("an earlier export's policy holds until this export is applied, with pruning; run this again then")
		}
		return nil, hint.Wrap(err).WithHint("run the same command again to finish")
	}
	return result, nil
}

// prepare returns a plan that the cluster takes. It writes nothing.
func prepare(ctx context.Context, cluster command.Cluster, recorded record.Record, nodes []node.Node) (*plan.Plan, error) {
	if recorded.Uninstalling {
		return nil, hint.Errorf("an uninstall is under way, or was interrupted").
			WithHint("finish it with aicr uninstall, or undo it with aicr install")
	}
	filled, err := recorded.Fill(nil, &siteedit.Flags{})
	if err != nil {
		return nil, err
	}
	request := plan.Request{Filled: filled, Scope: plan.LabelsOnly}
	p, err := observe.Plan(ctx, cluster.Client, request, plan.Observed{Record: recorded, Nodes: nodes})
	if err != nil {
		return nil, err
	}
	if p.Refusal != nil {
		return nil, p.Refusal
	}
	return p, apply.DryRunLabels(ctx, cluster.Client.DryRun(), p)
}
