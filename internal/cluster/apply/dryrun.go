package apply

import (
	"context"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// DryRunInstall sends each write of a plan to a cluster that stores nothing, so that every refusal comes before the first write.
func DryRunInstall(ctx context.Context, dryRun Cluster, p *plan.Plan) error {
	a := Applier{Cluster: dryRun}
	return parallel.All(ctx,
		func(ctx context.Context) error { return a.dryRunRecord(ctx, p.Record) },
		func(ctx context.Context) error {
			return a.dryRunOthers(ctx, p.Nodes, p.Clients, slices.Concat(p.Handover, p.Deletes, p.StalePolicies, p.Retires))
		},
		func(ctx context.Context) error {
			return parallel.Each(ctx, p.Retires, func(ctx context.Context, ref object.Ref) error { return dryRun.Patch(ctx, ref, suspension) })
		},
		func(ctx context.Context) error {
			return parallel.Each(ctx, p.Objects(), func(ctx context.Context, o *plan.Object) error { return a.dryRunObject(ctx, p, o) })
		})
}

// DryRunLabels is DryRunInstall for Label.
func DryRunLabels(ctx context.Context, dryRun Cluster, p *plan.Plan) error {
	return Applier{Cluster: dryRun}.dryRunOthers(ctx, p.Nodes, p.Clients, nil)
}

// DryRunUninstall is DryRunInstall for a removal.
func DryRunUninstall(ctx context.Context, dryRun Cluster, r *plan.Removal) error {
	a := Applier{Cluster: dryRun}
	marked := r.Record
	marked.Uninstalling = true
	if _, err := a.SaveRecord(ctx, marked); err != nil {
		return err
	}
	return a.dryRunOthers(ctx, r.Nodes, r.Clients, slices.Concat(r.ClientPolicies, r.Deletes, []object.Ref{record.Ref(r.Record.Namespace)}))
}

func (a Applier) dryRunRecord(ctx context.Context, r record.Record) error {
	_, err := a.SaveRecord(ctx, r)
	if kube.IsAbsent(err) && r.Version() == "" {
		return hint.Errorf("the namespace %s does not exist", r.Namespace).WithHint("name the one that Flux runs in with -n")
	}
	return err
}

func (a Applier) dryRunObject(ctx context.Context, p *plan.Plan, o *plan.Object) error {
	isManifest := slices.ContainsFunc(p.Releases, func(r *plan.ReleasePlan) bool { return slices.Contains(r.Manifests, o) })
	if slices.Contains(p.Retires, o.Ref) {
		o = underFreeName(o)
	}
	switch err := a.write(ctx, o); {
	case err == nil, kube.IsAbsent(err): // its namespace or CRD comes first
		return nil
	case o.Kind == flux.HelmRelease.Kind && kube.IsUnknownField(err):
		return observe.ErrOldFlux
	case isManifest && awaitsCRD(o, err, p.ChartsChange):
		return nil
	default:
		return fmt.Errorf("the cluster refuses %w", err)
	}
}

func (a Applier) dryRunOthers(ctx context.Context, nodes []plan.NodePatch, clients []plan.ClientPatch, deletes []object.Ref) error {
	if len(nodes) > 0 { // one shows whether the user may label nodes at all
		err := a.Cluster.Patch(ctx, nodes[0].Ref(), values.Map{"metadata": values.Map{"labels": nodes[0].Labels}})
		if err != nil && !kube.IsAbsent(err) {
			return fmt.Errorf("the cluster refuses %w", err)
		}
	}
	if err := a.patchClients(ctx, clients); err != nil {
		return err
	}
	return parallel.Each(ctx, deletes, a.Cluster.Delete)
}
