package change

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/flux"
)

// Baseline is the "before" of a change.
type Baseline struct {
	// Stack is nil where nothing is installed.
	Stack *desired.Stack
	// Unknown, unless nil, is why nothing tells what runs.
	Unknown error
	// Live says that it comes from the cluster itself, so that the nodes' deploy labels are its work.
	Live bool
	// deployedOperator is the operator that Flux last installed, which may be older than the Stack's. It is "" where nothing tells.
	deployedOperator string
}

// Sources are all that may tell what runs.
type Sources struct {
	// Record is the cluster's or an export's.
	Record record.Record
	// Objects has those of Reads that exist. It is nil without a cluster.
	Objects map[object.Ref]object.Object
	// Helm is nil where Helm's releases have not been read.
	Helm *unmanaged.Inventory
}

// Reads lists the objects that Before has to see: the Flux objects of the GPU Operator, on record and to come.
func Reads(recorded record.Record, after *desired.Stack) (refs []object.Ref) {
	if !recorded.Deployer().MakesHelmReleases() {
		return nil
	}
	stack, _ := recorded.Stack() // Before reports the error
	for _, st := range []*desired.Stack{stack, after} {
		if st != nil && st.Operator != nil {
			c := st.Component(st.Operator.Component)
			refs = slices.Concat(refs, flux.ValuesMaps(st.Namespace, c.Name), []object.Ref{c.Filled.Source.Ref(), c.Filled.Release.Ref()})
		}
	}
	return refs
}

// Before returns what runs. A live release of the GPU Operator wins over the record: a run that was interrupted has written only
// the record, and an edit by hand only the release.
func Before(from Sources, after *desired.Stack) Baseline {
	recorded, err := from.Record.Stack()
	live := from.Objects != nil
	shape := recorded
	if shape == nil || shape.Operator == nil {
		shape = after
	}
	if shape.Operator != nil {
		c := shape.Component(shape.Operator.Component)
		if release := from.Objects[c.Filled.Release.Ref()]; release.Label(flux.ManagedLabel) != "" {
			return fromRelease(shape, release, from.Objects)
		}
	}
	if from.Helm != nil && after.Operator != nil {
		if release := from.Helm.Find(after.Component(after.Operator.Component).Component); release != nil {
			running := from.Helm.Stack(after).WithOperator(release.ChartRun(), nil)
			running.Site = from.Record.Site
			return Baseline{Stack: running, Live: true}
		}
	}
	switch {
	case err != nil:
		return Baseline{Unknown: fmt.Errorf("the record's site does not fill its bundle: %w", err)}
	case recorded == nil && from.Helm != nil && from.Helm.Forbidden != nil:
		return Baseline{Unknown: errors.New("there is no record, and Helm's releases may not be read")}
	case live && !from.Record.IsExported(): // the release is gone or has never been written, whatever the record says
		return Baseline{Live: true}
	case recorded == nil:
		return Baseline{Unknown: errors.New("there is no record of what runs")}
	}
	return Baseline{Stack: recorded, Live: live}
}

// fromRelease gives shape the chart and the values of the operator's live HelmRelease.
func fromRelease(shape *desired.Stack, release object.Object, objects map[object.Ref]object.Object) Baseline {
	running, err := flux.ReleaseValues(release, objects)
	if err != nil { // a ConfigMap that was edited into nonsense, which Flux has not applied either
		running = nil
	}
	chart := shape.Component(shape.Operator.Component).Chart
	if sources := flux.SourcesOf(release); len(sources) > 0 {
		chart = flux.ChartOf(release, objects[sources[0]], chart)
	}
	baseline := Baseline{Stack: shape.WithOperator(chart, running), Live: true}
	typed := flux.ReadRelease(release)
	operator := baseline.Stack.Component(shape.Operator.Component)
	operator.Namespace = cmp.Or(typed.Spec.TargetNamespace, operator.Namespace)
	operator.ReleaseName = cmp.Or(typed.Spec.ReleaseName, operator.ReleaseName)
	baseline.Stack.Operator.Namespace = operator.Namespace
	for _, revision := range typed.Status.History { // the latest comes first
		if revision.Status == "deployed" || revision.Status == "superseded" {
			baseline.deployedOperator = revision.ChartVersion
			break
		}
	}
	return baseline
}
