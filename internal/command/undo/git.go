package undo

import (
	"cmp"
	"context"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

func (u *undo) folder() string { return cmp.Or(u.Export, u.recorded.Export.Folder) }

// awaitsAnotherCommit reports whether the export's folder is here, and has a change that the cluster is yet to get.
func (u *undo) awaitsAnotherCommit() bool {
	exported, isHere := export.FolderOf(u.recorded, u.folder())
	return u.recorded.IsExported() && isHere && !exported.IsSameStack(u.recorded)
}

// throughGit writes the export, or once the cluster has that restores the nodes.
func (u *undo) throughGit(ctx context.Context) error {
	folder := u.recorded.Export.Folder
	_, isHere := export.FolderOf(u.recorded, u.folder())
	switch {
	case u.Export != "" && !isHere:
		return hint.Errorf("--export %s does not hold the export of this cluster, which is deployed from %s", u.Export, folder).
			WithHint("name that folder in your checkout")
	case u.isBack:
		return u.resume(ctx)
	case isHere:
		return u.export(ctx)
	}
	f := finding.Errorf(NeedsCheckout, "%s deploys this stack from %s, which is not here", u.recorded.Export.Deployer, folder)
	f.Fix = finding.Run("aicr", "rollout", "undo", "--export", folder)
	f.Fix.Advice = finding.Messagef("run this at the top of the checkout that holds it")
	u.result.Add(f)
	return nil
}

func (u *undo) export(ctx context.Context) error {
	version, err := u.cluster.Client.Version(ctx)
	if err != nil {
		return err
	}
	exported, err := export.Run(ctx, export.Request{
		Dir: u.folder(), Bundle: u.proven.Source(), Flags: u.flags, Registry: u.Registry, Kubeconfig: u.Kubeconfig, Context: u.Context,
		Target:   command.Target{Client: u.cluster.Client, KubeVersion: version, Upstream: u.Upstream},
		Recorded: u.recorded, Confirm: u.Confirm, DryRun: u.DryRun, ReplacesFailing: true,
		Hold: func(ctx context.Context, drivers *change.Drivers) error { return rollout.Hold(ctx, u.cluster, drivers) },
	})
	if err != nil {
		return err
	}
	if u.DryRun {
		exported.Next = nil
	} else if u.Resume != "" {
		exported.Next = append(exported.Next, "once the cluster has it, restore the nodes, which are held until then: "+u.Resume)
	}
	u.result.State = AwaitsGit
	u.result.Export = exported
	u.result.Drivers = exported.Drivers
	u.result.Add(exported.Findings...)
	return nil
}

func (u *undo) resume(ctx context.Context) error {
	u.result.State = Restored
	if u.DryRun {
		return nil
	}
	resumed, err := rollout.Resume(ctx, u.cluster, rollout.Options{Timeout: u.Timeout, ReplacesPods: true, IsProven: true})
	if err != nil {
		return err
	}
	u.result.Rollout = resumed
	u.result.Add(resumed.Findings...)
	return nil
}
