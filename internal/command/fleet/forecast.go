package fleet

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/impact"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/render/chart"
)

// ForecastOptions are those of fleet check and fleet diff.
type ForecastOptions struct {
	// Old is nil for what each cluster runs.
	Old, New *bundlesource.Source
	// Renderer is for the clusters that are not connected to.
	Renderer chart.Renderer
	// KubeVersion, unless "", is the one that the user gave for those.
	KubeVersion string
	// Live connects even to a cluster whose files would do.
	Live, Strict bool
}

// forecaster is one run.
type forecaster struct {
	ForecastOptions
	// renderings holds what clusters with the same site share.
	renderings sync.Map
}

// view is one cluster as a forecast starts from it.
type view struct {
	*member
	recorded record.Record
	nodes    []node.Node
	renderer chart.Renderer
	// kubeVersion is "" where the nodes have to tell.
	kubeVersion string
	ui          *quietUI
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
	members, err := f.connect(ctx, answerTimeout, func(c fleetfile.Cluster) bool { return r.Live || needsCluster(c) })
	if err != nil {
		return nil, err
	}
	limit := 2 * runtime.GOMAXPROCS(0) // with no cluster to wait for, more would only take memory
	if slices.ContainsFunc(members, func(m *member) bool { return m.client != nil }) {
		limit = readers
	}
	clusters, done := make([]ClusterForecast, len(members)), f.UI.Counter("clusters", len(members))
	each(members, limit, func(i int, m *member) {
		defer done()
		c := &clusters[i]
		v, err := r.view(ctx, m)
		if err == nil {
			err = judge(ctx, v, c)
		}
		if err != nil {
			*c = ClusterForecast{Error: withOpenings(err, f.Printer).Error()}
		}
		c.Name, c.Nodes, c.notes = m.Name, len(v.nodes), append(v.ui.messages, c.notes...)
	})
	return newForecast(clusters, r.New.Bundle.Index, r.Strict), ctx.Err()
}

func (r *forecaster) view(ctx context.Context, m *member) (v view, err error) {
	v = view{member: m, renderer: r.Renderer, kubeVersion: r.KubeVersion, ui: &quietUI{}}
	if m.client == nil && m.Export != "" && len(siteFiles(m.Cluster)) == 0 {
		v.ui.Warn("its export has no site file yet, so it was judged with an empty site")
	}
	if v.recorded, v.nodes, err = m.look(ctx); err != nil || m.client == nil {
		return v, err
	}
	v.renderer, v.kubeVersion = chart.Renderer{Finder: r.Renderer.Finder, Cluster: chart.Cluster{Version: m.version}}, m.version
	v.renderer.Cluster.APIs, err = m.client.APIs(ctx)
	return v, err
}

func (r *forecaster) check(ctx context.Context, v view, out *ClusterForecast) error {
	filled, err := v.recorded.Fill(r.New, v.siteFlags(siteFiles(v.Cluster)))
	if err != nil {
		return err
	}
	options := check.For(filled, v.recorded)
	options.Place.Export = cmp.Or(v.Export, options.Place.Export)
	options.Client, options.Nodes, options.Renderer, options.Renderings = v.client, v.nodes, v.renderer, &r.renderings
	options.KubeVersion, options.UseNodesVersion = v.kubeVersion, v.kubeVersion == ""
	if out.Check, err = check.Run(ctx, options); err != nil {
		return err
	}
	notes, problems := finding.Split(out.Check.Findings, finding.OfSeverity(finding.Note))
	out.addProblems(problems, v.printer(v.Sites), r.New.Bundle)
	out.notes = v.printer(v.Sites).Texts(notes)
	out.Drivers = impactOnRecord(v.recorded, filled.Stack, v.nodes)
	return nil
}

// impactOnRecord returns nil where nothing says what the cluster runs now.
func impactOnRecord(recorded record.Record, next *desired.Stack, nodes []node.Node) *impact.Drivers {
	running, err := recorded.Fill(nil, &siteedit.Flags{})
	if err != nil {
		return nil
	}
	return new(impact.Of(running.Stack, next, nodes))
}

func (r *forecaster) diff(ctx context.Context, v view, out *ClusterForecast) (err error) {
	var sides diff.Sides
	if flags := v.siteFlags(siteFiles(v.Cluster)); r.Old == nil {
		cluster := v.cluster(v.ui)
		cluster.Namespace = v.recorded.Namespace
		sides, err = diff.ClusterSides(ctx, cluster, v.recorded, r.New, flags)
	} else {
		sides, err = diff.FillSides(v.recorded, r.Old, r.New, flags, flags)
	}
	if err != nil {
		return err
	}
	before, after := sides.Old.Stack, sides.New.Stack
	v.ui.Warn(after.Warnings...)
	if r.Old != nil && len(siteFiles(v.Cluster)) > 0 {
		v.ui.Note("both sides have today's site files, so a change to those is not counted; aicr fleet diff NEW compares with what runs")
	}
	if sides.OldIsBare {
		v.ui.Note("the site does not fit the old bundle, which is compared without it")
	}
	compare := func() (*diff.Report, error) { return diff.Run(ctx, v.renderer, before, after) }
	if r.Old != nil || v.recorded.Exists() { // otherwise the old side is this cluster's own releases
		key := values.Digest([]any{before.Bundle.Identity(), before.Site, after.Bundle.Identity(), after.Site, v.renderer.Cluster})
		once, _ := r.renderings.LoadOrStore(key, sync.OnceValues(compare))
		compare = once.(func() (*diff.Report, error))
	}
	compared, err := compare()
	if err != nil {
		return err
	}
	out.Diff = new(*compared)
	target := diff.Target{Client: v.client, Nodes: v.nodes, KubeVersion: v.kubeVersion, Printer: v.printer(v.Sites)}
	target.Printer.Export, target.Printer.Fetched = cmp.Or(v.Export, v.recorded.Export.Folder), v.recorded.Fetched()
	if err := out.Diff.AddCompatibility(ctx, target, before, after); err != nil {
		return err
	}
	if sides.Refusal != nil {
		out.Diff.AddRefusal(withOpenings(sides.Refusal, v.fleet.Printer))
	}
	out.addProblems(out.Diff.Problems(), target.Printer, r.New.Bundle)
	out.addChanges(out.Diff)
	out.Drivers, out.notes = out.Diff.Drivers, out.Diff.Notes
	return nil
}

// withOpenings adds to an error about a baked bundle the command that opens what the site needs.
func withOpenings(err error, printer finding.Printer) error {
	baked, isBaked := errors.AsType[*bundlefiles.BakedError](err)
	if !isBaked {
		return err
	}
	fix := finding.Open(baked)
	return hint.Wrap(err).WithHint("fix: %s", printer.Print([]finding.Finding{{Fix: fix}})[0].Fix.BundleCommand)
}
