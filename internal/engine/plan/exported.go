package plan

import (
	"fmt"
	"path"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
)

// LeftByInstall is a field that a direct install set, and that Git does not replace.
const LeftByInstall finding.Kind = "left-by-install"

func (p *planner) comparesExport() bool {
	return p.request.Scope >= AsRecorded && p.observed.Record.IsExported()
}

// asExported returns a copy of the stack with the objects that an export for tool has.
func asExported(st *desired.Stack, tool deployer.Tool) *desired.Stack {
	exported := *st
	exported.Components = slices.Clone(st.Components)
	for i := range exported.Components {
		switch c := &exported.Components[i]; {
		case !tool.MakesHelmReleases():
			c.Filled = bundlefiles.Component{Manifests: c.Filled.Manifests}
			c.SiteMap = nil
		case c.SiteMap != nil:
			c.Filled.Source = c.Filled.Source.Copy()
			c.Filled.Release = c.Filled.Release.Copy()
			c.SiteMap = c.SiteMap.Copy()
			flux.PinSite(c.Filled.Source, c.Filled.Release, c.SiteMap)
		}
	}
	return &exported
}

func (p *planner) checkExportedObjects() {
	if !p.Record.Deployer().MakesHelmReleases() {
		return
	}
	for _, r := range p.Releases {
		r.LiveChart = p.liveChart(r)
	}
	for _, o := range p.Objects() {
		if f, found := leftByInstall(o); found {
			p.report(f)
		}
	}
}

// leftByInstall looks for what aicr applied under a name that Flux does not take over, or that it has not got to.
func leftByInstall(o *Object) (f finding.Finding, found bool) {
	manager := object.FieldManager
	if o.Live.AppliedBy(manager) < 0 {
		manager = object.ApplyManager
	}
	i := o.Live.AppliedBy(manager)
	if i < 0 || o.Kind == object.Namespace.Kind {
		return f, false
	}
	entry := fmt.Sprintf("/metadata/managedFields/%d", i)
	patch := []flux.Operation{{Op: "test", Path: entry + "/manager", Value: manager}}
	stale := staleFields(o.Live, manager)
	switch {
	case o.Live.AppliedBy(object.GitManager) < 0 && switchesChartField(o):
		f = finding.Errorf(LeftByInstall, "Flux cannot apply %s, where aicr install left the chart's earlier source", o.Ref)
		patch = append(patch, flux.Operation{Op: "replace", Path: entry + "/manager", Value: object.GitManager})
	case o.Live.AppliedBy(object.GitManager) < 0:
		return f, false
	case len(stale) > 0:
		var names []string
		for _, field := range stale {
			names = append(names, field.String())
			patch = append(patch, flux.Operation{Op: "remove", Path: flux.Pointer(field)})
		}
		f = finding.Errorf(LeftByInstall, "aicr install left %s in %s, which Git does not have, and which wins over the site", names, o.Ref)
		patch = append(patch, flux.Operation{Op: "remove", Path: entry})
	case o.Kind == flux.HelmRelease.Kind:
		f = finding.Warningf(LeftByInstall, "aicr install still shares the fields of %s, so one that leaves Git would stay", o.Ref)
		patch = append(patch, flux.Operation{Op: "remove", Path: entry})
	default:
		return f, false
	}
	command := slices.Concat([]string{"kubectl", "patch"}, kubectlWords(o.Ref), []string{"--type", "json", "-p", string(values.JSON(patch))})
	return f.About("", o.String()).WithFix(finding.Run(command...)), true
}

func staleFields(live object.Object, manager string) []values.Path {
	return slices.DeleteFunc(live.AppliedOnlyBy(manager, object.GitManager), func(field values.Path) bool {
		_, exists := values.Get(live, field)
		return field[0] == "metadata" || !exists
	})
}

// switchesChartField reports whether a HelmRelease goes from chart to chartRef or back. It cannot have both.
func switchesChartField(o *Object) bool {
	return o.Kind == flux.HelmRelease.Kind && (o.Live.Map("spec", "chart") == nil) != (o.Want.Map("spec", "chart") == nil)
}

// Reapply is the fix for an object that differs from the record. live is nil for a release of Argo CD's or plain Helm's.
func Reapply(recorded record.Record, live object.Object) finding.Fix {
	owner, hasOwner := flux.OwnerOf(live)
	tool := recorded.Deployer()
	switch {
	case !recorded.IsExported():
		return finding.Install()
	case !tool.RunsInCluster():
		return finding.Run("sh", path.Join(recorded.Export.Folder, tool.Script))
	case hasOwner && tool.MakesHelmReleases():
		return finding.Run("flux", "reconcile", "kustomization", owner.Name, "-n", owner.Namespace)
	}
	return finding.Advise(tool.Reapply, recorded.Export.Folder)
}

// relabel is the fix for a node or a GPU client that differs from the record.
func relabel(recorded record.Record) finding.Fix {
	if recorded.IsExported() {
		return finding.Run("aicr", "label")
	}
	return finding.Install()
}
