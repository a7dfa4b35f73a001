package rollout

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// NothingToUpgrade is a resume that has found every driver up to date.
const NothingToUpgrade finding.Kind = "nothing-to-upgrade"

// Resume guards whatever upgrade the cluster has before it, to its end. It first lets a change that is on its way arrive.
func Resume(ctx context.Context, cluster command.Cluster, options Options) (*Report, error) {
	if err := checkOperator(ctx, cluster); err != nil {
		return nil, err
	}
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	r := &resumption{Guard: NewGuard(cluster, status.NewWatch(ctx, cluster), options), undoes: options.IsProven, report: &Report{}}
	picked, err := pickedNodes(ctx, cluster, options.Selector)
	if err != nil {
		return nil, err
	}

	applier := cluster.Applier(command.WriteOptions{Timeout: options.Timeout})
	err = applier.Await(ctx, r.awaitChange)
	if err == nil && !options.KeepsPause {
		_, err = editAll(ctx, cluster, options.Selector, guard.Unpause)
	}
	if err == nil {
		err = applier.Await(ctx, r.step)
	}
	if errors.As(err, new(apply.NotReadyError)) {
		return nil, r.explainTimeout(ctx, err)
	}
	if err != nil {
		return nil, err
	}

	r.report.Upgraded = sets.List(r.upgraded)
	nodes, err := observe.Nodes(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		if n.IsHeldByAicr() {
			r.report.Held = append(r.report.Held, n.Name)
		}
	}
	if r.phase != guard.Idle {
		return r.report, nil
	}
	if len(r.upgraded)+len(r.report.Held) == 0 && slices.ContainsFunc(picked, diagnosis.Driver.IsHeldByAicr) {
		f := finding.Warningf(NothingToUpgrade, "no driver change has reached the cluster, and the nodes are no longer held")
		f.Fix = finding.Run("aicr", "rollout", "pause")
		f.Fix.Advice = finding.Messagef("if one is still on its way through Git, hold them again")
		r.report.Add(f)
	}
	if !options.KeepsPause { // a fleet has a soak to come
		_, err = Prove(ctx, cluster)
	}
	return r.report, err
}

// resumption is one run of Resume.
type resumption struct {
	*Guard
	undoes bool
	// stack is nil without a record.
	stack  *desired.Stack
	place  finding.Place
	phase  guard.Phase
	report *Report
}

// awaitChange is done once Git and the deployer have nothing left to do for the GPU Operator, as far as the cluster shows.
func (r *resumption) awaitChange(ctx context.Context) ([]apply.Readiness, error) {
	seen, err := r.watch.AnyStatus(ctx)
	if err != nil {
		return nil, err
	}
	if seen.Unjudged != nil {
		return nil, hint.Errorf("aicr may not read its record, which has the site's test and shows a change on its way: %w", seen.Unjudged)
	}
	if r.stack, err = seen.Record().Stack(); err != nil || r.stack == nil || r.stack.Operator == nil {
		return nil, err
	}

	proven, err := Proven(ctx, r.cluster)
	if err != nil {
		return nil, err
	}
	r.options.IsProven = r.undoes || seen.Record().IsSameStack(proven)
	r.place = command.PlaceOf(seen.Record())
	operator := r.stack.Operator.Component
	var open []apply.Readiness
	for _, stage := range seen.Delivery {
		if stage.State == flux.Progressing {
			open = append(open, apply.Readiness{Component: stage.String(), Text: stage.Message})
		}
	}
	for _, f := range finding.Select(seen.Findings, finding.OfKind(plan.Drifted)) {
		isAbout := func(o object.Object) bool { return f.IsAbout(o.Ref().String()) } // Git's record may arrive before those objects
		if (f.Component == operator || slices.ContainsFunc(r.stack.Component(operator).FluxObjects(), isAbout)) && seen.Record().IsExported() {
			open = append(open, apply.Readiness{Component: operator, Text: f.Message.String()})
		}
	}
	i := slices.IndexFunc(seen.Releases, func(release health.ReleaseStatus) bool { return release.Name == operator })
	switch {
	case i < 0, seen.Releases[i].State == flux.Ready:
	case seen.Releases[i].State == flux.Progressing, len(open) > 0:
		open = append(open, apply.Readiness{Component: operator, Text: seen.Releases[i].Message})
	default:
		release := seen.Releases[i]
		return nil, hint.Errorf("%s is %s, so a change may be half applied: %s", operator, release.State, release.Message).
			WithHint("the nodes stay as they are; aicr status says what to do")
	}
	return open, nil
}

func (r *resumption) step(ctx context.Context) ([]apply.Readiness, error) {
	if len(r.upgraded) == 0 { // a change that Git brings only now has a site of its own, with the test for the canaries
		if open, err := r.awaitChange(ctx); len(open) > 0 || err != nil {
			return open, err
		}
	}
	round, err := r.Step(ctx, r.stack)
	r.phase = round.Phase
	if err != nil || round.Phase == guard.Busy {
		return []apply.Readiness{round.Readiness}, err
	}
	r.report.Add(finding.At(r.place, round.Findings)...)
	return nil, nil
}

// explainTimeout adds how far each node has got.
func (r *resumption) explainTimeout(ctx context.Context, err error) error {
	ctx, cancel := context.WithTimeout(ctx, command.ExplainTimeout)
	defer cancel()
	err = hint.Wrap(err).WithHint("the nodes that aicr holds stay held; run the same command again to go on")
	explained := &finding.ExplainedError{Err: err}
	if seen, err := r.watch.AnyStatus(ctx); err == nil {
		explained.Findings = finding.Select(seen.Findings, func(f finding.Finding) bool { return finding.IsError(f) || diagnosis.IsProgress(f) })
	}
	return explained
}
