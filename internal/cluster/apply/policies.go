package apply

import (
	"context"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/engine/plan"
)

// PolicyDelay is how long API servers may take to act on a changed admission policy. Each loads them once a second.
const PolicyDelay = 2 * time.Second

// policyTries bounds how often a patch is sent again because a policy has undone it.
const policyTries = 5

// writePolicies comes before any label is patched: an earlier policy would put back what the patch removes.
func (a Applier) writePolicies(ctx context.Context, p *plan.Plan) error {
	for _, o := range p.Policies {
		if err := a.write(ctx, o); err != nil {
			return err
		}
	}
	if err := a.deleteAll(ctx, p.StalePolicies, nil); err != nil || !p.ChangesPolicies() {
		return err
	}
	return a.awaitPolicies(ctx)
}

func (a Applier) awaitPolicies(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(a.PolicyDelay):
		return nil
	}
}

// confirmPatches reads back what was patched after a policy changed. Nothing tells when an API server has let go of the old one.
func (a Applier) confirmPatches(ctx context.Context, labeller plan.Labeller, nodes []plan.NodePatch, clients []plan.ClientPatch) error {
	err := parallel.Each(ctx, nodes, func(ctx context.Context, patch plan.NodePatch) error {
		return a.repeatWhileUndone(ctx, patch.Ref(), func(live object.Object) (bool, error) {
			again, err := labeller.PlanLive(live)
			if err != nil {
				return false, err
			}
			return !again.Empty(), a.patchNode(ctx, labeller, again)
		})
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, clients, func(ctx context.Context, patch plan.ClientPatch) error {
		return a.repeatWhileUndone(ctx, patch.Ref, func(live object.Object) (bool, error) {
			if !patch.IsUndone(live) {
				return false, nil
			}
			return true, a.patchClients(ctx, []plan.ClientPatch{patch})
		})
	})
}

// repeatWhileUndone calls repeat with the live object until that finds nothing to patch.
func (a Applier) repeatWhileUndone(ctx context.Context, ref object.Ref, repeat func(object.Object) (patched bool, err error)) error {
	for range policyTries {
		live, err := a.Cluster.Get(ctx, ref)
		if live == nil {
			return err
		}
		if patched, err := repeat(live); !patched || err != nil {
			return err
		}
		if err := a.awaitPolicies(ctx); err != nil {
			return err
		}
	}
	return hint.Errorf("%s: something keeps undoing the change to its labels", ref).
		WithHint("look for an admission policy that does: kubectl get mutatingadmissionpolicies")
}

// releaseClients is the first step of an uninstall.
func (a Applier) releaseClients(ctx context.Context, r *plan.Removal, mayGoOn func(context.Context) error) error {
	if len(r.ClientPolicies) == 0 {
		return a.patchClients(ctx, r.Clients)
	}
	if err := a.deleteAll(ctx, r.ClientPolicies, mayGoOn); err != nil {
		return err
	}
	if err := a.awaitPolicies(ctx); err != nil {
		return err
	}
	if err := a.patchClients(ctx, r.Clients); err != nil {
		return err
	}
	return a.confirmPatches(ctx, r.Labeller, nil, r.Clients)
}
