// Package flux builds Flux's objects and reads their status.
package flux

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/helm"
)

// DefaultNamespace is where a bundle puts its Flux objects.
const DefaultNamespace = "flux-system"

// The labels and annotations that aicr and Flux put on objects.
const (
	ComponentLabel = "aicr/component"
	ManagedLabel   = "aicr/managed"
	OwnerLabel     = "kustomize.toolkit.fluxcd.io/name"
	OwnerNamespace = "kustomize.toolkit.fluxcd.io/namespace"

	// revisionAnnotation is a digest of a bundle's HelmRelease and its source.
	revisionAnnotation   = "aicr/revision"
	substituteAnnotation = "kustomize.toolkit.fluxcd.io/substitute"
)

// The kinds that aicr writes.
var (
	HelmRelease    = object.Ref{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind}
	HelmRepository = object.Ref{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.HelmRepositoryKind}
	OCIRepository  = object.Ref{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.OCIRepositoryKind}
)

var (
	interval      = metav1.Duration{Duration: 10 * time.Minute}
	retryInterval = metav1.Duration{Duration: 2 * time.Minute}
	// A source names one exact version, so polling finds nothing new.
	sourceInterval = metav1.Duration{Duration: time.Hour}
)

// Mark labels o as aicr's, and as part of component unless that is "".
// It also keeps a Kustomization's postBuild from reading ${...} in a user's text as a variable.
func Mark(o object.Object, component string) object.Object {
	o.Set("true", "metadata", "labels", ManagedLabel)
	if component != "" {
		o.Set(component, "metadata", "labels", ComponentLabel)
	}
	o.Set("disabled", "metadata", "annotations", substituteAnnotation)
	return o
}

// build completes a typed object with its kind and name.
func build(typed any, ref object.Ref, component string) object.Object {
	o := object.From(typed)
	o["apiVersion"], o["kind"] = ref.APIVersion, ref.Kind
	o.Set(ref.Name, "metadata", "name")
	if ref.Namespace != "" {
		o.Set(ref.Namespace, "metadata", "namespace")
	}
	return Mark(o, component)
}

// Access is how Flux reaches a registry or a chart repository.
type Access struct {
	SecretRef, CertSecretRef, Provider, ServiceAccountName string
	Insecure                                               bool
}

func localRef(name string) *meta.LocalObjectReference {
	if name == "" {
		return nil
	}
	return &meta.LocalObjectReference{Name: name}
}

func (a Access) ociSpec(url string) sourcev1.OCIRepositorySpec {
	return sourcev1.OCIRepositorySpec{
		URL: url, Interval: sourceInterval,
		SecretRef: localRef(a.SecretRef), CertSecretRef: localRef(a.CertSecretRef),
		Provider: a.Provider, ServiceAccountName: a.ServiceAccountName, Insecure: a.Insecure,
	}
}

// Source returns the object that Flux fetches a component's chart through.
func Source(component string, chart componentspec.Chart, access Access) object.Object {
	if !chart.IsOCI() {
		spec := sourcev1.HelmRepositorySpec{URL: chart.Repository, Interval: sourceInterval, SecretRef: localRef(access.SecretRef)}
		return build(sourcev1.HelmRepository{Spec: spec}, HelmRepository.In(DefaultNamespace, component), component)
	}
	spec := access.ociSpec(chart.URL())
	spec.Reference = &sourcev1.OCIRepositoryRef{Tag: chart.Tag(), Digest: chart.Lock.Manifest}
	spec.LayerSelector = &sourcev1.OCILayerSelector{MediaType: helm.LayerType, Operation: sourcev1.OCILayerCopy}
	return build(sourcev1.OCIRepository{Spec: spec}, OCIRepository.In(DefaultNamespace, component), component)
}

// PointAt makes release take chart from the component's Source.
func PointAt(release object.Object, chart componentspec.Chart) {
	spec := release.Map("spec")
	delete(spec, "chart")
	delete(spec, "chartRef")
	if chart.IsOCI() {
		spec["chartRef"] = values.From(helmv2.CrossNamespaceSourceReference{Kind: OCIRepository.Kind, Name: release.Name()})
		return
	}
	spec["chart"] = values.From(helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
		Chart: chart.Name, Version: chart.Version,
		SourceRef: helmv2.CrossNamespaceObjectReference{Kind: HelmRepository.Kind, Name: release.Name()},
	}})
}

// ReleaseSpec is what differs between HelmReleases.
type ReleaseSpec struct {
	Name, Namespace string
	Chart           componentspec.Chart
	DependsOn       []string
	Traits          componentspec.Traits
	Inline          values.Map
	// ValuesKey is "" for a release with no defaults ConfigMap.
	ValuesKey string
	// Open adds the site's ConfigMap.
	Open bool
}

// Release returns a component's HelmRelease. docs/development/architecture.md gives the reason for each setting.
func Release(r ReleaseSpec) object.Object {
	retry := string(helmv2.ActionStrategyRetryOnFailure)
	spec := helmv2.HelmReleaseSpec{
		Interval: interval, Timeout: &metav1.Duration{Duration: r.Traits.Timeout},
		ReleaseName: r.Name, TargetNamespace: r.Namespace, StorageNamespace: r.Namespace,
		DriftDetection: &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled},
		Install: &helmv2.Install{
			Strategy: &helmv2.InstallStrategy{Name: retry, RetryInterval: &retryInterval},
			CRDs:     helmv2.CreateReplace, CreateNamespace: true, DisableTakeOwnership: true,
			DisableWait: r.Traits.DisableWait, DisableOpenAPIValidation: r.Traits.DisableOpenAPIValidation,
		},
		Upgrade: &helmv2.Upgrade{
			Strategy: &helmv2.UpgradeStrategy{Name: retry, RetryInterval: &retryInterval},
			CRDs:     helmv2.CreateReplace, DisableTakeOwnership: true,
			DisableWait: r.Traits.DisableWait, DisableOpenAPIValidation: r.Traits.DisableOpenAPIValidation,
		},
	}
	if len(r.Inline) > 0 {
		spec.Values = &apiextensionsv1.JSON{Raw: values.JSON(r.Inline)}
	}
	if r.ValuesKey != "" {
		spec.ValuesFrom = append(spec.ValuesFrom, helmv2.ValuesReference{
			Kind: "ConfigMap", Name: DefaultsName(r.Name), ValuesKey: r.ValuesKey,
		})
	}
	if r.Open {
		spec.ValuesFrom = append(spec.ValuesFrom, helmv2.ValuesReference{
			Kind: "ConfigMap", Name: SiteName(r.Name), ValuesKey: r.ValuesKey, Optional: true,
		})
	}
	release := build(helmv2.HelmRelease{Spec: spec}, HelmRelease.In(DefaultNamespace, r.Name), r.Name)
	PointAt(release, r.Chart)
	DependOn(release, r.DependsOn)
	release.Set(values.Digest([]any{r.Chart, release}), "metadata", "annotations", revisionAnnotation)
	return release
}

// DependOn makes release wait for exactly the HelmReleases called names.
func DependOn(release object.Object, names []string) {
	delete(release.Map("spec"), "dependsOn")
	for _, name := range names {
		reference := values.From(helmv2.DependencyReference{Name: name})
		release.Set(append(values.At[[]any](release, "spec", "dependsOn"), reference), "spec", "dependsOn")
	}
}

// DefaultsName names the ConfigMap with what a component's placeholders would have been.
func DefaultsName(component string) string { return component + "-defaults" }

// SiteName names the ConfigMap with what the site adds to a component.
func SiteName(component string) string { return component + "-site" }

func valuesMap(name, component, key string, tree values.Map) object.Object {
	data := map[string]string{key: string(yamlfile.Marshal(values.DeepCopy(tree)))}
	return build(corev1.ConfigMap{Data: data}, object.ConfigMap.In(DefaultNamespace, name), component)
}

// Defaults returns the defaults ConfigMap. Flux does not watch it: it changes only together with the HelmRelease.
func Defaults(component, key string, tree values.Map) object.Object {
	return valuesMap(DefaultsName(component), component, key, tree)
}

// SiteMap returns the site's ConfigMap.
func SiteMap(component, key string, tree values.Map) object.Object {
	o := valuesMap(SiteName(component), component, key, tree)
	o.Set(meta.LabelValueWatchEnabled, "metadata", "labels", meta.LabelKeyWatch)
	return o
}

// RequireSite makes release stop when the site's ConfigMap lacks its key, and reports whether it reads one at all.
func RequireSite(release object.Object) bool {
	for _, ref := range release.Items("spec", "valuesFrom") {
		if ref["name"] == SiteName(release.Name()) {
			delete(ref, "optional")
			return true
		}
	}
	return false
}

// ReleaseValues merges a HelmRelease's values as helm-controller does, with a marker for each that comes from a Secret.
// configMap returns nil for one that is missing.
func ReleaseValues(release object.Object, configMap func(name string) object.Object) (values.Map, error) {
	var layers []values.Map
	for _, ref := range release.Items("spec", "valuesFrom") {
		var layer values.Map
		if path, err := values.ParsePath(ref.Text("targetPath")); err == nil && ref.Kind() == object.Secret.Kind {
			layer = values.Map{}
			values.Set(layer, path, SecretValue{Secret: ref.Text("name"), Key: ref.Text("valuesKey")}.Marker())
			layers = append(layers, layer)
			continue
		}
		text := configMap(ref.Text("name")).Text("data", ref.Text("valuesKey"))
		if err := (yamlfile.Reader{Name: "ConfigMap " + ref.Text("name"), Exact: true}).Decode([]byte(text), &layer); err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return values.Merge(append(layers, release.Map("spec", "values"))...), nil
}
