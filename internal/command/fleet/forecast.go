package fleet

import (
	"context"
	"runtime"
	"slices"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/site"
)

// ForecastOptions are those of fleet check and fleet diff.
type ForecastOptions struct {
	// Old is nil for what each cluster runs.
	Old, New *bundlesource.Source
	// Renderer is for the clusters that are not connected to.
	Renderer chart.Renderer
	Upstream *command.Upstream
	// KubeVersion, unless "", is the one that the user gave for those.
	KubeVersion string
	// Live connects even to a cluster whose files would do.
	Live bool
}

// NotChecked is a cluster that could not be checked or compared.
const NotChecked finding.Kind = "cluster-not-checked"

// Forecast is the report of fleet check and fleet diff. Each finding's place names its cluster.
type Forecast struct {
	Totals   Totals            `json:"totals"`
	Clusters []ClusterForecast `json:"clusters"`
	finding.Report
}

// ClusterForecast is one cluster's. Check or Diff is the report of the command for one cluster, unless it could not be checked.
type ClusterForecast struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	// Drivers is nil where nothing says what the cluster runs.
	Drivers *change.Drivers `json:"drivers,omitempty"`
	Check   *check.Report   `json:"check,omitempty"`
	Diff    *diff.Report    `json:"diff,omitempty"`
	finding.Report
}

// WasChecked reports whether the cluster has a report. Otherwise its finding says why not.
func (c ClusterForecast) WasChecked() bool { return c.Check != nil || c.Diff != nil }

// Fails reports whether the exit status is 1, as it would be for any one cluster.
func (f *Forecast) Fails(strict bool) bool {
	return slices.ContainsFunc(f.Clusters, func(c ClusterForecast) bool {
		return c.Check != nil && (c.Check.Fails(strict) || c.Fails(strict)) || c.Diff != nil && c.Diff.Fails(strict)
	})
}

// forecaster is one run.
type forecaster struct {
	ForecastOptions
	// These hold what clusters with the same site share.
	renderings  check.Renderings
	comparisons parallel.Once[string, *diff.Report]
}

// view is one cluster as a forecast starts from it.
type view struct {
	*member
	recorded record.Record
	// exported is the site that the entry's export has stored, if it has one.
	exported site.Site
	nodes    []node.Node
	renderer chart.Renderer
	upstream *command.Upstream
	// kubeVersion is "" where the nodes have to tell.
	kubeVersion string
}

// Check is aicr check for each cluster.
func (f *Fleet) Check(ctx context.Context, options ForecastOptions) (*Forecast, error) {
	r := &forecaster{ForecastOptions: options}
	return r.run(ctx, f, r.check)
}

// Diff is aicr diff for each cluster.
func (f *Fleet) Diff(ctx context.Context, options ForecastOptions) (*Forecast, error) {
	options.Live = options.Live || options.Old == nil
	r := &forecaster{ForecastOptions: options}
	return r.run(ctx, f, r.diff)
}

func (r *forecaster) run(ctx context.Context, f *Fleet, judge func(context.Context, view, *ClusterForecast) error) (*Forecast, error) {
	members, err := f.connect(ctx, func(c fleetfile.Cluster) bool { return r.Live || needsCluster(c) })
	if err != nil {
		return nil, err
	}
	limit := 2 * runtime.GOMAXPROCS(0) // with no cluster to wait for, more would only take memory
	if slices.ContainsFunc(members, func(m *member) bool { return m.client != nil }) {
		limit = readers
	}
	out := &Forecast{Clusters: make([]ClusterForecast, len(members))}
	done := f.Progress.Counter("clusters", len(members))
	parallel.Regardless(limit, members, func(i int, m *member) {
		defer done()
		c := &out.Clusters[i]
		v, err := r.view(ctx, m)
		if err == nil {
			err = judge(ctx, v, c)
		}
		if err != nil {
			*c = ClusterForecast{}
			c.Add(finding.Errorf(NotChecked, "not checked: %s", err).WithFix(command.Refusal(err).Fix))
		} else if m.client == nil && m.Export != "" && len(siteFiles(m.Cluster)) == 0 {
			c.Add(finding.Notef(export.FirstExport, "its export has no site file yet, so it was judged with an empty site"))
		}
		c.Name = m.Name
		c.Nodes = len(v.nodes)
		c.Findings = finding.At(m.place(), finding.At(command.PlaceOf(v.recorded), c.Findings))
	})
	for _, c := range out.Clusters {
		out.Add(c.Findings...)
		out.Totals.count(c)
	}
	return out, ctx.Err()
}

func (r *forecaster) view(ctx context.Context, m *member) (v view, err error) {
	v = view{member: m, renderer: r.Renderer, upstream: r.Upstream, kubeVersion: r.KubeVersion}
	v.recorded, v.nodes, err = m.look(ctx)
	if err == nil && m.Export != "" {
		v.exported, err = export.StoredSiteIn(m.Export)
	}
	if err != nil || m.client == nil {
		return v, err
	}
	v.kubeVersion = m.version
	v.renderer = chart.Renderer{Finder: r.Renderer.Finder, Cluster: chart.Cluster{Version: m.version}}
	v.renderer.Cluster.APIs, err = m.client.APIs(ctx)
	return v, err
}

func (v view) target() command.Target {
	return command.Target{Client: v.client, Nodes: v.nodes, KubeVersion: v.kubeVersion, Upstream: v.upstream}
}

func (r *forecaster) check(ctx context.Context, v view, out *ClusterForecast) error {
	filled, err := v.recorded.Fill(r.New, v.siteFlags(siteFiles(v.Cluster)))
	if err != nil {
		return err
	}
	options := check.For(filled, v.recorded)
	options.StoredSites = append(options.StoredSites, v.exported)
	options.Target = v.target()
	options.Renderer = v.renderer
	options.Renderings = &r.renderings
	options.UseNodesVersion = v.kubeVersion == ""
	if out.Check, err = check.Run(ctx, options); err != nil {
		return err
	}
	out.Add(out.Check.Findings...)
	if !v.recorded.Exists() {
		return nil
	}
	before, err := observe.Before(ctx, v.client, v.recorded, filled.Stack)
	if err != nil {
		return err
	}
	judgement, err := v.target().Judge(ctx, change.Input{Before: before, After: filled.Stack, Prune: true})
	if err != nil {
		return err
	}
	if judgement.Refusal != nil {
		out.Add(command.Refusal(judgement.Refusal))
	} else {
		out.Drivers = judgement.Drivers
	}
	removals := finding.Select(judgement.Findings, finding.OfKind(change.RemovesDriver))
	out.Add(removals...) // they name what the totals count, and are for install to ask about
	return nil
}

func (r *forecaster) diff(ctx context.Context, v view, out *ClusterForecast) (err error) {
	var sides diff.Sides
	if flags := v.siteFlags(siteFiles(v.Cluster)); r.Old == nil {
		sides, err = diff.ClusterSides(ctx, v.client, v.recorded, r.New, flags)
	} else {
		sides, err = diff.FillSides(v.recorded, r.Old, r.New, flags, flags)
	}
	if err != nil {
		return err
	}
	if v.Export != "" { // the sides were judged by the record alone
		sides.Findings = slices.DeleteFunc(sides.Findings, finding.OfKind(sitecheck.SecretInClear, sitecheck.UnusedAllowance))
		sides.Findings = append(sides.Findings, sitecheck.InClear(sides.New.Stack, v.recorded.Deployer(), v.recorded.Site, v.exported)...)
	}
	if r.Old != nil && len(siteFiles(v.Cluster)) > 0 {
		out.Add(finding.Notef(diff.Compared,
			"both sides have today's site files, so a change to those is not counted; aicr fleet diff NEW compares with what runs"))
	}
	before, after := sides.Old.Stack, sides.New.Stack
	key := values.Digest([]any{before.Bundle.Identity(), before.Site, after.Bundle.Identity(), after.Site, v.renderer.Cluster})
	if r.Old == nil && !v.recorded.Exists() { // the old side is this cluster's own releases
		key = v.Name
	}
	compared, err := r.comparisons.Do(ctx, key, func() (*diff.Report, error) { return diff.Compare(ctx, v.renderer, before, after) })
	if err != nil {
		return err
	}
	if out.Diff, err = diff.Judged(ctx, compared, sides, v.target()); err != nil {
		return err
	}
	out.Add(out.Diff.Findings...)
	out.Drivers = out.Diff.Drivers
	out.Diff.Drivers = nil // the JSON has them once
	return nil
}
