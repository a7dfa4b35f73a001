// Package flux builds Flux's objects and reads their status.
package flux

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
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
	interval = metav1.Duration{Duration: 10 * time.Minute}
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

// Build completes a typed object with its kind, its name and aicr's marks.
func Build(typed any, ref object.Ref, component string) object.Object {
	o := object.From(typed)
	o["apiVersion"] = ref.APIVersion
	o["kind"] = ref.Kind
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

// helmSpec leaves out the service account, for which a HelmRepository has no field.
func (a Access) helmSpec(chart componentspec.Chart) sourcev1.HelmRepositorySpec {
	spec := sourcev1.HelmRepositorySpec{URL: chart.Repository, Interval: sourceInterval, SecretRef: localRef(a.SecretRef)}
	if chart.IsOCI() {
		spec.Type = sourcev1.HelmRepositoryTypeOCI
		spec.CertSecretRef = localRef(a.CertSecretRef)
		spec.Provider = a.Provider
		spec.Insecure = a.Insecure
	}
	return spec
}

// Source returns the object that Flux fetches a component's chart through.
func Source(component string, chart componentspec.Chart, access Access) object.Object {
	if !chart.UsesOCIRepository() {
		spec := access.helmSpec(chart)
		return Build(sourcev1.HelmRepository{Spec: spec}, HelmRepository.In(DefaultNamespace, component), component)
	}
	spec := access.ociSpec(chart.URL())
	spec.Reference = &sourcev1.OCIRepositoryRef{Tag: chart.Tag(), Digest: chart.Lock.Manifest}
	spec.LayerSelector = &sourcev1.OCILayerSelector{MediaType: helm.LayerType, Operation: sourcev1.OCILayerCopy}
	return Build(sourcev1.OCIRepository{Spec: spec}, OCIRepository.In(DefaultNamespace, component), component)
}

// DefaultsName names the ConfigMap with what a component's placeholders would have been.
func DefaultsName(component string) string { return component + "-defaults" }

// SiteName names the ConfigMap with what the site adds to a component.
func SiteName(component string) string { return component + "-site" }

func valuesMap(name, component, key string, tree values.Map) object.Object {
	data := map[string]string{key: string(yamlfile.Marshal(values.DeepCopy(tree)))}
	return Build(corev1.ConfigMap{Data: data}, object.ConfigMap.In(DefaultNamespace, name), component)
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
