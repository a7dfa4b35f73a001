package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// writeReleases suspends, writes the inputs, and then writes and resumes each HelmRelease in dependency order.
func (a Applier) writeReleases(ctx context.Context, all []*plan.ReleasePlan) error {
	releases := slices.DeleteFunc(slices.Clone(all), func(r *plan.ReleasePlan) bool { return !r.HasChart() })
	if err := parallel.Each(ctx, releases, a.suspend); err != nil {
		return err
	}
	var inputs []*plan.Object
	for _, r := range releases {
		inputs = append(inputs, r.Inputs()...)
	}
	if err := parallel.Each(ctx, inputs, a.write); err != nil {
		return err
	}
	if !slices.ContainsFunc(releases, func(r *plan.ReleasePlan) bool { return r.Live() != nil }) {
		return parallel.Each(ctx, releases, a.writeRelease) // on a first install, dependsOn alone keeps the order
	}
	for _, r := range releases {
		if err := a.writeRelease(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (a Applier) suspend(ctx context.Context, r *plan.ReleasePlan) error {
	if !r.Suspend {
		return nil
	}
	return a.Cluster.Patch(ctx, r.Helm.Ref, r.SuspendPatch())
}

func (a Applier) writeRelease(ctx context.Context, r *plan.ReleasePlan) error {
	if r.Live() == nil {
		return a.Cluster.Apply(ctx, values.Merge(r.Helm.Want, r.ReconcilePatch(time.Now())))
	}
	if err := a.write(ctx, r.Helm); err != nil || !r.Reconcile {
		return err
	}
	if r.Resume {
		if err := a.awaitSource(ctx, r); err != nil {
			return err
		}
	}
	return a.Cluster.Patch(ctx, r.Helm.Ref, r.ReconcilePatch(time.Now()))
}

// awaitSource gives source-controller time to see a new chart. helm-controller reads sources from a cache,
// and resumed too early it could upgrade once with the old chart and the new values.
func (a Applier) awaitSource(ctx context.Context, r *plan.ReleasePlan) error {
	if flux.Read(r.Source.Live).Status.ObservedGeneration <= 0 { // it is new, or no controller has ever looked at it
		return nil
	}
	err := a.poll(ctx, min(a.Timeout, time.Minute), func(ctx context.Context) (bool, error) {
		live, err := a.Cluster.Get(ctx, r.Source.Ref)
		return err == nil && (flux.Observed(live) || flux.Read(live).Ready().Status != metav1.ConditionTrue), err
	})
	if errors.Is(err, errTimeout) {
		a.Progress.Step("Flux has not looked at %s yet; %s waits for it", r.Source.Ref, r.Name)
		return nil
	}
	return err
}
