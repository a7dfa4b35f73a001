// Package status is aicr status: how a cluster stands against its record. It writes nothing.
package status

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
)

// Run plans an install without flags. Whatever that would change is drift.
func Run(ctx context.Context, cluster command.Cluster) (*Report, error) {
	recorded, err := cluster.InstalledRecord(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := observe.Nodes(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	if recorded.Deployer().MakesHelmReleases() {
		if err := observe.CheckFlux(ctx, cluster.Client); err != nil {
			return nil, err
		}
	}
	p, err := planRecord(ctx, cluster, plan.AsRecorded, plan.Observed{Record: recorded, Nodes: nodes})
	if err != nil {
		return nil, err
	}
	r := newReport(recorded)
	findings, err := r.addDelivery(ctx, cluster, p)
	if err != nil {
		return nil, err
	}
	unready, err := r.addReleases(ctx, cluster, p)
	if err != nil {
		return nil, err
	}
	findings = append(findings, unready...)
	if recorded.Lost {
		f := finding.Errorf(plan.Drifted, "%s is missing, so this goes by its copy", record.Ref(recorded.Namespace))
		findings = append(findings, f.About("", record.Ref(recorded.Namespace).String()).WithFix(finding.Install()))
	}
	if recorded.Uninstalling {
		f := finding.Errorf(plan.Drifted, "an uninstall is under way, or was interrupted")
		findings = append(findings, f.WithFix(finding.Advise("finish it with aicr uninstall, or undo it with aicr install")))
	}
	live, err := judgeWorkloads(ctx, cluster, p, nodes)
	if err != nil {
		return nil, err
	}
	if operator := p.Stack.Operator; operator != nil {
		rollout, err := live.rollout(ctx, cluster, *operator)
		if err != nil {
			return nil, err
		}
		r.addRollout(rollout, redact.From(ctx))
		findings = append(findings, rollout.Findings(operator.Component)...)
	}
	pods, err := observe.Pods(ctx, cluster.Client, p.Stack)
	if err != nil {
		return nil, err
	}
	findings = slices.Concat(findings, pods.Findings(nodes), live.unready, live.placement, unsuited(p, nodes), p.Drift(), p.Findings)
	r.Add(finding.At(command.PlaceOf(recorded), finding.Distinct(findings))...)
	r.hideSecrets(redact.From(ctx))
	return r, nil
}

// unsuited returns the errors that check finds in how the stack suits the nodes. Whether an image exists shows in the pods.
func unsuited(p *plan.Plan, nodes []node.Node) []finding.Finding {
	return finding.Select(compat.Check(compat.Input{Stack: p.Stack, Nodes: nodes}), func(f finding.Finding) bool {
		return finding.IsError(f) && f.Kind != compat.NoDriverImage
	})
}

func planRecord(ctx context.Context, cluster command.Cluster, scope plan.Scope, observed plan.Observed) (*plan.Plan, error) {
	filled, err := observed.Record.Fill(nil, &siteedit.Flags{})
	if err != nil {
		return nil, err
	}
	return observe.Plan(ctx, cluster.Client, plan.Request{Filled: filled, Scope: scope}, observed)
}

// Edited names the objects that differ from what the record says.
func Edited(ctx context.Context, cluster command.Cluster, recorded record.Record) (names []string, err error) {
	p, err := planRecord(ctx, cluster, plan.ObjectsAsRecorded, plan.Observed{Record: recorded})
	if err != nil {
		return nil, err
	}
	for _, o := range p.Objects() {
		if o.Changed() {
			names = append(names, o.String())
		}
	}
	return names, nil
}
