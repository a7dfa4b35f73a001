package apply

import (
	"context"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/plan"
)

// nodeTries bounds how often one node is planned again because someone else keeps changing it.
const nodeTries = 6

// Label makes the writes of a plan that has only nodes and GPU clients. It reads them back where a policy may undo them.
func (a Applier) Label(ctx context.Context, p *plan.Plan) error {
	if err := a.patchNodes(ctx, p.Labeller, p.Nodes); err != nil {
		return err
	}
	if err := a.patchClients(ctx, p.Clients); err != nil || !plan.HasPolicies(p.Record) {
		return err
	}
	return a.confirmPatches(ctx, p.Labeller, p.Nodes, p.Clients)
}

func (a Applier) patchNodes(ctx context.Context, labeller plan.Labeller, patches []plan.NodePatch) error {
	done := a.Progress.Counter("labelling nodes", len(patches))
	return parallel.Each(ctx, patches, func(ctx context.Context, patch plan.NodePatch) error {
		defer done()
		return a.patchNode(ctx, labeller, patch)
	})
}

// patchNode reads a node again that has changed since it was listed, and plans for what it is now.
func (a Applier) patchNode(ctx context.Context, labeller plan.Labeller, patch plan.NodePatch) error {
	for try := 1; !patch.Empty(); try++ {
		err := a.Cluster.Patch(ctx, patch.Ref(), patch.Patch())
		if kube.IsAbsent(err) {
			return nil
		}
		if !kube.IsConflict(err) || try == nodeTries {
			return err
		}
		live, err := a.Cluster.Get(ctx, patch.Ref())
		if live == nil {
			return err
		}
		if patch, err = labeller.PlanLive(live); err != nil {
			return err
		}
		if patch.Waiting != "" {
			a.Progress.Step("the labels of %s are left for a later run: %s", patch.Node.Name, patch.Waiting)
		}
	}
	return nil
}
