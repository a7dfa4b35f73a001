package snapshot

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// readStacks reads the objects that each record names, and those that deploy them.
func (t *taker) readStacks(ctx context.Context) error {
	for _, recorded := range t.records {
		filled, err := recorded.Fill(nil, &siteedit.Flags{})
		if err != nil { // each command that needs the stack reports that
			err = t.get(ctx, record.Refs(recorded.Objects)...)
		} else {
			err = t.readStack(ctx, recorded, filled)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *taker) readStack(ctx context.Context, recorded record.Record, filled record.Filled) error {
	role := trim.Installed
	if recorded.IsExported() {
		role = trim.Exported
	}
	own := slices.Concat(record.Refs(recorded.Objects), change.Reads(recorded, filled.Stack))
	for _, o := range filled.Stack.Objects() {
		own = append(own, o.Ref())
	}
	for _, c := range filled.Stack.Components {
		if c.HasChart() && recorded.Deployer().Release == argo.Application {
			own = append(own, argo.Application.In(recorded.Namespace, c.Name))
		}
	}
	p, err := t.plan(ctx, recorded, filled)
	if err != nil {
		return err
	}
	for _, o := range p.Objects() {
		if err := t.addOwn(o.Ref, item{live: o.Live, role: role, want: o.Want, matches: !o.Changed()}); err != nil {
			return err
		}
		own = slices.DeleteFunc(own, func(ref object.Ref) bool { return ref == o.Ref })
	}
	if err := t.readOwn(ctx, role, append(own, p.StalePolicies...)); err != nil {
		return err
	}
	others := slices.Concat(plan.Reads(plan.Request{Filled: filled, Scope: plan.AsRecorded}, recorded), t.operatorRefs(recorded))
	for _, release := range p.Releases {
		others = append(others, flux.SourcesOf(release.Live())...)
	}
	if recorded.IsExported() && recorded.Deployer().RunsInCluster() {
		delivery, err := observe.Delivery(ctx, t.client, recorded, filled.Stack)
		if err != nil && !kube.IsForbidden(err) && !errors.Is(err, observe.ErrUntracked) {
			return err
		}
		others = slices.Concat(others, delivery.Users, delivery.Own)
		if parent, found := flux.OwnerOf(recorded.Stored()); found {
			others = append(others, parent)
		}
	}
	return t.get(ctx, others...)
}

// plan compares the stack with the cluster as status does, or where that is refused as diff does. Where both are, the plan is empty.
func (t *taker) plan(ctx context.Context, recorded record.Record, filled record.Filled) (*plan.Plan, error) {
	observed := plan.Observed{Record: recorded}
	for i := range t.Snapshot.Nodes {
		observed.Nodes = append(observed.Nodes, node.From(&t.Snapshot.Nodes[i]))
	}
	for _, scope := range []plan.Scope{plan.AsRecorded, plan.ObjectsAsRecorded} {
		if p, err := observe.Plan(ctx, t.client, plan.Request{Filled: filled, Scope: scope}, observed); !kube.IsForbidden(err) {
			return p, err
		}
	}
	return &plan.Plan{}, nil
}

func (t *taker) readOwn(ctx context.Context, role trim.Role, refs []object.Ref) error {
	for _, ref := range refs {
		if saved := t.objects[ref]; saved != nil && saved.role != trim.Foreign {
			continue
		}
		live, err := t.client.Get(ctx, ref)
		if err == nil {
			err = t.addOwn(ref, item{live: live, role: role})
		} else {
			err = t.noteRequiredRead(ref, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addOwn saves an object of a stack in place of what a list has brought. Its live is nil if it does not exist.
func (t *taker) addOwn(ref object.Ref, own item) error {
	delete(t.objects, ref)
	switch {
	case own.live == nil:
	case ref.In("", "") != object.Secret:
		t.objects[own.live.Ref()] = &own
	case own.want["data"] != nil || own.want["stringData"] != nil:
		t.addGap(ref, "a snapshot holds no Secret's data to compare with the record")
		return nil
	default:
		t.addSecret(own.live, own.asRecorded(object.Object{"metadata": trim.Metadata(own.live, own.role)}))
	}
	if t.Snapshot.Knows(ref) {
		return nil
	}
	return t.noteRead(ref, nil)
}

// operatorRefs names the Flux objects that diff reads for a bundle that brings a GPU Operator, or gets its chart in another way.
func (t *taker) operatorRefs(recorded record.Record) (refs []object.Ref) {
	if !recorded.Deployer().MakesHelmReleases() {
		return nil
	}
	for _, c := range t.components {
		if !gpuoperator.IsOperator(c.Name, c.Chart.Name) {
			continue
		}
		refs = append(refs, flux.ValuesMaps(recorded.Namespace, c.Name)...)
		for _, kind := range []object.Ref{flux.HelmRelease, flux.HelmRepository, flux.OCIRepository} {
			refs = append(refs, kind.In(recorded.Namespace, c.Name))
		}
	}
	return refs
}
