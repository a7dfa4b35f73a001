package plan

import (
	"slices"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
)

// SuspendedByHand is a release that a person has suspended. install never resumes one.
const SuspendedByHand finding.Kind = "suspended"

// ReleasePlan is one component's objects. All but Manifests are nil for a component without a chart.
type ReleasePlan struct {
	desired.Component
	Source, Defaults, Site, Helm *Object
	Manifests                    []*Object
	// LiveChart is the chart that the cluster has now.
	LiveChart componentspec.Chart

	// Suspend keeps Flux off the release until all its objects are written, so that they make one Helm upgrade.
	Suspend bool
	// Resume ends that, or the suspension that an interrupted run left.
	Resume bool
	// Reconcile asks Flux to act now, and to forget earlier failures.
	Reconcile bool
}

// Inputs returns what the HelmRelease reads.
func (r *ReleasePlan) Inputs() []*Object { return withoutNil(r.Source, r.Defaults, r.Site) }

// FluxObjects returns the inputs, then the HelmRelease.
func (r *ReleasePlan) FluxObjects() []*Object {
	return withoutNil(r.Source, r.Defaults, r.Site, r.Helm)
}

func withoutNil(objects ...*Object) []*Object {
	return slices.DeleteFunc(objects, func(o *Object) bool { return o == nil })
}

// Live returns the HelmRelease in the cluster, or nil.
func (r *ReleasePlan) Live() object.Object {
	if r.Helm == nil {
		return nil
	}
	return r.Helm.Live
}

// Changed reports whether any of the release's Flux objects is written.
func (r *ReleasePlan) Changed() bool { return r.changedObjects() > 0 }

func (r *ReleasePlan) changedObjects() int {
	return len(slices.DeleteFunc(r.FluxObjects(), func(o *Object) bool { return !o.Changed() }))
}

func (r *ReleasePlan) suspendedByInstall() bool {
	return r.Live().Annotation(suspendedAnnotation) != ""
}

func (r *ReleasePlan) digest() string { return values.Digest(r.Component.FluxObjects()) }

// interrupted reports whether an earlier run has yet to resume the release, or to tell Flux of a change.
func (r *ReleasePlan) interrupted() bool {
	return r.Live() != nil && (r.suspendedByInstall() || r.Live().Annotation(requestedAnnotation) != r.digest())
}

func (p *planner) planReleases() {
	for _, r := range p.Releases {
		r.LiveChart = p.liveChart(r)
		p.Changes = append(p.Changes, p.valueChanges(r)...)
		if !r.HasChart() {
			continue
		}
		state, _ := flux.StateOf(r.Live())
		r.Suspend = r.Live() != nil && state != flux.Suspended && p.takesSeveralWrites(r)
		r.Resume = r.Suspend || r.suspendedByInstall()
		failed := state == flux.Failed || flux.AwaitsCRD(r.Live()) // which is when people run install again
		r.Reconcile = r.Changed() || r.interrupted() || failed
		if state == flux.Suspended && !r.suspendedByInstall() {
			f := finding.Warningf(SuspendedByHand, "%s is suspended, and stays so; nothing reaches it until it is resumed", r.Name)
			if r.Changed() {
				f.Severity = finding.Error
			}
			p.report(f.About(r.Name, "").WithFix(finding.Run("flux", "resume", "helmrelease", r.Name, "-n", p.Stack.Namespace)))
		}
	}
}

// takesSeveralWrites reports whether Flux could act on half of a change to r. That includes a change to a release before or
// after it, which would otherwise see r's old Ready.
func (p *planner) takesSeveralWrites(r *ReleasePlan) bool {
	if !r.Changed() {
		return false
	}
	return r.changedObjects() > 1 || len(r.Helm.Patch) > 0 || slices.ContainsFunc(p.Releases, func(other *ReleasePlan) bool {
		return other.Changed() && (p.dependsOn(r, other) || p.dependsOn(other, r))
	})
}

// dependsOn reports whether r depends on other, directly or not.
func (p *planner) dependsOn(r, other *ReleasePlan) bool {
	return slices.ContainsFunc(p.Releases, func(step *ReleasePlan) bool {
		return slices.Contains(r.DependsOn, step.Name) && (step == other || p.dependsOn(step, other))
	})
}

// SuspendPatch returns the merge patch for Suspend.
func (r *ReleasePlan) SuspendPatch() values.Map {
	return values.Map{"metadata": values.Map{"annotations": values.Map{suspendedAnnotation: "true"}}, "spec": values.Map{"suspend": true}}
}

// ReconcilePatch returns the merge patch for Reconcile, and for Resume with it.
func (r *ReleasePlan) ReconcilePatch(now time.Time) values.Map {
	token := now.UTC().Format(time.RFC3339Nano)
	annotations := values.Map{flux.RequestedAt: token, flux.ResetAt: token, requestedAnnotation: r.digest()}
	patch := values.Map{"metadata": values.Map{"annotations": annotations}}
	if r.Resume {
		annotations[suspendedAnnotation] = nil
		patch["spec"] = values.Map{"suspend": nil}
	}
	return patch
}

// ChartsChange reports whether a new chart is on its way, and so perhaps a newer CRD.
func (p *Plan) ChartsChange() bool {
	return slices.ContainsFunc(p.Releases, func(r *ReleasePlan) bool {
		state, _ := flux.StateOf(r.Live())
		return r.HasChart() && (state != flux.Ready || r.LiveChart.Version != r.Chart.Version)
	})
}
