package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// StartsPools is an export that turns NVIDIADrivers on, which is safe only under an operator that knows them.
const StartsPools finding.Kind = "starts-pools"

// editSite applies the flags to the folder's site, or for a folder without one to the cluster's. What the result lacks of either
// counts as dropped, so that a new or a stale folder takes nothing from the cluster unasked.
func editSite(req Request, folder *folder) (siteedit.Edited, error) {
	earlier := folder.recorded()
	if req.Recorded.Exists() && folder.siteData == nil {
		earlier = req.Recorded.Recorded()
	}
	edited, err := req.Flags.Apply(earlier, req.Bundle.Bundle)
	if err == nil && req.Recorded.Exists() {
		return edited.AlsoReplacing(req.Recorded.Recorded(), req.Bundle.Bundle)
	}
	return edited, err
}

// judge puts the export through the judgement that a direct install gets.
func (e *export) judge(ctx context.Context, folder *folder, edited siteedit.Edited) (*Report, error) {
	before, err := e.before(ctx, folder)
	if err != nil {
		return nil, err
	}
	fluxPrunes := e.state.tool().MakesHelmReleases()
	in := change.Input{Before: before, After: e.stack, Edit: edited, Prune: fluxPrunes, Guarded: e.Hold != nil}
	judgement, err := e.Target.Judge(ctx, in)
	if err := cmp.Or(err, judgement.Refusal, e.checkEndedTimeSlicing(before.Stack)); err != nil {
		return nil, err
	}
	for _, f := range judgement.Findings {
		if f.Kind == change.UnknownEffect && before.Unknown != nil && folder.state.Deployer != "" { // something runs, and may lose its driver
			f = f.As(finding.Warning).Asking()
		}
		e.report(f)
	}
	e.reportOrder(before)

	result := &Report{Bundle: e.Bundle.Origin, Deployer: e.state.Deployer, Drivers: judgement.Drivers, stack: e.stack}
	if before.Unknown != nil && folder.state.Deployer != "" {
		return result, nil
	}
	for _, c := range e.stack.Components {
		earlier, _ := c.Bundled.Tree() // desired.New has read it
		if was := before.Stack.Component(c.Name); was != nil && !was.MayHoldSecrets {
			earlier = was.Tree()
		}
		result.Changes = append(result.Changes, desired.WithoutSecrets(c.ChangesFrom(earlier), redact.From(ctx))...)
	}
	return result, nil
}

// before returns what the cluster runs where it shows that, and otherwise what the folder has deployed so far.
// A snapshot may be older than the folder, so it counts only before the first export.
func (e *export) before(ctx context.Context, folder *folder) (change.Baseline, error) {
	if e.Target.Client != nil && (e.Target.IsLive() || folder.state.Deployer == "") {
		running, err := observe.Before(ctx, e.Target.Client, e.Recorded, e.stack)
		if err != nil || running.Stack != nil || folder.state.Deployer == "" {
			return running, err
		}
	}
	if folder.state.Deployer == "" {
		return change.Baseline{Unknown: errors.New("no earlier export tells what the cluster runs")}, nil
	}
	exported := record.Empty(folder.state.owner().Namespace)
	exported.Site = folder.state.Site // not site.yaml, which may have been edited since
	switch was := folder.state.Bundle; {
	case was.Identity == e.Bundle.Identity:
		exported.Content = e.Bundle.Bundle
	case was == folder.record.Bundle:
		exported.Content = folder.record.Content
	case folder.record.Bundle.Identity == e.Bundle.Identity: // an interrupted export of this bundle, which has had its consent
		exported = folder.record
	default: // the folder has no record, or the bundle was too large for one
		earlier, err := e.fetchEarlier(ctx, was)
		if err != nil {
			return change.Baseline{Unknown: fmt.Errorf("the folder has no record of its earlier bundle %s: %w", was.Short(), err)}, nil
		}
		exported.Content = earlier.Bundle
	}
	exported.CollectSecrets(redact.From(ctx))
	return change.Before(change.Sources{Record: exported}, e.stack), nil
}

func (e *export) fetchEarlier(ctx context.Context, was bundlesource.Origin) (*bundlesource.Source, error) {
	if !oci.IsReference(was.Reference) {
		return nil, errors.New("aicr diff OLD NEW compares the two")
	}
	return bundlesource.Open(ctx, e.Registry, was.Reference)
}

// reportOrder warns of what a direct install would hold back until the cluster is ready for it.
func (e *export) reportOrder(before change.Baseline) {
	var earlier site.Site
	hadPools := false
	if before.Stack != nil {
		earlier = before.Stack.Site
		hadPools = before.Stack.Operator != nil && before.Stack.Operator.UsesDriverPools()
	}
	operator := e.stack.Operator
	startsPools := operator != nil && operator.UsesDriverPools() && operator.HasDefaultPool() && !hadPools
	if startsPools && !before.Live && (before.Stack != nil || len(e.stack.Site.Drivers) > 0) {
		e.report(finding.Warningf(StartsPools, "this export turns NVIDIADrivers on; on a cluster that has drivers, apply it only once "+
			"the GPU Operator v26.7.0 or later runs there and is ready, which aicr cannot see from here"))
	}
	for _, client := range e.stack.Site.GPUClients {
		if !gpuoperator.IsWorkload(client) && !slices.Contains(earlier.GPUClients, client) {
			const format = "%s will run only on nodes with %s; on a running cluster, apply this after the operator has set that label"
			e.report(finding.Warningf(plan.ClientWarning, format, client, gpuoperator.ClientLabel).About(client))
		}
	}
}

// place is where the fix of a finding is to be made.
func (e *export) place() finding.Place {
	place := finding.Place{Export: e.Dir, SiteFile: e.SiteFile, Bundle: e.stack.Bundle, OnRecord: e.Bundle.Identity}
	if e.state.tool().FetchesBundle {
		place.Fetched = e.Bundle.Reference
	}
	return place
}
