package plan

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
)

// install's own annotations. They make each step safe to repeat after an interrupt.
const (
	// appliedAnnotation is a digest of what was last applied, which shows that a field has to go.
	appliedAnnotation = "aicr/applied"
	// requestedAnnotation is a digest of the objects that Flux was last asked to reconcile.
	requestedAnnotation = "aicr/requested"
	// suspendedAnnotation tells a release that install suspended from one that a person did.
	suspendedAnnotation = "aicr/suspended"
)

// Object is one object: as it should be, as it is, and the writes between the two.
type Object struct {
	object.Ref
	Want, Live object.Object
	// Apply says to apply Want server-side.
	Apply bool
	// TakeOver says to apply it even so, only to take its fields from an earlier applier.
	TakeOver bool
	// Annotate, unless empty, is patched into the annotations first. Like TakeOver, it is no change to the stack.
	Annotate values.Map
	// Patch, unless empty, is a merge patch to send after that.
	Patch values.Map
}

// Changed reports whether there is anything to write.
func (o *Object) Changed() bool { return o.Apply || len(o.Patch) > 0 }

// appliedBefore reports whether the last apply sent the same as this one would.
func (o *Object) appliedBefore() bool {
	return o.Live.Annotation(appliedAnnotation) == o.Want.Annotation(appliedAnnotation)
}

func (p *planner) planObjects() {
	p.chooseLiterals()
	for _, o := range p.Stack.Namespaces {
		p.Namespaces = append(p.Namespaces, p.planObject(o))
	}
	for _, c := range p.Stack.Components {
		r := &ReleasePlan{
			Component: c, Source: p.planObject(c.Filled.Source), Defaults: p.planObject(c.Filled.Defaults),
			Site: p.planObject(c.SiteMap), Helm: p.planObject(c.Filled.Release),
		}
		for _, o := range c.Filled.Manifests {
			r.Manifests = append(r.Manifests, p.planObject(o))
		}
		p.Releases = append(p.Releases, r)
	}
}

// planObject returns nil for nil.
func (p *planner) planObject(want object.Object) *Object {
	if want == nil {
		return nil
	}
	o := &Object{Ref: want.Ref(), Want: want.Copy(), Live: p.observed.Objects[want.Ref()]}
	isDirect := !p.comparesExport()
	if isDirect {
		o.Want.Set(digestOf(want), "metadata", "annotations", appliedAnnotation)
		_, hasEarlierApplier := o.Live.EarlierApplier()
		o.TakeOver = o.Kind != object.Namespace.Kind && hasEarlierApplier
	}
	switch {
	case o.Live == nil:
		o.Apply = true
	case o.Kind == object.Namespace.Kind:
		// It may be anyone's, so it only ever gets a Pod Security label that it lacks.
		if level := o.Want.Label(flux.PodSecurityLabel); level != "" && o.Live.Label(flux.PodSecurityLabel) == "" {
			o.Patch = values.Map{"metadata": values.Map{"labels": values.Map{flux.PodSecurityLabel: level}}}
		}
	case isDirect && (!o.appliedBefore() || o.Live.Label(flux.OwnerLabel) != ""):
		o.Apply = true
	case !contains(values.Map(o.Live), values.Map(o.Want)):
		// Either someone edited it, or the server stores it in another spelling, as it does a Secret's stringData.
		o.Apply = p.preview(o) != nil
	}
	if o.Kind == flux.HelmRelease.Kind && len(othersFields(o.Live, o.Want)) > 0 {
		afterApply := p.preview(o)
		if afterApply == nil {
			afterApply = o.Live
		}
		o.Apply = true
		if added := othersFields(afterApply, o.Want); len(added) > 0 {
			o.Patch = values.Map{"spec": added}
		}
	}
	return o
}

// preview returns what an apply would make of the live object, or nil if it would change nothing.
func (p *planner) preview(o *Object) object.Object {
	previewed, answered := p.observed.Previews[o.Ref]
	if answered {
		return previewed
	}
	if !slices.ContainsFunc(p.Questions.Previews, func(asked object.Object) bool { return asked.Ref() == o.Ref }) {
		p.Questions.Previews = append(p.Questions.Previews, o.Want)
	}
	return o.Live
}

// othersFields returns the merge patch for a HelmRelease's spec that removes what another writer added to its values or its
// order. An apply would leave that there, and inline values win over the site's.
func othersFields(live, want object.Object) values.Map {
	patch := removals(live.Map("spec"), want.Map("spec"))
	maps.DeleteFunc(patch, func(field string, _ any) bool {
		return !slices.Contains([]string{"values", "valuesFrom", "dependsOn"}, field)
	})
	return patch
}

// removals returns the merge patch that takes from live each key that want lacks.
func removals(live, want values.Map) values.Map {
	patch := values.Map{}
	for key, value := range live {
		if _, wanted := want[key]; !wanted {
			patch[key] = nil
			continue
		}
		liveMap, _ := value.(values.Map)
		wantMap, isMap := want[key].(values.Map)
		if below := removals(liveMap, wantMap); isMap && len(below) > 0 {
			patch[key] = below
		}
	}
	return patch
}

// contains reports whether live has everything in want.
func contains(live, want any) bool {
	switch want := want.(type) {
	case values.Map:
		liveMap, _ := live.(values.Map)
		for key, value := range want {
			if !contains(liveMap[key], value) {
				return false
			}
		}
		return true
	case []any:
		liveList, _ := live.([]any)
		return slices.EqualFunc(liveList, want, contains)
	}
	return live == want || values.Equal(live, want)
}
