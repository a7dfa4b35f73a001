package install

import (
	"context"
	"path"
	"slices"
	"strings"

	"aicr.example/aicr/internal/flux"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/rules"
	"aicr.example/aicr/internal/stack"
	"aicr.example/aicr/internal/values"
	"aicr.example/aicr/pkg/oci"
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

// item is one object: as it should be, and as it is.
type item struct {
	ref        object.Ref
	want, live object.Object
	changed    bool
}

func newItem(o object.Object) *item {
	if o == nil {
		return nil
	}
	it := &item{ref: o.Ref(), want: o.Copy()}
	it.want.Set(values.Digest(o), "metadata", "annotations", appliedAnnotation)
	return it
}

func (it *item) read(ctx context.Context, client *kube.Client) (err error) {
	it.live, err = client.Get(ctx, it.ref)
	switch {
	case err != nil:
		return err
	case it.live == nil:
		it.changed = true
	case it.ref.Kind == "Namespace":
		// It may be anyone's, so it only ever gets a Pod Security label that it lacks.
		it.changed = it.want.Label(flux.PodSecurityLabel) != "" && it.live.Label(flux.PodSecurityLabel) == ""
	case it.live.Annotation(appliedAnnotation) != it.want.Annotation(appliedAnnotation):
		it.changed = true
	case !contains(values.Map(it.live), values.Map(it.want)):
		// Either someone edited it, or the server stores it in another spelling, as it does a Secret's stringData.
		applied, err := client.Apply(ctx, it.want, kube.DryRun)
		it.changed = err != nil || !values.Equal(essence(applied), essence(it.live))
	}
	return nil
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

func essence(o object.Object) object.Object {
	o = o.Copy()
	delete(o, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		delete(o.Map("metadata"), field)
	}
	return o
}

func (it *item) write(ctx context.Context, client *kube.Client, w kube.Write) error {
	switch {
	case !it.changed:
		return nil
	case it.ref.Kind == "Namespace" && it.live != nil:
		patch := object.Object{}
		patch.Set(it.want.Label(flux.PodSecurityLabel), "metadata", "labels", flux.PodSecurityLabel)
		return client.Patch(ctx, it.ref, patch, w)
	}
	_, err := client.Apply(ctx, it.want, w)
	return err
}

func (it *item) action() string {
	switch {
	case it.live == nil:
		return "created"
	case it.changed:
		return "configured"
	}
	return "unchanged"
}

// release is one component's objects. All but manifests are nil for a component without a chart.
type release struct {
	stack.Component
	source, defaults, site, helm *item
	manifests                    []*item
	// paused says that this run suspends the release while it writes.
	paused bool
	// adopted is the plain Helm release that this one takes over.
	adopted *helmRelease
}

func newRelease(c stack.Component) *release {
	r := &release{Component: c, source: newItem(c.Filled.Source), defaults: newItem(c.Filled.Defaults), site: newItem(c.SiteMap), helm: newItem(c.Filled.Release)}
	for _, o := range c.Filled.Manifests {
		r.manifests = append(r.manifests, newItem(o))
	}
	return r
}

func (r *release) fluxItems() []*item {
	return slices.DeleteFunc([]*item{r.source, r.defaults, r.site, r.helm}, func(it *item) bool { return it == nil })
}

// live is the HelmRelease in the cluster, or nil.
func (r *release) live() object.Object {
	if r.helm == nil {
		return nil
	}
	return r.helm.live
}

func (r *release) changes() (n int) {
	for _, it := range r.fluxItems() {
		if it.changed {
			n++
		}
	}
	return n
}

func (r *release) suspendedByUs() bool { return r.live().Annotation(suspendedAnnotation) != "" }

// unfinished reports whether an interrupted run has yet to resume the release, or to tell Flux of a change.
func (r *release) unfinished() bool {
	return r.live() != nil && (r.suspendedByUs() || r.live().Annotation(requestedAnnotation) != values.Digest(r.FluxObjects()))
}

// liveValues returns the values that the cluster has now.
func (r *release) liveValues() values.Map {
	tree, err := flux.ReleaseValues(r.live(), func(name string) object.Object {
		for _, it := range r.fluxItems() {
			if it.ref.Kind == "ConfigMap" && it.ref.Name == name {
				return it.live
			}
		}
		return nil
	})
	if err != nil { // a ConfigMap that was edited into nonsense, which Flux has not applied either
		tree = values.Merge(r.Values)
	}
	return tree
}

// liveChart returns the chart that the cluster has now. The record fills in where the source is gone or of another kind.
func (p *plan) liveChart(r *release) (chart rules.Chart) {
	if p.before.Exists() {
		recorded, _ := p.before.Content.Component(r.Name) // without it, the chart is unknown
		chart = recorded.Chart
	}
	url := r.source.live.Text("spec", "url")
	if spec := object.Object(r.live().Map("spec", "chart", "spec")); spec != nil {
		return rules.Chart{Repository: url, Name: spec.Text("chart"), Version: spec.Text("version")}
	}
	if tag := r.source.live.Text("spec", "ref", "tag"); tag != "" {
		return rules.Chart{Repository: url[:max(strings.LastIndex(url, "/"), 0)], Name: path.Base(url), Version: strings.ReplaceAll(tag, "_", "+")}
	}
	chart.Repository = oci.Scheme
	return chart
}
