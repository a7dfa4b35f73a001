package fleet

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// errAwaitsGit ends a step that is no failure.
var errAwaitsGit = errors.New("the cluster does not have its folder's content yet")

func (r *installer) exportRequest(s *step, recorded record.Record) export.Request {
	req := export.Request{
		Dir: s.Export, Deployer: s.Deployer, Namespace: s.Namespace, Bundle: r.Bundle, Flags: s.flags, Registry: r.Registry,
		Kubeconfig: s.Kubeconfig, Context: s.Context,
		Target:   command.Target{Client: s.client, KubeVersion: s.version, Upstream: r.Upstream},
		Recorded: recorded, Confirm: r.withinConsent(s),
	}
	if !s.isUnguarded {
		req.Hold = func(ctx context.Context, drivers *change.Drivers) error {
			return rollout.Hold(ctx, s.cluster(), drivers)
		}
	}
	return req
}

// planExport takes a user who may only read the cluster, as many do under Git, and asks before the upgrade that is then unguarded.
func (r *installer) planExport(ctx context.Context, s *step, recorded record.Record) (*desired.Stack, error) {
	req := r.exportRequest(s, recorded)
	req.DryRun = true
	exported, err := export.Run(ctx, req)
	if err != nil {
		return nil, err
	}
	refusal := rollout.CheckGuard(ctx, s.cluster(), exported.Stack(), exported.Drivers)
	s.isUnguarded = kube.IsForbidden(refusal)
	if s.isUnguarded {
		req.Hold = nil
		if exported, err = export.Run(ctx, req); err != nil {
			return nil, err
		}
		exported.Add(finding.Warningf(change.UnguardedUpgrade, "a driver that fails can reach every node: %s", hint.Cause(refusal)).Asking())
	} else if refusal != nil {
		return nil, refusal
	}
	nodes, err := observe.Nodes(ctx, s.client)
	if err != nil && !kube.IsForbidden(err) {
		return nil, err
	}
	s.site = exported.Stack().Site.Marshal()
	s.findings = askingOfRemovals(exported.Findings)
	s.drivers = exported.Drivers
	s.hasHolds = slices.ContainsFunc(nodes, node.Node.AwaitsGuard)
	s.writes = exported.Wrote() || !s.isDelivered(recorded, r.Bundle.Identity) || s.hasHolds
	s.begun = !exported.Wrote()
	return exported.Stack(), nil
}

// rollExport holds the nodes and writes the folder. The run that finds that delivered guards the upgrade.
func (r *installer) rollExport(ctx context.Context, s *step, recorded record.Record) (err error) {
	var proof rollout.Proof
	if !s.begun {
		if proof, err = rollout.Prove(ctx, s.cluster()); err != nil {
			return err
		}
	}
	req := r.exportRequest(s, recorded)
	req.ReplacesFailing = proof.Failing
	exported, err := export.Run(ctx, req)
	if err != nil {
		return err
	}
	s.site = exported.Stack().Site.Marshal()
	s.findings = append(s.findings, proof.Notes...)
	s.next = exported.Next
	if exported.Wrote() || !s.isDelivered(recorded, r.Bundle.Identity) {
		return errAwaitsGit
	}
	if hasJustHeld := req.Hold != nil && exported.Drivers != nil && len(exported.Drivers.ToHold) > 0; !s.hasHolds && !hasJustHeld {
		return nil
	}
	resumed, err := rollout.Resume(ctx, s.cluster(), rollout.Options{Timeout: r.Timeout, KeepsPause: true})
	if err == nil && resumed.Fails(false) {
		return asError(resumed.Findings)
	}
	return err
}
