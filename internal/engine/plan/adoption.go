package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
)

const (
	// Adopts is a release of plain Helm's, or of someone's HelmRelease, that aicr takes over.
	Adopts finding.Kind = "adopts"
	// DropsSettings is an adopted HelmRelease that changes the chart's objects in a way that aicr's does not.
	DropsSettings finding.Kind = "drops-settings"
	// NotChecked is a check that the user's permissions did not allow.
	NotChecked finding.Kind = "not-checked"
)

// isUnmanaged reports whether a live object exists and is not aicr's.
func isUnmanaged(live object.Object) bool { return live != nil && live.Label(flux.ManagedLabel) == "" }

// prepareAdoption comes before all other planning. The site gets the running releases' names and order of tolerations,
// and a HelmRelease that is about to be replaced by one of its name counts as gone.
func (p *planner) prepareAdoption() (err error) {
	if p.observed.Helm == nil {
		return nil
	}
	p.observed.Objects = maps.Clone(p.observed.Objects)
	adopted := map[string]*unmanaged.RunningRelease{}
	for _, c := range p.Stack.Components {
		other := p.observed.Helm.ToAdopt(p.Stack, c)
		if other == nil {
			continue
		}
		own := c.Filled.Release.Ref()
		if other.Manager != nil && other.ManagerRef() == own && isUnmanaged(p.observed.Objects[own]) {
			delete(p.observed.Objects, own)
		}
		if p.observed.Objects[own] == nil {
			adopted[c.Name] = other
			p.adoptSource(c, other)
		}
	}
	if len(adopted) > 0 {
		p.request.Filled, err = unmanaged.AsAdopted(p.request.Filled, adopted)
		p.Stack = p.request.Stack
	}
	return err
}

// adoptSource counts a source with the name of c's as aicr's, if the adopted HelmRelease is the only one to use it.
func (p *planner) adoptSource(c desired.Component, other *unmanaged.RunningRelease) {
	ref := c.Filled.Source.Ref()
	users := slices.DeleteFunc(slices.Clone(p.observed.Helm.Managers), func(manager helmv2.HelmRelease) bool {
		return !slices.Contains(flux.SourcesOf(object.From(manager)), ref)
	})
	isSoleUser := other.Manager != nil && len(users) == 1 && flux.HelmRelease.In(users[0].Namespace, users[0].Name) == other.ManagerRef()
	if live := p.observed.Objects[ref]; isSoleUser && isUnmanaged(live) {
		p.observed.Objects[ref] = flux.Mark(live.Copy(), c.Name)
	}
}

// checkHelmReleases looks, before a component's first install, for a Helm release that is in its way.
func (p *planner) checkHelmReleases() {
	first := slices.DeleteFunc(slices.Clone(p.Releases), func(r *ReleasePlan) bool {
		return !r.HasChart() || r.Live() != nil && !isUnmanaged(r.Live())
	})
	state := p.observed.Helm
	isRunning := func(r *ReleasePlan) bool { return state.Find(r.Component.Component).Is(r.Component) }
	switch {
	case len(first) == 0:
		return
	case state == nil:
		p.Questions.Helm = true
		return
	case state.Forbidden != nil && (p.request.Adopt || slices.ContainsFunc(first, isRunning)):
		p.refuse(state.Forbidden)
		return
	case state.Forbidden != nil && len(state.Releases) == 0:
		f := finding.Warningf(NotChecked, "without permission to list Secrets, aicr cannot look for Helm releases that are in the way")
		p.report(f.WithFix(finding.Run("helm", "list", "--all-namespaces")))
	}
	for _, r := range first {
		if isRunning(r) && r.Live() == nil {
			p.refuse(p.adopt(r, state.Find(r.Component.Component)))
		}
		for _, other := range state.Releases {
			if r.Singleton && other.Chart.Metadata.Name == r.Chart.Name && (other.Name != r.ReleaseName || other.Namespace != r.Namespace) {
				p.refuse(hint.Errorf("the Helm release %s in %s already runs the chart %s, and a cluster can have only one",
					other.Name, other.Namespace, r.Chart.Name).
					WithHint("to adopt it, give %s namespace: %s in the recipe, and no other name in the site's releaseNames", r.Name, other.Namespace).
					WithHint("to leave it running, turn %s off in the recipe", r.Name).WithHint("%s", uninstallHint(other)))
			}
		}
	}
}

// uninstallHint gives the command that makes room, and its price.
func uninstallHint(other helm.Release) string {
	outage := "every pod of the release stops, and so does whatever needs them"
	if gpuoperator.IsOperator(other.Name, other.Chart.Metadata.Name) {
		outage = "every GPU node loses its driver, and its GPU workloads stop"
	}
	return fmt.Sprintf("replacing it is an outage, as %s; to do that, run: helm uninstall %s -n %s", outage, other.Name, other.Storage())
}

// lostSecrets names the secrets that adopting other drops or replaces, and of which the site says nothing. No file may have a copy.
func (p *planner) lostSecrets(r *ReleasePlan, other *unmanaged.RunningRelease) (names []string) {
	named := values.Leaves(p.Stack.Site.Values[r.Name])
	for _, v := range r.SecretValues {
		named = append(named, v.Path)
	}
	before := r.adoptedValues(other)
	for _, path := range other.SecretPaths() {
		was, had := values.Get(before, path)
		now, _ := values.Get(r.Values, path)
		_, isEmptyMap := was.(values.Map)
		_, isTolerations := r.Scheduling.TolerationAt(path)
		if had && !isEmptyMap && !isTolerations && !values.Equal(was, now) && !slices.ContainsFunc(named, path.Overlaps) {
			names = append(names, r.Name+":"+path.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *planner) adopt(r *ReleasePlan, other *unmanaged.RunningRelease) error {
	if err := checkManager(other); err != nil {
		return err
	}
	losing := "it loses none of its values"
	changes, lost := r.adoptionChanges(other)
	if len(lost) > 0 {
		losing = "it loses these values:\n    " + strings.Join(lost, "\n    ")
	}
	if !p.request.Adopt {
		refusal := hint.Errorf("plain Helm installed the release %s in %s; if Flux takes it over, %s", other.Name, r.Namespace, losing)
		if other.Manager != nil {
			refusal = hint.Errorf("the Helm release %s belongs to %s; if aicr takes it over, %s", other.Name, other.ManagerRef(), losing)
		}
		if len(lost) > 0 {
			refusal = refusal.WithHint("aicr import prints the site that keeps them")
		}
		return refusal.WithHint("to go ahead, add --adopt")
	}
	running := desired.Installed{Name: other.Name, Namespace: other.Namespace, Chart: other.Chart.Metadata.Name}
	if reason, reinstalls := r.ReinstallFrom(running); reinstalls {
		return hint.Errorf("the Helm release %s cannot be adopted: %s", other.Name, reason).
			WithHint("to leave it running, turn %s off in the recipe", r.Name).WithHint("%s", uninstallHint(other.Release))
	}
	if paths := p.lostSecrets(r, other); len(paths) > 0 {
		return hint.Errorf("the Helm release %s would lose what comes from a Secret or looks like one: %s",
			other.Name, strings.Join(paths, ", ")).
			WithHint(unmanaged.HowToSupply).WithHint("to do without one, add --set COMPONENT:PATH=null")
	}
	p.Changes = append(slices.DeleteFunc(p.Changes, func(c desired.ValueChange) bool { return c.Component == r.Name }), changes...)
	p.report(finding.Warningf(Adopts, "Flux takes over the Helm release %s, and %s", other.Name, losing).About(r.Name, ""))
	if other.Manager != nil {
		p.retire(r, other)
	}
	if other.Storage() != r.Namespace {
		const format = "Helm's history of %s starts again in %s; delete the old one, through which helm uninstall would still remove the release"
		p.report(finding.Warningf(Adopts, format, other.Name, r.Namespace).About(r.Name, "").
			WithFix(finding.Run("kubectl", "delete", "secrets", "-n", other.Storage(), "-l", "owner=helm,name="+other.Name)))
	}
	return nil
}

// checkManager refuses a HelmRelease that aicr must not delete.
func checkManager(other *unmanaged.RunningRelease) error {
	if other.Manager == nil {
		return nil
	}
	live, ref := object.From(other.Manager), other.ManagerRef()
	switch owner, isOwned := otherOwner(live); {
	case !isUnmanaged(live):
		return hint.Errorf("the Helm release %s belongs to %s, which aicr made", other.Name, ref).WithHint("name that namespace with -n")
	case isOwned:
		return hint.Errorf("the Helm release %s belongs to %s, which %s would bring back", other.Name, ref, owner).
			WithHint("run aicr import first; then set spec.suspend: true there, and once that is applied, remove the HelmRelease").
			WithHint("Flux leaves the release of a suspended HelmRelease running, and --adopt then takes it over")
	case other.Manager.DeletionTimestamp != nil && !other.Manager.Spec.Suspend:
		return hint.Errorf("%s is being deleted, and Flux is uninstalling its release", ref).WithHint("wait until it is gone")
	}
	return nil
}

// retire plans the end of the HelmRelease that has managed r's release so far.
func (p *planner) retire(r *ReleasePlan, other *unmanaged.RunningRelease) {
	ref := other.ManagerRef()
	p.Retires = append(p.Retires, ref)
	const retires = "%s is suspended and then deleted, which leaves the release running; its source, ConfigMaps and Secrets stay"
	p.report(finding.Warningf(Adopts, retires, ref.String()).About(r.Name, ""))
	if fields := other.ManagerSettings(); len(fields) > 0 {
		const format = "this drops the %s of %s, which may change the release's objects and restart its pods"
		p.ask(finding.Warningf(DropsSettings, format, strings.Join(fields, " and "), ref.String()).About(r.Name, ""))
	}
	for _, manager := range p.observed.Helm.Managers {
		waits := slices.ContainsFunc(manager.Spec.DependsOn, func(on helmv2.DependencyReference) bool {
			return flux.HelmRelease.In(cmp.Or(on.Namespace, manager.Namespace), on.Name) == ref
		})
		if waiting := flux.HelmRelease.In(manager.Namespace, manager.Name); waits && ref != r.Helm.Ref && !slices.Contains(p.Retires, waiting) {
			const format = "%s depends on %s; unless it is adopted too, point its dependsOn at %s"
			p.report(finding.Warningf(Adopts, format, waiting.String(), ref.String(), r.Helm.Ref.String()).About(r.Name, ""))
		}
	}
}

// adoptedValues returns the values that r's release has now, for a comparison with r's.
func (r *ReleasePlan) adoptedValues(other *unmanaged.RunningRelease) values.Map {
	return other.ValuesBeside(r.Component.Component, r.Values)
}

// adoptionChanges compares r with the release that it takes over, and lists the values that are lost on the way.
func (r *ReleasePlan) adoptionChanges(other *unmanaged.RunningRelease) (changes []desired.ValueChange, lost []string) {
	before := r.adoptedValues(other)
	for _, o := range r.Filled.Manifests { // they are no part of a Helm release
		before[o.Key()] = values.Map(o)
	}
	fromSecrets := values.Strings(other.FromSecrets)
	for _, change := range r.ChangesFrom(before) {
		isGain := strings.HasPrefix(change.Change, "+")
		if slices.Contains(fromSecrets, change.Path) || !isGain && other.LostItsManager() {
			change.Change = redact.Hidden
		}
		changes = append(changes, change)
		isSupplied := slices.ContainsFunc(r.SecretValues, func(v flux.SecretValue) bool { return v.Path.String() == change.Path })
		if !isGain && !isSupplied {
			lost = append(lost, fmt.Sprintf("%s  %s", change.Path, change.Change))
		}
	}
	if running := other.ChartRun().Version; running != r.Chart.Version {
		changes = slices.Insert(changes, 0, desired.ValueChange{Component: r.Name, Path: "chart", Change: running + " → " + r.Chart.Version})
	}
	return changes, slices.Compact(lost)
}
