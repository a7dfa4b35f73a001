package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
)

// operatorDelay is also the wait for a setting that the operator ignores, and that so never shows in a DaemonSet.
const operatorDelay = diagnosis.OperatorDelay

// Watch follows a cluster after a change: the pods that Flux does not wait for, and the nodes' GPUs. It lists once, and then watches.
type Watch struct {
	cluster  command.Cluster
	watching *looker
	// changed is when the change began, or zero if there was none.
	changed time.Time
	// earlier are the revisions of the drivers' DaemonSets before a change to them, and since when the wait has seen no others.
	earlier []string
	since   time.Time
	// working is the most nodes that have been seen to work.
	working int
	// toRoll is how many pods the rolling updates had left at the last look.
	toRoll int
}

// NewWatch returns one whose watches end with ctx. Each begins with the first look that needs it, and so sees all that came before.
func NewWatch(ctx context.Context, cluster command.Cluster) *Watch {
	watching := cluster
	watching.Client = cluster.Client.Watching(ctx)
	return &Watch{cluster: cluster, watching: &looker{Cluster: watching}}
}

// ExpectChange says that the stack changes from now on, so that a pod that fails already may be about to be replaced.
func (w *Watch) ExpectChange() { w.changed = time.Now() }

// ExpectDriverChange is called before p is applied. The operator's "ready" has no generation, so it may be from before the change.
func (w *Watch) ExpectDriverChange(ctx context.Context, p *plan.Plan) error {
	live, _, err := observe.Workloads(ctx, w.cluster.Client, p.Stack)
	w.earlier = health.DriverRevisions(live)
	return err
}

// FaultError ends a wait at a fault that no waiting cures.
type FaultError struct {
	Findings []finding.Finding
	// IsGuarded says that a guarded upgrade has ended it, so that the operator takes no further node.
	IsGuarded bool
}

func (e *FaultError) Error() string { return e.Findings[0].Message.String() }

// isCertain reports whether no waiting cures a fault. Until the releases are ready, one that is older than the change may be cured by it.
func (w *Watch) isCertain(fault diagnosis.Fault, releasesAreReady bool) bool {
	return fault.Certain && (releasesAreReady || w.changed.IsZero() || fault.NewestPod.After(w.changed))
}

// Progress says how far the pods are, or returns a FaultError. It leaves out the faults of the site itself, which Verdict then reports.
func (w *Watch) Progress(ctx context.Context, p *plan.Plan, releasesAreReady bool) (states []apply.Readiness, err error) {
	seen, live, err := w.watching.look(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(live.unready, live.missingPods, live.awaitsOperator) {
		component := cmp.Or(f.Component, "pods")
		states = append(states, apply.Readiness{Component: component, Text: f.Message.String(), Done: !finding.IsError(f)})
	}
	states = append(states, apply.Readiness{Done: true, Moved: w.hasRolledAPod(live)})
	live.driverFaults = slices.DeleteFunc(live.driverFaults, func(f finding.Finding) bool { return f.Fix.HasCommand() })
	gpus, err := w.watching.diagnoseStack(ctx, p, seen, live)
	if err != nil || gpus.rollout == nil {
		return states, err
	}
	if slices.ContainsFunc(gpus.Faults, func(f diagnosis.Fault) bool { return w.isCertain(f, releasesAreReady) }) {
		return states, &FaultError{Findings: finding.Select(gpus.Findings, finding.IsError)}
	}
	state := apply.Readiness{Component: operatorOf(p), Text: gpus.rollout.Summary().String(), Done: gpus.rollout.Done}
	state.Moved = gpus.Count(diagnosis.Working) > w.working
	w.working = max(w.working, gpus.Count(diagnosis.Working))
	if state.Done && w.awaitsDriverChange(live) {
		state.Text = "the operator has not updated the driver's DaemonSet yet"
		state.Done = false
	}
	states = append(states, state)
	for _, f := range gpus.Findings {
		if finding.IsError(f) || state.Done && diagnosis.IsProgress(f) && f.Kind != diagnosis.UpgradeHeld {
			states = append(states, apply.Readiness{Component: state.Component, Text: f.Message.String()})
		}
	}
	return states, nil
}

// Status is Run for a cluster that must have a record, and let it be judged.
func (w *Watch) Status(ctx context.Context) (*Report, error) { return judged(w.watching.status(ctx)) }

// AnyStatus is Run.
func (w *Watch) AnyStatus(ctx context.Context) (*Report, error) { return w.watching.status(ctx) }

// Client is the one that watches.
func (w *Watch) Client() *kube.Client { return w.watching.Client }

func judged(r *Report, err error) (*Report, error) {
	if err != nil {
		return nil, err
	}
	return r, cmp.Or(r.Unjudged, r.recorded.CheckExists())
}

// hasRolledAPod reports whether a rolling update has replaced one since the last look.
func (w *Watch) hasRolledAPod(live running) bool {
	before := w.toRoll
	w.toRoll = health.PodsToRoll(live.objects)
	return w.toRoll < before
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

// Verdict returns what fails aicr status once the wait is over, what is still not ready, and what it could not check.
func (w *Watch) Verdict(ctx context.Context) ([]finding.Finding, error) {
	seen, err := judged(Run(ctx, w.cluster))
	if err != nil {
		return nil, err
	}
	verdict := finding.Select(seen.Findings, func(f finding.Finding) bool {
		return finding.IsError(f) || f.Kind == health.NotReady || f.Kind == plan.NotChecked || diagnosis.IsProgress(f)
	})
	return append(verdict, w.unseenChange()...), nil
}
