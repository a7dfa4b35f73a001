package export

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
)

// Deployer is what an export does differently for each tool. The plain facts about a tool are in deployer.Tool.
type Deployer interface {
	// addFiles adds the tool's files, and the steps that are left to the user.
	addFiles(e *export) error
	// removals says what applying e does to a release of the earlier export. c is nil for one that has left.
	removals(e *export, name string, was desired.Installed, c *desired.Component) []finding.Finding
	// abandoned says what becomes of the releases when the folder goes to another tool, namespace or source.
	abandoned() string
}

var deployers = map[string]Deployer{
	deployer.Flux.Name:   fluxDeployer{},
	deployer.ArgoCD.Name: argoDeployer{},
	deployer.Helm.Name:   helmDeployer{},
}

// ChangesDeployer is a folder that goes to another tool, namespace or source.
const ChangesDeployer finding.Kind = "changes-deployer"

// addFiles makes the files for the export's tool, if that can apply the site.
func (e *export) addFiles() error {
	tool := e.state.tool()
	if tool.RunsInCluster() {
		if err := e.stack.CheckFetchable(); err != nil {
			return err
		}
	}
	if err := e.stack.CheckFluxSettings(tool); err != nil {
		return err
	}
	if namespaces := e.stack.PullSecretNamespaces(); len(namespaces) > 0 {
		e.next = append(e.next, "put the pull secret "+e.stack.Site.Images.PullSecret+" in "+strings.Join(namespaces, ", "))
	}
	return deployers[tool.Name].addFiles(e)
}

// verifyCharts holds the locked charts against their sources.
func (e *export) verifyCharts(ctx context.Context, before state) error {
	var deployed []componentspec.Chart
	for _, r := range before.Releases {
		deployed = append(deployed, r.Chart)
	}
	notes, err := e.Target.Upstream.VerifyCharts(ctx, e.stack, e.state.tool(), deployed)
	e.report(notes...)
	return err
}

// reportRemovals reports each release of the earlier export that applying this one removes, replaces or leaves behind.
func (e *export) reportRemovals(before state) {
	if changed := before.changeOfRoute(e.state); len(changed) > 0 {
		e.report(changed...)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(before.Releases)) {
		c := e.stack.Component(name)
		if c != nil && !c.HasChart() {
			c = nil
		}
		stored := before.Releases[name]
		was := desired.Installed{Name: before.Site.ReleaseName(name), Namespace: stored.Namespace, Chart: stored.Chart.Name}
		e.report(deployers[before.Deployer].removals(e, name, was, c)...)
	}
}

// ChangeOfDeployer reports it if an export with that deployer and namespace would take dir to another. Each may be "".
func ChangeOfDeployer(dir, name, namespace string) ([]finding.Finding, error) {
	if dir == "" {
		return nil, nil
	}
	f := &folder{dir: dir}
	if err := f.readState(); err != nil {
		return nil, err
	}
	return f.state.changeOfRoute(f.state.routedTo(name, namespace)), nil
}

func (s state) changeOfRoute(next state) []finding.Finding {
	from, to := s.route(), next.route()
	if len(s.Releases) == 0 || from == to {
		return nil
	}
	const format = "this folder was exported for %s, and would now be for %s; %s"
	return []finding.Finding{finding.Warningf(ChangesDeployer, format, from, to, deployers[s.Deployer].abandoned()).About("", to).Asking()}
}

// uninstalls is the question about one release.
func uninstalls(name, format string, args ...any) finding.Finding {
	return finding.Warningf(change.Uninstalls, "once applied, "+format, args...).About(name).Asking()
}

// reinstalls is for a controller, which does not upgrade a release to another name, namespace or chart.
func reinstalls(was desired.Installed, c *desired.Component) []finding.Finding {
	if f, found := change.Reinstall(*c, was); found {
		return []finding.Finding{f}
	}
	return nil
}

func keepsRunning(name string, was desired.Installed) finding.Finding {
	const format = "the release %s in %s has left the export, and keeps running until you remove it"
	return finding.Warningf(plan.Leftover, format, was.Name, was.Namespace).About(name)
}
