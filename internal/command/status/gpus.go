package status

import (
	"context"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// gpuView is the GPU Operator's work, node by node and as its DaemonSets count it.
type gpuView struct {
	diagnosis.Diagnosis
	// rollout is nil where there is no operator, or its policy could not be read.
	rollout *health.Rollout
	now     time.Time
}

func (l *looker) diagnose(ctx context.Context, seen diagnosis.Observed, rollout *health.Rollout) (gpus gpuView, err error) {
	gpus = gpuView{rollout: rollout, now: seen.Now}
	if seen.Namespace == "" {
		return gpus, nil
	}
	seen.Logs = l.logs
	gpus.Diagnosis, err = observe.Diagnose(ctx, l.Client, &seen)
	l.logs = seen.Logs
	return gpus, err
}

// liveRollout is the rollout of an operator of which there is no record.
func liveRollout(seen diagnosis.Observed) *health.Rollout {
	if slices.Contains(seen.Unread, diagnosis.UnreadPolicy) {
		return nil
	}
	var policies []health.Policy
	if seen.Policy != nil {
		_ = values.To([]object.Object{seen.Policy}, &policies) // the API server has validated it
	}
	live := slices.Clone(seen.Drivers)
	for _, ds := range seen.DaemonSets {
		ds.Kind = object.DaemonSet.Kind
		live = append(live, values.From(ds).(values.Map))
	}
	return new(health.RolloutOf(gpuoperator.FromPolicy(seen.Policy, seen.Drivers, seen.Namespace), policies, live, nil))
}

// checkLiveSharing checks the time-slicing and the MIG of an operator of which there is no record.
func (l *looker) checkLiveSharing(ctx context.Context, seen diagnosis.Observed) ([]finding.Finding, error) {
	if seen.Policy == nil {
		return nil, nil
	}
	operator := gpuoperator.FromPolicy(seen.Policy, seen.Drivers, seen.Namespace)
	configMaps, err := observe.SharingConfigMaps(ctx, l.Client, &operator)
	var nodes []node.Node
	for _, n := range seen.Nodes {
		nodes = append(nodes, n.WithoutNotes())
	}
	return compat.CheckSharing(compat.Sharing{Operator: operator, Nodes: nodes, ConfigMaps: configMaps}), err
}

// quiet is how long the operator may be behind with no node to show for it, since anything last moved. It wakes every two minutes.
const quiet = 5 * time.Minute

// findings leaves out that operands are behind where the nodes say why. component is the operator's, or "".
func (g gpuView) findings(component string) []finding.Finding {
	findings := slices.Clone(g.Findings)
	if g.rollout == nil {
		return findings
	}
	own, behind := g.rollout.Findings(component)
	isExplained := g.Count(diagnosis.Broken)+g.Count(diagnosis.Degraded) > 0 ||
		slices.ContainsFunc(g.Findings, func(f finding.Finding) bool { return finding.IsError(f) || diagnosis.IsProgress(f) })
	switch {
	case len(behind) == 0, isExplained:
		behind = nil
	case g.now.Sub(g.LastChange) < quiet:
		f := finding.Warningf(diagnosis.StillStarting, "the operator is still at work: %s", behind[0].Message)
		behind = []finding.Finding{f.About(component)}
	}
	return slices.Concat(findings, own, behind)
}

// beside returns the findings about unready workloads. One whose pods are starting is a warning, and one whose pods have their cause goes.
func (g gpuView) beside(unready []finding.Finding) (findings []finding.Finding) {
	for _, f := range unready {
		switch {
		case !g.Workloads[f.Subjects[0]]:
			findings = append(findings, f)
		case !slices.ContainsFunc(g.Findings, finding.IsError):
			findings = append(findings, finding.Warningf(diagnosis.StillStarting, "%s yet", f.Message).About(f.Component, f.Subjects...))
		}
	}
	return findings
}
