package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

var errTimeout = errors.New("timed out")

// NotReadyError ends a wait for a release that has failed, or that ran out of time. The cluster may show why.
type NotReadyError struct{ error }

// lastRound is how long a round of polling may go on past the deadline.
const lastRound = 5 * time.Second

// poll calls done, at least once, until it reports true or fails. It rides out an API server that is away or in trouble for a while.
func (a Applier) poll(ctx context.Context, limit time.Duration, done func(context.Context) (bool, error)) error {
	expired := time.After(limit)
	roundCtx, cancel := context.WithTimeout(ctx, limit+lastRound)
	defer cancel()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		ok, err := done(roundCtx)
		switch {
		case err != nil && roundCtx.Err() != nil:
			return cmp.Or(ctx.Err(), errTimeout)
		case kube.IsTransient(err):
			a.Progress.Step("trying again: %s", err)
		case ok || err != nil:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			return errTimeout
		case <-time.After(pause):
		}
	}
}

// Await calls round until all that it returns is done. Its time starts anew whenever something has moved.
func (a Applier) Await(ctx context.Context, round func(context.Context) ([]Readiness, error)) error {
	var open []string
	for isDone := false; !isDone; {
		err := a.poll(ctx, a.Timeout, func(ctx context.Context) (bool, error) {
			states, err := round(ctx)
			open = nil
			for _, state := range states {
				if state.Text != "" {
					a.Progress.Step("%s: %s", state.Component, state.Text)
				}
				if !state.Done {
					open = append(open, state.Component+": "+state.Text)
				}
			}
			isDone = err == nil && len(open) == 0
			return isDone || slices.ContainsFunc(states, func(state Readiness) bool { return state.Moved }), err
		})
		if errors.Is(err, errTimeout) {
			const format = "gave up waiting after %s without progress; Flux carries on\n    %s"
			return NotReadyError{fmt.Errorf(format, a.Timeout, strings.Join(open, "\n    "))}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// waiter is one run of writeManifestsAndWait.
type waiter struct {
	Applier
	plan    *plan.Plan
	written map[*plan.Object]bool
	// retries counts how often Flux was asked to try each release again.
	retries map[string]int
	// wasReady has the releases that have been, and states what the latest round has found.
	wasReady map[string]bool
	states   []Readiness
}

// writeManifestsAndWait applies each component's manifests as soon as the cluster takes them.
// With Wait it does so after their releases are ready, and goes on until the whole stack is.
func (a Applier) writeManifestsAndWait(ctx context.Context, p *plan.Plan) error {
	w := &waiter{Applier: a, plan: p, written: map[*plan.Object]bool{}, retries: map[string]int{}, wasReady: map[string]bool{}}
	return a.Await(ctx, func(ctx context.Context) ([]Readiness, error) {
		w.states = nil
		err := w.round(ctx)
		return w.states, err
	})
}

// round does what can be done now.
func (w *waiter) round(ctx context.Context) (err error) {
	ready := map[string]bool{}
	for _, r := range w.plan.Releases {
		ready[r.Name] = !slices.ContainsFunc(r.DependsOn, func(name string) bool { return !ready[name] })
		if w.Wait && r.HasChart() {
			if ready[r.Name], err = w.isReady(ctx, r); err != nil {
				return err
			}
		}
		if w.Wait && !ready[r.Name] {
			continue
		}
		if err := w.writeManifests(ctx, r); err != nil {
			return err
		}
	}
	// A release may wait for the driver, so a fault on a node also ends the wait for that, once nothing is left to write.
	releasesAreReady := !slices.ContainsFunc(w.states, func(state Readiness) bool { return !state.Done })
	operator := w.plan.Stack.Operator
	if !w.Wait || !releasesAreReady && (operator == nil || !ready[operator.Component] || w.hasManifestsLeft()) {
		return nil
	}
	states, err := w.Running(ctx, w.plan, releasesAreReady)
	w.states = append(w.states, states...)
	return err
}

func (w *waiter) hasManifestsLeft() bool {
	return slices.ContainsFunc(w.plan.Releases, func(r *plan.ReleasePlan) bool {
		return slices.ContainsFunc(r.Manifests, func(o *plan.Object) bool { return o.Changed() && !w.written[o] })
	})
}

func (w *waiter) note(component, state string, done bool) {
	w.states = append(w.states, Readiness{Component: component, Text: state, Done: done, Moved: done && !w.wasReady[component]})
	w.wasReady[component] = w.wasReady[component] || done
}

// crdRetries is how often a release may fail on a kind that the cluster does not serve, before that ends the wait.
// The wait asks for each try itself, since Flux's own may be minutes away.
const crdRetries = 3

func (w *waiter) isReady(ctx context.Context, r *plan.ReleasePlan) (bool, error) {
	live, err := w.Cluster.Get(ctx, r.Helm.Ref)
	if err != nil {
		return false, err
	}
	state, reason, err := observe.ReleaseState(ctx, w.Cluster, live)
	if err != nil {
		return false, err
	}
	changed, err := observe.CheckLock(ctx, w.Cluster, r.Component, live)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(changed, finding.IsError) {
		return false, &finding.ExplainedError{Err: fmt.Errorf("%s does not have the locked chart", r.Name), Findings: changed}
	}
	if flux.AwaitsCRD(live) && w.retries[r.Name] == crdRetries {
		state = flux.Failed
	}
	if flux.AwaitsCRD(live) && state == flux.Progressing {
		w.retries[r.Name]++
		w.note(r.Name, "trying again, as a CRD may have been too new: "+reason, false)
		return false, w.Cluster.Patch(ctx, r.Helm.Ref, r.ReconcilePatch(time.Now()))
	}
	if state != flux.Ready && state != flux.Progressing {
		return false, NotReadyError{fmt.Errorf("%s: %s: %s", r.Name, state, reason)}
	}
	w.note(r.Name, fmt.Sprintf("%s: %s", state, reason), state == flux.Ready)
	return state == flux.Ready, nil
}

func (w *waiter) writeManifests(ctx context.Context, r *plan.ReleasePlan) error {
	for _, o := range r.Manifests {
		if w.written[o] {
			continue
		}
		switch err := w.write(ctx, o); {
		case err == nil:
			w.written[o] = true
		case awaitsCRD(o, err, func() bool { return !w.allReady(ctx) }):
			w.note(r.Name, "waiting for the cluster to take "+err.Error(), false)
		default:
			return err
		}
	}
	return nil
}

// awaitsCRD reports whether a manifest was refused for lack of a namespace, a CRD or a webhook that a release may yet bring.
// An invalid one is worth waiting for only while a newer CRD may come.
func awaitsCRD(manifest *plan.Object, err error, crdsMayChange func() bool) bool {
	if kube.IsAbsent(err) {
		return true
	}
	return manifest.IsCustom() && !kube.IsForbidden(err) && (!kube.IsInvalid(err) || crdsMayChange())
}

// allReady reports whether Flux has nothing left to do.
func (w *waiter) allReady(ctx context.Context) bool {
	for _, r := range w.plan.Releases {
		if !r.HasChart() {
			continue
		}
		live, _ := w.Cluster.Get(ctx, r.Helm.Ref) // one that cannot be read is not ready
		if state, _ := flux.StateOf(live); state != flux.Ready {
			return false
		}
	}
	return true
}
