package fleet

import (
	"context"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/render/chart"
)

// ForecastOptions are those of fleet check and fleet diff.
type ForecastOptions struct {
	// Old is nil for what each cluster runs.
	Old, New *bundlesource.Source
	// Base, unless nil, is the fleet file from before the change. Its site files make the old side's sites.
	Base *fleetfile.Fleet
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
	// Verdict says in one line what the rest comes to.
	Verdict  string            `json:"verdict"`
	Totals   Totals            `json:"totals"`
	Clusters []ClusterForecast `json:"clusters"`
	finding.Report
}

// ClusterForecast is one cluster's. Check or Diff is the report of the command for one cluster, unless it could not be checked.
type ClusterForecast struct {
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	// Taken is when the snapshot or the nodes were saved, if the report goes by those and they tell.
	Taken time.Time `json:"taken,omitzero"`
	// IsLive says that the cluster itself was asked.
	IsLive bool `json:"live"`
	// Old is what a diff has compared it with.
	Old OldSide `json:"old,omitzero"`
	// Drivers is nil where nothing says what the cluster runs.
	Drivers *change.Drivers `json:"drivers,omitempty"`
	Check   *check.Report   `json:"check,omitempty"`
	Diff    *diff.Report    `json:"diff,omitempty"`
	finding.Report
}

// WasChecked reports whether the cluster has a report. Otherwise its finding says why not.
func (c ClusterForecast) WasChecked() bool { return c.Check != nil || c.Diff != nil }

// isUnknown reports whether the change may do more to a driver than the report says.
func (c ClusterForecast) isUnknown() bool {
	return hasUnknownEffect(c.Drivers) || c.Diff != nil && c.Old.IsUnknown()
}

func hasUnknownEffect(d *change.Drivers) bool { return d == nil || len(d.Unknown) > 0 }

// Fails reports whether the exit status is 1, as it would be for any one cluster.
func (f *Forecast) Fails(strict bool) bool {
	return slices.ContainsFunc(f.Clusters, func(c ClusterForecast) bool {
		return c.Check != nil && (c.Check.Fails(strict) || c.Fails(strict)) || c.Diff != nil && (c.Diff.Fails(strict) || c.isUnknown())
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
	facts
	// exported is what the entry's export has stored, if it hasExport.
	exported  record.Record
	hasExport bool
	renderer  chart.Renderer
	upstream  *command.Upstream
	// kubeVersion is "" where the nodes have to tell.
	kubeVersion string
}

// Check is aicr check for each cluster.
func (f *Fleet) Check(ctx context.Context, options ForecastOptions) (*Forecast, error) {
	r := &forecaster{ForecastOptions: options}
	members, err := f.connect(ctx, r.mustAsk)
	if err != nil {
		return nil, err
	}
	out := r.run(ctx, f, members, r.check)
	out.Verdict = checkVerdict(out.Totals)
	return out, ctx.Err()
}

func (r *forecaster) mustAsk(c fleetfile.Cluster) bool {
	return r.Live && c.IsConnectable() || needsCluster(c)
}

// judgeFunc fills in one cluster's forecast.
type judgeFunc func(context.Context, view, *ClusterForecast) error

func (r *forecaster) run(ctx context.Context, f *Fleet, members []*member, judge judgeFunc) *Forecast {
	out := &Forecast{Clusters: make([]ClusterForecast, len(members))}
	done := f.Progress.Counter("clusters", len(members))
	parallel.Regardless(readersFor(members), members, func(i int, m *member) {
		defer done()
		c := &out.Clusters[i]
		v, err := r.view(ctx, m)
		if err == nil {
			err = judge(ctx, v, c)
		}
		if err != nil {
			*c = ClusterForecast{}
			c.Add(finding.Errorf(NotChecked, "not checked: %s", err).WithFix(command.Refusal(err).Fix))
		} else if v.reader == nil && m.Export != "" && len(siteFiles(m.Cluster)) == 0 {
			c.Add(finding.Notef(export.FirstExport, "its export has no site file yet, so it was judged with an empty site"))
		}
		c.Name = m.Name
		c.Nodes = len(v.nodes)
		c.IsLive = v.target().IsLive()
		c.Taken = v.target().SavedAt(v.nodes)
		for i, found := range c.Findings {
			if found.Kind == command.Stale && m.IsConnectable() {
				c.Findings[i].Fix = finding.Advise("run aicr fleet snapshot where the clusters can be reached, and commit")
			}
		}
		c.Findings = finding.At(m.place(), finding.At(command.PlaceOfChange(v.recorded, r.New.Bundle), c.Findings))
	})
	for _, c := range out.Clusters {
		out.Add(c.Findings...)
		out.Totals.count(c)
	}
	return out
}

func (r *forecaster) view(ctx context.Context, m *member) (v view, err error) {
	v = view{member: m, renderer: r.Renderer, upstream: r.Upstream, kubeVersion: r.KubeVersion}
	if r.Live && !m.IsConnectable() && !m.IsUnwatched() {
		return v, errNoContext
	}
	v.facts, err = m.readFacts(ctx)
	if err == nil && m.Export != "" {
		v.exported, v.hasExport, err = export.Exported(ctx, m.Export)
	}
	switch {
	case err != nil:
		return v, err
	case v.reader == nil && v.kubeVersion == "":
		v.renderer = command.ForNodes(r.Renderer, v.nodes)
		return v, nil
	case v.reader == nil:
		return v, nil
	}
	if v.kubeVersion, err = v.reader.Version(ctx); err != nil {
		return v, err
	}
	v.renderer = chart.Renderer{Finder: r.Renderer.Finder, Cluster: chart.Cluster{Version: v.kubeVersion}}
	v.renderer.Cluster.APIs, err = v.reader.APIs(ctx)
	return v, err
}

func (v view) target() command.Target {
	return command.Target{Client: v.reader, Nodes: v.nodes, KubeVersion: v.kubeVersion, Upstream: v.upstream}
}

func (r *forecaster) check(ctx context.Context, v view, out *ClusterForecast) error {
	if !v.showsNodes() {
		return errNoNodes
	}
	filled, err := v.recorded.Fill(r.New, v.siteFlags(siteFiles(v.Cluster)))
	if err != nil {
		return err
	}
	options := check.For(filled, v.recorded)
	options.StoredSites = append(options.StoredSites, v.exported.Site)
	options.Target = v.target()
	options.Renderer = v.renderer
	options.Renderings = &r.renderings
	if out.Check, err = check.Run(ctx, options); err != nil {
		return err
	}
	out.Add(out.Check.Findings...)
	if !v.recorded.Exists() {
		return nil
	}
	before, err := observe.Before(ctx, v.reader, v.recorded, filled.Stack)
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
