package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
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
		Kubeconfig: s.Kubeconfig, Context: s.contextInCommands(),
		Target:   command.Target{Client: s.client, KubeVersion: s.version, Upstream: r.Upstream},
		Recorded: recorded, Confirm: r.withinConsent(s), SiteFile: s.ownSiteFile(),
	}
	if !s.isUnguarded && !s.IsUnwatched() {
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
	s.findings = withConsentToRemovals(exported.Findings)
	s.drivers = exported.Drivers
	s.hasHolds = slices.ContainsFunc(nodes, node.Node.AwaitsGuard)
	s.needsWrite = exported.Wrote() || !s.isDelivered(recorded, r.Bundle.Identity) || s.hasHolds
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
	s.hasHolds = s.hasHolds || req.Hold != nil && exported.Drivers != nil && len(exported.Drivers.ToHold) > 0
	if exported.Wrote() || !s.isDelivered(recorded, r.Bundle.Identity) {
		return errAwaitsGit
	}
	return r.releaseHolds(ctx, s)
}

// releaseHolds guards the upgrade on a cluster to which Git has delivered the folder.
func (r *installer) releaseHolds(ctx context.Context, s *step) error {
	if !s.hasHolds {
		return nil
	}
	resumed, err := rollout.Resume(ctx, s.cluster(), rollout.Options{Timeout: r.Timeout, KeepsPause: true})
	if err == nil && resumed.Fails(false) {
		return asError(resumed.Findings)
	}
	return err
}

// awaitCommits waits for up to the timeout until Git has delivered the folders of a wave, and returns the steps for which it has.
// The others have not failed: they still wait.
func (r *installer) awaitCommits(ctx context.Context, steps []*step) (delivered []*step) {
	waiting := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.state != AwaitsGit })
	for _, s := range waiting {
		for _, next := range s.next {
			s.Step("%s", next)
		}
	}
	r.Progress.Step("waiting for up to %s until Git delivers to %s", r.Timeout, report.Count(len(waiting), "cluster"))
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; len(delivered) < len(waiting) && sleep(limited, pause) == nil; pause = min(2*pause, 5*time.Second) {
		parallel.Regardless(maxReaders, waiting, func(_ int, s *step) {
			if !s.hasArrived {
				recorded, err := observe.FindRecord(limited, s.client, s.Namespace) // one that does not answer is asked again
				s.hasArrived = err == nil && s.isDelivered(recorded, r.Bundle.Identity)
			}
		})
		delivered = slices.DeleteFunc(slices.Clone(waiting), func(s *step) bool { return !s.hasArrived })
	}
	return delivered
}
