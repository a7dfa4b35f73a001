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
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
)

// withRecord plans an install without flags. Whatever that would change is drift.
func (l *looker) withRecord(ctx context.Context, recorded record.Record, seen diagnosis.Observed) (*Report, error) {
	if err := recorded.CheckExists(); err != nil {
		return nil, err
	}
	nodes, err := l.nodesIn(ctx, seen)
	if err != nil {
		return nil, err
	}
	if recorded.Deployer().MakesHelmReleases() {
		if err := observe.CheckFlux(ctx, l.Client); err != nil {
			return nil, err
		}
	}
	p, err := planRecord(ctx, l.Cluster, plan.AsRecorded, plan.Observed{Record: recorded, Nodes: nodes})
	if err != nil {
		return nil, err
	}
	proven, err := observe.ProvenIfReadable(ctx, l.Client, recorded.Namespace)
	if err != nil {
		return nil, err
	}
	r := newReport(recorded)
	r.Previous, r.CanUndo = recorded.WayBack(proven)
	r.onTrial = slices.ContainsFunc(nodes, isOnTrial)
	r.hasHolds = slices.ContainsFunc(nodes, node.Node.AwaitsGuard)
	findings, err := r.addDelivery(ctx, l.Cluster, p)
	if err != nil {
		return nil, err
	}
	unready, err := r.addReleases(ctx, l.Cluster, p)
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
	live, err := l.judgeWorkloads(ctx, p, seen)
	if err != nil {
		return nil, err
	}
	gpus, err := l.diagnoseStack(ctx, p, seen, live)
	if err != nil {
		return nil, err
	}
	r.addGPUs(gpus, redact.From(ctx))
	findings = slices.Concat(findings, gpus.findings(operatorOf(p)), live.missingPods, gpus.beside(live.unready), live.placement)
	unsuited, err := l.unsuited(ctx, p, nodes)
	if err != nil {
		return nil, err
	}
	findings = slices.Concat(findings, unsuited, p.Drift(), p.Findings)
	r.Add(finding.At(command.PlaceOf(recorded), finding.Distinct(findings))...)
	return r, nil
}

// nodesIn is for the judgements that cannot do without nodes. Where they were refused, asking again gets the API server's words.
func (l *looker) nodesIn(ctx context.Context, seen diagnosis.Observed) ([]node.Node, error) {
	if slices.Contains(seen.Unread, diagnosis.UnreadNodes) {
		return observe.Nodes(ctx, l.Client)
	}
	return seen.Nodes, nil
}

// operatorOf returns the component that is the GPU Operator, or "".
func operatorOf(p *plan.Plan) string {
	if p.Stack.Operator == nil {
		return ""
	}
	return p.Stack.Operator.Component
}

// unsuited holds the recorded stack against the nodes.
func (l *looker) unsuited(ctx context.Context, p *plan.Plan, nodes []node.Node) ([]finding.Finding, error) {
	configMaps, err := observe.SharingConfigMaps(ctx, l.Client, p.Stack.Operator)
	return compat.CheckRunning(compat.Input{Stack: p.Stack, Nodes: nodes, ConfigMaps: configMaps}), err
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
