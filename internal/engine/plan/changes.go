package plan

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
)

// liveChart reads the HelmRelease and its source. The record fills in where the source is gone or of another kind.
func (p *planner) liveChart(r *ReleasePlan) (chart componentspec.Chart) {
	if !r.HasChart() {
		return chart
	}
	if recorded := p.observed.Record; recorded.Exists() {
		component, _ := recorded.Content.Component(r.Name) // without it, the chart is unknown
		chart = component.Chart
	}
	return flux.ChartOf(r.Live(), r.Source.Live, chart)
}

// recordedValuesMaps returns the ConfigMaps of values that an earlier install made for the stack's components.
func recordedValuesMaps(st *desired.Stack, recorded record.Record) (refs []object.Ref) {
	for _, owned := range recorded.Objects {
		if st.Component(owned.Component) != nil && slices.Contains(flux.ValuesMaps(st.Namespace, owned.Component), owned.Ref) {
			refs = append(refs, owned.Ref)
		}
	}
	return refs
}

// liveValues returns the values that the cluster has now.
func (p *planner) liveValues(r *ReleasePlan) values.Map {
	tree, err := flux.ReleaseValues(r.Live(), p.observed.Objects)
	if err != nil { // a ConfigMap that was edited into nonsense, which Flux has not applied either
		return values.DeepCopy(r.Values)
	}
	return tree
}

// valueChanges compares r with what the cluster has, or on a first install with the bundle's defaults.
func (p *planner) valueChanges(r *ReleasePlan) (changes []desired.ValueChange) {
	before, _ := r.Bundled.Tree() // desired.New has read it
	if r.Live() != nil {
		if r.LiveChart.Version != r.Chart.Version {
			changes = append(changes, desired.ValueChange{Component: r.Name, Path: "chart", Change: r.LiveChart.Version + " → " + r.Chart.Version})
		}
		maps.DeleteFunc(before, func(key string, _ any) bool { return !slices.Contains(r.Bundled.Keys(), key) })
		maps.Copy(before, p.liveValues(r))
	}
	for _, o := range r.Manifests {
		key := o.Want.Key()
		switch {
		case o.Live == nil:
		case o.Changed():
			before[key] = withoutServerFields(values.Map(o.Live), r.Tree()[key])
		default:
			before[key] = r.Tree()[key]
		}
	}
	return append(changes, r.ChangesFrom(before)...)
}

// withoutServerFields returns the part of live that has a place in want, and any tolerations.
func withoutServerFields(live, want any) any {
	liveMap, liveIsMap := live.(values.Map)
	wantMap, wantIsMap := want.(values.Map)
	if !liveIsMap || !wantIsMap {
		return live
	}
	out := values.Map{}
	for key, value := range liveMap {
		if wanted, ok := wantMap[key]; ok || values.IsTolerationsKey(key) {
			out[key] = withoutServerFields(value, wanted)
		}
	}
	return out
}
