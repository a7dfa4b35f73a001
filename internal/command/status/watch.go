package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
)

// operatorDelay is how long a ready operator may take to update a driver's DaemonSet. A setting that it ignores never shows there.
const operatorDelay = 30 * time.Second

// Watch follows the pods that Flux does not wait for.
type Watch struct {
	Cluster command.Cluster
	// earlier are the revisions of the drivers' DaemonSets before a change to them, and since when the wait has seen no others.
	earlier []string
	since   time.Time
}

// ExpectDriverChange is called before p is applied. The operator's "ready" has no generation, so it may be from before the change.
func (w *Watch) ExpectDriverChange(ctx context.Context, p *plan.Plan) error {
	live, _, err := observe.Workloads(ctx, w.Cluster.Client, p.Stack)
	w.earlier = health.DriverRevisions(live)
	w.since = time.Time{}
	return err
}

// Progress says how far those pods are. It leaves out the faults that no waiting cures, which Verdict then reports.
func (w *Watch) Progress(ctx context.Context, p *plan.Plan) (states []apply.Readiness, err error) {
	nodes, err := observe.Nodes(ctx, w.Cluster.Client)
	if err != nil {
		return nil, err
	}
	live, err := judgeWorkloads(ctx, w.Cluster, p, nodes)
	if err != nil {
		return nil, err
	}
	pods, err := observe.Pods(ctx, w.Cluster.Client, p.Stack)
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(live.unready, pods.Findings(nodes), live.awaitsOperator) {
		component := cmp.Or(f.Component, "pods")
		states = append(states, apply.Readiness{Component: component, Text: f.Message.String(), Done: !finding.IsError(f)})
	}
	operator := p.Stack.Operator
	if operator == nil {
		return states, nil
	}
	live.driverFaults = slices.DeleteFunc(live.driverFaults, func(f finding.Finding) bool { return f.Fix.HasCommand() })
	rollout, err := live.rollout(ctx, w.Cluster, *operator)
	state := apply.Readiness{Component: operator.Component, Text: rollout.Summary().String(), Done: rollout.Done}
	if state.Done && w.awaitsDriverChange(live) {
		state.Text = "the operator has not updated the driver's DaemonSet yet"
		state.Done = false
	}
	return append(states, state), err
}

func (w *Watch) awaitsDriverChange(live running) bool {
	if len(w.earlier) == 0 || !slices.Equal(w.earlier, health.DriverRevisions(live.objects)) {
		w.since = time.Time{}
		return false
	}
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return time.Since(w.since) < operatorDelay
}

// unseenChange says so if the wait has ended without the change that it expected.
func (w *Watch) unseenChange() []finding.Finding {
	if w.since.IsZero() {
		return nil
	}
	const format = "the driver's DaemonSet has not changed within %s: either this change does not reach it, or the operator has yet to act"
	return []finding.Finding{finding.Notef(plan.NotChecked, format, operatorDelay).WithFix(finding.Advise("run aicr status later"))}
}

// Verdict returns what fails aicr status once the wait is over, and what it could not check.
func (w *Watch) Verdict(ctx context.Context) ([]finding.Finding, error) {
	seen, err := Run(ctx, w.Cluster)
	if err != nil {
		return nil, err
	}
	verdict := finding.Select(seen.Findings, func(f finding.Finding) bool { return finding.IsError(f) || f.Kind == plan.NotChecked })
	return append(verdict, w.unseenChange()...), nil
}
