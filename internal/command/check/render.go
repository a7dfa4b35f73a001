package check

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/internal/render/unused"
	"aicr.example/aicr/internal/render/validate"
	"aicr.example/aicr/pkg/site"
)

// rendering is what the charts show.
type rendering struct {
	workloads []workload.Workload
	findings  []finding.Finding
}

// renderOnce shares the work between clusters that have the same site and the same Kubernetes.
func (o Options) renderOnce(ctx context.Context) (r rendering, err error) {
	render := func() (rendering, error) { return o.render(ctx) }
	if o.Renderings != nil && o.Client == nil {
		key := [3]string{string(o.Stack.Site.Marshal()), o.Stack.Namespace, o.Renderer.Cluster.Version}
		once, _ := o.Renderings.LoadOrStore(key, sync.OnceValues(render))
		render = once.(func() (rendering, error))
	}
	r, err = render()
	unavailable, _ := finding.Split(r.findings, finding.OfKind(scan.ChartUnavailable))
	if len(unavailable) < len(o.Stack.Components) {
		r.findings = slices.Concat(scan.Assumption(o.Renderer), r.findings)
	}
	return r, err
}

func (o Options) render(ctx context.Context) (r rendering, err error) {
	components := o.Stack.Components
	scans := make([]*scan.Scan, len(components))
	skipped := make([]error, len(components))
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
			r.findings = append(r.findings, notRendered(c, skipped[i]))
			r.workloads = append(r.workloads, workload.FromValues(c, o.Stack.Operator)...)
			continue
		}
		if settings := o.Stack.Site.Images; settings != (site.Images{}) && len(scans[i].Problems) == 0 {
			objects, err := images.Render(ctx, renderer, scan.Subject(c))
			if err != nil {
				return r, err
			}
			r.findings = append(r.findings, images.Check(c.Component, objects, settings)...)
		}
		rendered = append(rendered, validate.Rendered{Component: c, Scan: scans[i]})
		r.workloads = append(r.workloads, scans[i].Workloads...)
		r.findings = append(r.findings, scan.Findings(scan.Subject(c), scans[i].Problems)...)
	}
	target := validate.Target{Cluster: renderer.Cluster, Incomplete: len(rendered) < len(components)}
	if o.Client != nil {
		target.LiveCRD = o.Client.CRD
	}
	refusals, err := validate.Stack(ctx, renderer, target, rendered)
	r.findings = slices.Concat(r.findings, refusals, unused.InStack(ctx, renderer, o.Stack))
	return r, err
}

func notRendered(c desired.Component, err error) finding.Finding {
	if wrong, ok := errors.AsType[*chart.VersionError](err); ok {
		return validate.WrongVersion(c, wrong)
	}
	const format = "%s was checked from the registry and values alone, without the chart's hooks, selectors and affinities: %s"
	return finding.Warningf(scan.ChartUnavailable, format, c.Name, hint.Cause(err)).About(c.Name)
}
