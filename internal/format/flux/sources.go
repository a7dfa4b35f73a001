package flux

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
)

// HelmChart is what helm-controller makes to ask source-controller for a chart from a HelmRepository.
var HelmChart = object.Ref{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.HelmChartKind}

// SourcesOf names the objects that a live HelmRelease gets its chart through, from the repository on.
func SourcesOf(live object.Object) (refs []object.Ref) {
	release := ReadRelease(live)
	source := func(kind, namespace, name string) object.Ref {
		return object.Ref{APIVersion: HelmChart.APIVersion, Kind: kind, Namespace: cmp.Or(namespace, release.Namespace), Name: name}
	}
	if ref := release.Spec.ChartRef; ref != nil {
		return []object.Ref{source(ref.Kind, ref.Namespace, ref.Name)}
	}
	if chart := release.Spec.Chart; chart != nil {
		ref := chart.Spec.SourceRef
		refs = append(refs, source(ref.Kind, ref.Namespace, ref.Name))
	}
	if namespace, name, made := strings.Cut(release.Status.HelmChart, "/"); made {
		refs = append(refs, HelmChart.In(namespace, name))
	}
	return refs
}

// ArtifactOf returns what a live HelmChart or OCIRepository has fetched. It is empty where there is nothing.
func ArtifactOf(source object.Object) (artifact meta.Artifact) {
	_ = values.To(source.Map("status", "artifact"), &artifact) // the API server has validated it
	return artifact
}

// IsFailing reports whether the object's controller has tried, and says that it is not ready.
func IsFailing(o object.Object) bool { return Read(o).Ready().Status == metav1.ConditionFalse }

// isStatic picks a HelmRepository for a registry. source-controller only reads one, and gives it no status.
func isStatic(source object.Object) bool {
	return source.Kind() == HelmRepository.Kind && strings.HasPrefix(source.Text("spec", "url"), "oci://")
}

// SourceFault says why a source, which is nil if it does not exist, has no current chart or index to give. It is "" for one that has.
func SourceFault(ref object.Ref, live object.Object) string {
	r := Read(live)
	switch ready := r.Ready(); {
	case live == nil:
		return fmt.Sprintf("%s does not exist", ref)
	case isStatic(live) && !IsFailing(live):
	case max(r.Status.ObservedGeneration, ready.ObservedGeneration) < r.Generation:
		return fmt.Sprintf("source-controller has not handled %s yet; if that lasts, check that it runs", ref)
	case ready.Status == metav1.ConditionUnknown:
		return fmt.Sprintf("source-controller is fetching %s", ref)
	case ready.Status == metav1.ConditionFalse:
		return fmt.Sprintf("%s is not ready: %s", ref, ready.Message)
	case r.Spec.Suspend:
		return fmt.Sprintf("%s is suspended", ref)
	}
	return ""
}

// ChartOf returns the chart that a live HelmRelease gets through source. known fills in where that is gone, or does not tell.
func ChartOf(release, source object.Object, known componentspec.Chart) componentspec.Chart {
	var typed sourcev1.OCIRepository // a HelmRepository has its URL in the same place
	_ = values.To(source, &typed)    // the API server has validated it
	if template := ReadRelease(release).Spec.Chart; template != nil {
		repository := cmp.Or(typed.Spec.URL, known.Repository)
		chart := componentspec.Chart{Repository: repository, Name: template.Spec.Chart, Version: template.Spec.Version}
		chart.PlainVersion = chart.IsOCI() || known.PlainVersion
		return chart
	}
	ref := typed.Spec.Reference
	if ref == nil || ref.Tag == "" {
		if !known.IsOCI() {
			known.Repository = "oci://"
		}
		known.PlainVersion = false
		return known
	}
	repository, name := path.Split(typed.Spec.URL)
	chart := componentspec.Chart{Repository: strings.TrimSuffix(repository, "/"), Name: name, Version: strings.ReplaceAll(ref.Tag, "_", "+")}
	_, fetched, _ := strings.Cut(ArtifactOf(source).Revision, "@")
	chart.Lock.Manifest = cmp.Or(ref.Digest, fetched)
	return chart
}

// ValuesMaps names the ConfigMaps that a component's release may read.
func ValuesMaps(namespace, component string) []object.Ref {
	return []object.Ref{object.ConfigMap.In(namespace, DefaultsName(component)), object.ConfigMap.In(namespace, SiteName(component))}
}
