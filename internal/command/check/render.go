package check

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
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

// Renderings are shared by the checks of one bundle.
type Renderings = parallel.Once[renderingKey, rendering]

type renderingKey struct{ site, namespace, kubeVersion string }

// renderOnce shares the work between clusters that have the same site and the same Kubernetes.
func (o Options) renderOnce(ctx context.Context) (r rendering, err error) {
	if o.Renderings != nil && o.Client == nil {
		key := renderingKey{site: string(o.Stack.Site.Marshal()), namespace: o.Stack.Namespace, kubeVersion: o.Renderer.Cluster.Version}
		r, err = o.Renderings.Do(ctx, key, func() (rendering, error) { return o.render(ctx) })
	} else {
		r, err = o.render(ctx)
	}
	unavailable := finding.Select(r.findings, finding.OfKind(scan.ChartUnavailable))
	if len(unavailable) < len(o.Stack.Components) {
		r.findings = slices.Concat(scan.Assumption(o.Renderer), r.findings)
	}
	return r, err
}

func (o Options) render(ctx context.Context) (r rendering, err error) {
	renderer := o.Renderer.With(ctx, scan.Charts(o.Stack))
	components, err := parallel.Map(ctx, runtime.GOMAXPROCS(0), o.Stack.Components,
		func(ctx context.Context, c desired.Component) (component, error) {
			return o.renderComponent(ctx, renderer, c)
		})
	if err != nil {
		return r, err
	}
	var rendered []validate.Rendered
	for _, c := range components {
		r.workloads = append(r.workloads, c.workloads...)
		r.findings = append(r.findings, c.findings...)
		if c.rendered.Scan != nil {
			rendered = append(rendered, c.rendered)
		}
	}
	target := validate.Target{Cluster: renderer.Cluster, Incomplete: len(rendered) < len(components)}
	if o.Client != nil {
		target.LiveCRD = o.Client.CRD
	}
	refusals, err := validate.Stack(ctx, renderer, target, rendered)
	if err != nil {
		return r, err
	}
	missing, err := o.checkNeeds(ctx, rendered)
	r.findings = slices.Concat(r.findings, refusals, missing)
	return r, err
}

// component is what one chart shows. It has no scan where the values have to tell.
type component struct {
	rendering
	rendered validate.Rendered
}

func (o Options) renderComponent(ctx context.Context, renderer chart.Renderer, c desired.Component) (component, error) {
	subject := scan.Subject(c)
	fromValues := func(why finding.Finding) (component, error) {
		return component{rendering: rendering{workload.FromValues(c, o.Stack.Operator), []finding.Finding{why}}}, nil
	}
	scanned, err := scan.Run(ctx, renderer, subject, c.Scheduling)
	if wrong, ok := errors.AsType[*chart.VersionError](err); ok {
		return fromValues(validate.WrongVersion(c, wrong))
	}
	if errors.Is(err, chart.ErrUnavailable) {
		const format = "%s was checked from the registry and values alone, without the chart's hooks, selectors and affinities: %s"
		return fromValues(finding.Warningf(scan.ChartUnavailable, format, c.Name, hint.Cause(err)).About(c.Name))
	}
	if operator := o.Stack.Operator; err != nil && operator != nil && operator.Component == c.Name && compat.ChartRefuses(o.Stack) {
		const format = "%s was checked from the registry and values alone, as its chart refuses those values"
		return fromValues(finding.Notef(plan.NotChecked, format, c.Name).About(c.Name))
	}
	if err != nil {
		return component{}, err
	}
	withoutEffect := unused.OfSite(unused.Find(ctx, renderer, subject, c.Scheduling), o.Stack.Site.Values[c.Name])
	findings := slices.Concat(scan.Findings(subject, scanned.Problems), withoutEffect)
	if settings := o.Stack.Site.Images; settings != (site.Images{}) && len(scanned.Problems) == 0 {
		objects, err := images.Render(ctx, renderer, subject)
		if err != nil {
			return component{}, err
		}
		findings = append(findings, images.Check(c.Component, objects, settings)...)
	}
	return component{rendering{scanned.Workloads, findings}, validate.Rendered{Component: c, Scan: scanned}}, nil
}
