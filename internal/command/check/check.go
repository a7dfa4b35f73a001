// Package check is aicr check: it renders a stack's charts, and gives their workloads to the placement engine.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/internal/render/unused"
	"aicr.example/aicr/internal/render/validate"
	"aicr.example/aicr/pkg/site"
)

// Options are what is checked.
type Options struct {
	Stack    *desired.Stack
	Renderer chart.Renderer
	// Client is nil where there is no cluster. NodesFile, unless "", takes the place of the cluster's nodes.
	Client    *kube.Client
	NodesFile string
	// Nodes, unless nil, have been read already.
	Nodes []node.Node
	// Renderings, unless nil, are shared with other runs that have the same bundle and no cluster.
	Renderings *sync.Map
	// UseNodesVersion renders for the Kubernetes that the nodes run, if they say, in place of the Renderer's.
	UseNodesVersion bool
	// GPUNodes, unless nil, says which nodes have a GPU, in place of what their labels show.
	GPUNodes labels.Selector
	// InstalledExclusions are those in the cluster's record.
	InstalledExclusions []string
	// KubeVersion is the cluster's, or the one that the user gave. Where it is "", the nodes tell.
	KubeVersion string
	// InstalledOperator is the version of the GPU Operator on record, or "".
	InstalledOperator string
	// Signer is whose signature install would check.
	Signer site.Signer
	// Printer words fixes that install what was checked.
	Printer finding.Printer
}

// For returns the options for a filled bundle on a cluster with the given record.
func For(filled record.Filled, recorded record.Record, printer finding.Printer) Options {
	printer.Export, printer.Fetched = recorded.Export.Folder, recorded.Fetched()
	return Options{
		Stack: filled.Stack, Printer: printer, Signer: filled.SignerToCheck(recorded),
		InstalledExclusions: recorded.Site.ExcludeNodes, InstalledOperator: recorded.OperatorVersion(),
	}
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
		options.Renderer = forNodes(options.Renderer, in.Nodes)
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
	unenforced, unchecked, err := options.checkEnforce(ctx)
	if err != nil {
		return nil, err
	}
	rendered.findings, rendered.notes = slices.Concat(rendered.findings, unenforced), slices.Concat(rendered.notes, unchecked)
	verdict := placement.Evaluate(in)
	unjudged, unsuited := finding.Split(compat.Check(compat.Input{
		Stack: options.Stack, Nodes: in.Nodes, GPUNodes: options.GPUNodes, GuessGPUNodes: true,
		KubeVersion: options.KubeVersion, InstalledOperator: options.InstalledOperator,
	}), finding.OfKind(compat.NotChecked))
	verdict.Findings = slices.Concat(rendered.findings, unsuited, verdict.Findings, unread)
	for _, warning := range options.Stack.Warnings {
		verdict.Findings = append(verdict.Findings, finding.Warningf(plan.SiteWarning, "%s", warning))
	}
	r := newReport(verdict, options.Printer)
	r.Notes = append(r.Notes, options.Printer.Texts(unjudged)...)
	r.LeftOut = rendered.leftOut
	for _, c := range options.Stack.Components {
		for _, name := range slices.Sorted(maps.Keys(c.Scheduling.OtherPods)) {
			r.Unpredictable = append(r.Unpredictable, fmt.Sprintf("%s: %s: %s", c.Name, name, c.Scheduling.OtherPods[name]))
		}
	}
	r.Notes = slices.Concat(r.Notes, rendered.notes, options.Stack.SecretNotes())
	if options.Signer != (site.Signer{}) {
		r.Notes = append(r.Notes, fmt.Sprintf("no signature was checked; install will want one by %s", options.Signer))
	}
	if options.Renderer.Assumption != "" && rendered.unavailable < len(options.Stack.Components) {
		r.Notes = slices.Insert(r.Notes, 0, options.Renderer.Assumption)
	}
	return r, nil
}

func (o Options) nodes(ctx context.Context) (nodes []node.Node, err error) {
	switch {
	case o.Nodes != nil:
		nodes = o.Nodes
	case o.NodesFile != "":
		nodes, err = nodefile.Read(o.NodesFile)
	default:
		nodes, err = observe.Nodes(ctx, o.Client)
	}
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

// rendering is what the charts show.
type rendering struct {
	workloads []workload.Workload
	findings  []finding.Finding
	// leftOut says which charts were not rendered, and why. The values stand in for them.
	leftOut []string
	// unavailable counts those of them that could not be had.
	unavailable int
	// notes say what could not be validated.
	notes []string
}

// renderOnce shares the work between clusters that have the same site and the same Kubernetes.
func (o Options) renderOnce(ctx context.Context) (rendering, error) {
	if o.Renderings == nil || o.Client != nil {
		return o.render(ctx)
	}
	key := [3]string{string(o.Stack.Site.Marshal()), o.Stack.Namespace, o.Renderer.Cluster.Version}
	once, _ := o.Renderings.LoadOrStore(key, sync.OnceValues(func() (rendering, error) { return o.render(ctx) }))
	return once.(func() (rendering, error))()
}

func (o Options) render(ctx context.Context) (r rendering, err error) {
	components := o.Stack.Components
	scans, skipped := make([]*scan.Scan, len(components)), make([]error, len(components))
	renderer := o.Renderer.With(ctx, scan.Charts(o.Stack))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range components {
		group.Go(func() (err error) {
			scans[i], err = scan.Run(ctx, renderer, scan.Subject(c), c.Scheduling)
			if errors.Is(err, chart.ErrUnavailable) || errors.As(err, new(*chart.VersionError)) {
				skipped[i] = err
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return r, err
	}
	var rendered []validate.Rendered
	for i, c := range components {
		if skipped[i] != nil {
			reason := hint.Cause(skipped[i])
			if wrong, ok := errors.AsType[*chart.VersionError](skipped[i]); ok {
				reason = wrong.Error()
				r.findings = append(r.findings, validate.WrongVersion(c, wrong))
			} else {
				r.unavailable++
			}
			r.leftOut = append(r.leftOut, c.Name+": "+reason)
			r.workloads = append(r.workloads, workload.FromValues(c, o.Stack.Operator)...)
			continue
		}
		if settings := o.Stack.Site.Images; settings != (site.Images{}) && len(scans[i].Problems) == 0 {
			objects, err := images.Render(ctx, renderer, scan.Subject(c))
			if err != nil {
				return r, err
			}
			findings, notes := images.Check(c.Component, objects, settings)
			r.findings, r.notes = append(r.findings, findings...), append(r.notes, notes...)
		}
		rendered = append(rendered, validate.Rendered{Component: c, Scan: scans[i]})
		r.workloads = append(r.workloads, scans[i].Workloads...)
		for _, problem := range scans[i].Problems {
			r.findings = append(r.findings, finding.Errorf(scan.BadRender, "%s", problem).About(c.Name, c.Chart.Name))
		}
	}
	target := validate.Target{Cluster: renderer.Cluster, Incomplete: len(r.leftOut) > 0}
	if o.Client != nil {
		target.LiveCRD = o.Client.CRD
	}
	refusals, notes, err := validate.Stack(ctx, renderer, target, rendered)
	r.findings, r.notes = slices.Concat(r.findings, refusals, unused.InStack(ctx, renderer, o.Stack)), append(r.notes, notes...)
	return r, err
}
