// Package apply carries out a plan: the order of its writes, and the waits between them. What to write is the plan's decision.
// Each step can be repeated, so planning and applying again completes an interrupted run.
package apply

import (
	"context"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
)

// Cluster is what applying needs of an API server. kube.Client describes the methods.
type Cluster interface {
	Get(context.Context, object.Ref) (object.Object, error)
	Apply(context.Context, object.Object) error
	Patch(context.Context, object.Ref, values.Map) error
	Put(context.Context, object.Object) (object.Object, error)
	Delete(context.Context, object.Ref) error
	DeleteVersion(ctx context.Context, ref object.Ref, version string) error
}

// Progress is told how the work goes.
type Progress interface {
	Step(format string, args ...any)
	Counter(what string, total int) func()
}

// Applier writes to one cluster.
type Applier struct {
	Cluster  Cluster
	Progress Progress
	// Timeout is how long a wait may go without progress. It has no bearing on Flux.
	Timeout time.Duration
	// PolicyDelay is the wait after a change to an admission policy.
	PolicyDelay time.Duration
	// Wait makes Install go on until every release is ready, and Running says that what Flux does not wait for is too.
	// Running may also end the wait with an error before the releases are ready.
	Wait    bool
	Running func(ctx context.Context, p *plan.Plan, releasesAreReady bool) ([]Readiness, error)
}

// Readiness is how far a component's pods are.
type Readiness struct {
	Component, Text string
	// Moved says that it has got further than it has been before.
	Done, Moved bool
}

// SaveRecord writes the record if it changed, and returns it as stored.
// It fails with a conflict if another run has written the record since it was read.
func (a Applier) SaveRecord(ctx context.Context, r record.Record) (record.Record, error) {
	if !r.Changed() {
		return r, nil
	}
	encoded, err := r.Encode()
	if err != nil {
		return r, err
	}
	stored, err := a.Cluster.Put(ctx, encoded)
	if kube.IsConflict(err) { // it may be with this very write, if that was sent again because its answer got lost
		latest, _ := a.Cluster.Get(ctx, encoded.Ref())
		if saved, decodeErr := r.StoredAs(latest); latest != nil && decodeErr == nil && !saved.Changed() {
			return saved, nil
		}
	}
	if err != nil {
		return r, err
	}
	return r.StoredAs(stored)
}

// Install makes the plan's writes, once its record is saved. Two runs can interleave their writes:
// overtaken says that another has changed the record meanwhile, so that this one has to apply that too.
func (a Applier) Install(ctx context.Context, p *plan.Plan) (overtaken bool, err error) {
	if err := a.deleteAll(ctx, p.Handover, nil); err != nil {
		return false, err
	}
	if err := a.writeCopy(ctx, p); err != nil {
		return false, err
	}
	if err := a.writeNamespaces(ctx, p.Namespaces); err != nil {
		return false, err
	}
	if err := a.writePolicies(ctx, p); err != nil {
		return false, err
	}
	if err := a.patchNodes(ctx, p.Labeller, p.Nodes); err != nil {
		return false, err
	}
	if err := a.patchClients(ctx, p.Clients); err != nil {
		return false, err
	}
	if p.ChangesPolicies() {
		if err := a.confirmPatches(ctx, p.Labeller, p.Nodes, p.Clients); err != nil {
			return false, err
		}
	}
	if err := a.retire(ctx, p.Retires); err != nil {
		return false, err
	}
	if err := a.writeReleases(ctx, p.Releases); err != nil {
		return false, err
	}
	if err := a.writeManifestsAndWait(ctx, p); err != nil {
		return false, err
	}
	if err := a.deleteAll(ctx, p.Deletes, nil); err != nil {
		return false, err
	}
	return a.finishRecord(ctx, p.Finished())
}

func (a Applier) finishRecord(ctx context.Context, finished record.Record) (overtaken bool, err error) {
	latest, err := a.Cluster.Get(ctx, record.Ref(finished.Namespace))
	switch {
	case err != nil:
		return false, err
	case latest == nil: // an uninstall has come and gone, and what this run wrote since must not stay without a record
		finished = finished.Unstored()
		overtaken = true
	case latest.Meta().ResourceVersion != finished.Version():
		return true, nil
	}
	if _, err = a.SaveRecord(ctx, finished); kube.IsConflict(err) {
		return true, nil
	}
	return overtaken, err
}

func (a Applier) writeCopy(ctx context.Context, p *plan.Plan) error {
	if !p.CopyIsStale {
		return nil
	}
	copied, err := p.Finished().Copy()
	if err != nil {
		return err
	}
	return a.Cluster.Apply(ctx, copied)
}

func (a Applier) write(ctx context.Context, o *plan.Object) error {
	if len(o.Annotate) > 0 {
		if err := a.Cluster.Patch(ctx, o.Ref, values.Map{"metadata": values.Map{"annotations": o.Annotate}}); err != nil {
			return err
		}
	}
	if o.Apply || o.TakeOver {
		if err := a.Cluster.Apply(ctx, o.Want); err != nil {
			return err
		}
	}
	if len(o.Patch) == 0 {
		return nil
	}
	return a.Cluster.Patch(ctx, o.Ref, o.Patch)
}

func (a Applier) writeNamespaces(ctx context.Context, objects []*plan.Object) error {
	var namespaces, quotas []*plan.Object
	for _, o := range objects {
		if o.Kind == object.Namespace.Kind {
			namespaces = append(namespaces, o)
		} else {
			quotas = append(quotas, o)
		}
	}
	if err := parallel.Each(ctx, namespaces, a.write); err != nil {
		return err
	}
	return parallel.Each(ctx, quotas, a.write)
}

func (a Applier) patchClients(ctx context.Context, clients []plan.ClientPatch) error {
	return parallel.Each(ctx, clients, func(ctx context.Context, c plan.ClientPatch) error {
		before, err := a.Cluster.Get(ctx, c.Ref) // the plan may be as old as the user took to answer
		if before == nil {
			return err
		}
		if err := a.Cluster.Patch(ctx, c.Ref, c.Patch()); err != nil {
			return err
		}
		return a.Cluster.Patch(ctx, c.Ref, plan.HandBack(before))
	})
}
