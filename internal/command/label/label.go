// Package label is aicr label: the part of an install that Git cannot do, which is node labels and other people's workloads.
package label

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// Result is what was patched, or with DryRun would be.
type Result struct {
	finding.Report
	DryRun  bool          `json:"dryRun"`
	Objects []plan.Action `json:"objects"`
}

// Describe lays the result out.
func (r *Result) Describe(doc *report.Doc) {
	(&command.Result{DryRun: r.DryRun, Objects: r.Objects}).Describe(doc)
}

// Run brings the nodes and the GPU clients in line with recorded, which is the cluster's record or an export's.
func Run(ctx context.Context, cluster command.Cluster, recorded record.Record, change command.Change) (*Result, error) {
	p, err := prepare(ctx, cluster, recorded)
	if err != nil {
		return nil, err
	}
	result := &Result{DryRun: change.DryRun, Objects: p.Actions()}
	place := finding.Place{Export: recorded.Export.Folder, Fetched: recorded.Fetched()}
	result.Add(finding.At(place, slices.Concat(p.Findings, p.Pending))...)
	for _, f := range p.Consequences {
		result.Add(f.Asking())
	}
	if err := change.Confirm(ctx, result.Findings); err != nil {
		return nil, err
	}
	if change.DryRun {
		return result, nil
	}
	applier := cluster.Applier(change)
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
func prepare(ctx context.Context, cluster command.Cluster, recorded record.Record) (*plan.Plan, error) {
	if recorded.Uninstalling {
		return nil, hint.Errorf("an uninstall is under way, or was interrupted").
			WithHint("finish it with aicr uninstall, or undo it with aicr install")
	}
	filled, err := recorded.Fill(nil, &siteedit.Flags{})
	if err != nil {
		return nil, err
	}
	nodes, err := observe.Nodes(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	p, err := observe.Plan(ctx, cluster.Client, plan.Request{Filled: filled, LabelsOnly: true}, plan.Observed{Record: recorded, Nodes: nodes})
	if err != nil {
		return nil, err
	}
	if p.Refusal != nil {
		return nil, p.Refusal
	}
	return p, apply.DryRunLabels(ctx, cluster.Client.DryRun(), p)
}
