// Package check is aicr check: it renders a stack's charts, and gives their workloads to the placement engine.
package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/site"
)

// Options are what is checked.
type Options struct {
	Stack    *desired.Stack
	Renderer chart.Renderer
	command.Target
	// Renderings, unless nil, are shared with other runs that have the same bundle and no cluster.
	Renderings *Renderings
	// UseNodesVersion renders for the Kubernetes that the nodes run, if they say, in place of the Renderer's.
	UseNodesVersion bool
	// GPUNodes, unless nil, says which nodes have a GPU, in place of what their labels show.
	GPUNodes labels.Selector
	// InstalledExclusions are those in the cluster's record.
	InstalledExclusions []string
	// InstalledOperator is the version of the GPU Operator on record, or "".
	InstalledOperator string
	// Installed is the stack on record, or nil.
	Installed *desired.Stack
	// Deployer applies the stack, and StoredSites are those on record or in an export.
	Deployer    deployer.Tool
	StoredSites []site.Site
	// Signer is whose signature install would check.
	Signer site.Signer
	// Place is where the findings' fixes have to be made.
	Place finding.Place
}

// For returns the options for a filled bundle on a cluster with the given record.
func For(filled record.Filled, recorded record.Record) Options {
	operator, _ := recorded.Operator()
	installed, _ := recorded.Stack() // without it, every driver image is looked up
	return Options{
		Stack: filled.Stack, Installed: installed, Signer: filled.SignerToCheck(recorded),
		InstalledExclusions: recorded.Site.ExcludeNodes, InstalledOperator: operator.Chart.Version,
		Place: command.PlaceOfChange(recorded, filled.Stack.Bundle), Deployer: recorded.Deployer(),
		StoredSites: []site.Site{recorded.Site},
	}
}

// Report is the outcome of a check.
type Report struct {
	// Taken is when the snapshot or the nodes were saved, if the report goes by those and they tell.
	Taken time.Time `json:"taken,omitzero"`
	placement.Matrix
	finding.Report
}

// Run renders the stack and matches every pod template against every node.
func Run(ctx context.Context, options Options) (*Report, error) {
	in := placement.Input{
		Stack: options.Stack, GPUNodes: options.GPUNodes, GuessGPUNodes: true, InstalledExclusions: options.InstalledExclusions,
	}
	var rendered rendering
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) { in.Nodes, err = options.nodes(ctx); return err },
		func(ctx context.Context) (err error) { in.Live, err = options.namespaces(ctx); return err },
		func(ctx context.Context) (err error) {
			if options.UseNodesVersion { // rendering has to wait for the nodes, and loading does not
				options.Renderer.Finder.Preload(ctx, scan.Charts(options.Stack))
				return nil
			}
			rendered, err = options.renderOnce(ctx)
			return err
		})
	if err == nil && options.UseNodesVersion {
		options.Renderer = command.ForNodes(options.Renderer, in.Nodes)
		rendered, err = options.renderOnce(ctx)
	}
	if err != nil {
		return nil, err
	}
	in.Workloads = rendered.workloads
	var unread []finding.Finding
	if options.Client != nil {
		if in.Live, unread, err = observe.WithRuntimeClasses(ctx, options.Client, in.Live, in.Workloads); err != nil {
			return nil, err
		}
	}
	unenforced, err := options.checkEnforce(ctx)
	if err != nil {
		return nil, err
	}
	secrets, err := options.checkSecrets(ctx)
	if err != nil {
		return nil, err
	}
	verdict := placement.Evaluate(in)
	settled, _ := node.WithGPUsSettled(in.Nodes, options.GPUNodes, true)
	fit := compat.Input{
		Stack: options.Stack, Before: options.Installed, Nodes: settled,
		KubeVersion: options.KubeVersion, InstalledOperator: options.InstalledOperator,
	}
	if fit.Images, err = options.Upstream.DriverImages(ctx, fit); err != nil {
		return nil, err
	}
	if options.Client != nil {
		if fit.ConfigMaps, err = observe.SharingConfigMaps(ctx, options.Client, options.Stack.Operator); err != nil {
			return nil, err
		}
	}
	unsuited := compat.Check(fit)
	stalls, err := options.checkUpgrades(ctx, settled)
	if err != nil {
		return nil, err
	}
	notImported, err := options.checkRunningValues(ctx, verdict.Findings)
	if err != nil {
		return nil, err
	}
	r := &Report{Taken: options.SavedAt(in.Nodes), Matrix: verdict.Matrix}
	r.Add(finding.At(options.Place, slices.Concat(
		notImported, rendered.findings, unenforced, unsuited, verdict.Findings, stalls, unread, sitecheck.Warnings(options.Stack),
		secrets, verdict.Holds, options.unchecked(), command.WarnIfStale(r.Taken),
	))...)
	return r, nil
}

func (o Options) nodes(ctx context.Context) (nodes []node.Node, err error) {
	nodes, _, err = o.ReadNodes(ctx)
	isNamed := func(n node.Node) bool { return o.GPUNodes.Matches(labels.Set(n.Labels)) }
	if err == nil && o.GPUNodes != nil && !slices.ContainsFunc(nodes, isNamed) {
		err = fmt.Errorf("--gpu-nodes %s matches no node, so nothing would be checked: correct it, or drop it", o.GPUNodes)
	}
	return nodes, err
}

func (o Options) namespaces(ctx context.Context) (map[object.Ref]object.Object, error) {
	if o.Client == nil {
		return nil, nil
	}
	var refs []object.Ref
	for _, want := range o.Stack.Namespaces {
		if want.Kind() == object.Namespace.Kind {
			refs = append(refs, want.Ref())
		}
	}
	return observe.Objects(ctx, o.Client, refs)
}
