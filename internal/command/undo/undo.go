// Package undo is aicr rollout undo: it goes back to the last bundle and site that were proven healthy, from the cluster's own copy.
package undo

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/install"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/oci"
)

// ErrNotProven is returned for a cluster that has nothing to go back to.
var ErrNotProven = errors.New("no bundle has been proven healthy on this cluster, so there is none to go back to")

// Options are one run's.
type Options struct {
	command.WriteOptions
	// Export is the folder from which Git deploys the cluster, or "" for the one on record.
	Export string
	// Kubeconfig and Context, unless "", pick the cluster in the commands that an export leaves to the user.
	Kubeconfig, Context string
	// Resume, unless "", is the command that restores the nodes once Git has delivered the export.
	Resume   string
	Registry *oci.Client
	Upstream *command.Upstream
}

// undo is one run.
type undo struct {
	Options
	cluster          command.Cluster
	recorded, proven record.Record
	flags            *siteedit.Flags
	// isBack says that the record has the proven bundle and site already.
	isBack bool
	result *Report
}

// Run never goes further back than the proven record, so that the same command completes an interrupted run.
func Run(ctx context.Context, cluster command.Cluster, options Options) (*Report, error) {
	u := &undo{Options: options, cluster: cluster}
	if err := u.read(ctx); err != nil {
		return nil, err
	}
	u.result = &Report{Bundle: u.proven.Bundle, DryRun: options.DryRun}
	if u.isBack {
		seen, err := status.Run(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if seen.Unjudged != nil {
			return nil, seen.Unjudged
		}
		if !u.isUnderWay(seen) {
			u.result.State = Unchanged
			u.result.Add(nothingToUndo(u.recorded, seen))
			return u.result, nil
		}
	}
	goBack := u.install
	if u.recorded.IsExported() {
		goBack = u.throughGit
	}
	if err := goBack(ctx); err != nil {
		return nil, err
	}
	if u.result.Fails(false) {
		u.result.State = Failed
	} else if options.DryRun {
		u.result.State = Planned
	}
	return u.result, nil
}

func (u *undo) read(ctx context.Context) (err error) {
	if u.recorded, err = u.cluster.InstalledRecord(ctx); err != nil {
		return err
	}
	if u.Export != "" && !u.recorded.IsExported() {
		return hint.Errorf("--export has no effect, as aicr has installed this stack itself").WithHint("drop it")
	}
	if u.proven, err = observe.Proven(ctx, u.cluster.Client, u.recorded.Namespace); err != nil {
		return err
	}
	if !u.proven.Exists() {
		return &finding.ExplainedError{Err: ErrNotProven, Findings: waysOut(u.recorded)}
	}
	u.flags = &siteedit.Flags{Restore: &u.proven.Site}
	filled, err := u.recorded.Fill(u.proven.Source(), u.flags)
	if err != nil {
		return err
	}
	u.isBack = u.recorded.HasStack(u.proven.Bundle, filled.Edit.Site) // that site has the gates and signers that have come since
	return nil
}

// isUnderWay reports whether a cluster whose record is back has something left to do.
func (u *undo) isUnderWay(seen *status.Report) bool {
	hasYetToPrune := !u.recorded.IsExported() && len(u.recorded.Objects) > len(u.proven.Objects)
	return seen.IsChanging() || hasYetToPrune || seen.HasHolds() && !u.awaitsAnotherCommit()
}

func (u *undo) install(ctx context.Context) error {
	applied, err := install.Run(ctx, u.cluster, install.Options{
		WriteOptions: u.WriteOptions, Bundle: u.proven.Source(), Site: u.flags, Registry: u.Registry, Upstream: u.Upstream,
		Wait: true, Prune: true, Spare: u.proven.Objects, Undoes: true,
	})
	if err != nil {
		return err
	}
	u.result.State = Restored
	u.result.Install = applied
	u.result.Drivers = applied.Drivers
	u.result.Add(applied.Findings...)
	return nil
}
