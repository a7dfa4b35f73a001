package flux

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// BundleName names the OCIRepository and the Kustomization of a pushed bundle.
// It is fixed, since a new name would make Flux orphan the old Kustomization's objects.
const BundleName = "aicr-bundle"

// ManifestsName names the Kustomization of a component's manifests. It stays within the 63 characters of the label that Flux makes from it.
func ManifestsName(component string) string { return component + "-manifests" }

// PruneAnnotation keeps Flux from deleting an object that has left Git.
const PruneAnnotation = "kustomize.toolkit.fluxcd.io/prune"

// KeepFromPruning makes o stay in the cluster when it leaves Git.
func KeepFromPruning(o object.Object) {
	o.Set(kustomizev1.DisabledValue, "metadata", "annotations", PruneAnnotation)
}

// Disown removes the labels that tie an object to a Kustomization, and keeps that from pruning it should it apply it once more.
func Disown(o *metav1.ObjectMeta) {
	if o.Labels[OwnerLabel] != "" {
		maps.DeleteFunc(o.Labels, func(key, _ string) bool { return key == OwnerLabel || key == OwnerNamespace })
		metav1.SetMetaDataAnnotation(o, PruneAnnotation, kustomizev1.DisabledValue)
	}
}

// OwnerOf names the Kustomization that last applied a live object.
func OwnerOf(live object.Object) (owner object.Ref, found bool) {
	return Kustomization.In(live.Label(OwnerNamespace), live.Label(OwnerLabel)), live.Label(OwnerLabel) != ""
}

// ReadKustomization returns a live Kustomization in its Go type. For nil it is empty.
func ReadKustomization(o object.Object) (k kustomizev1.Kustomization) {
	_ = values.To(o, &k) // the API server has validated it
	return k
}

// Lists reports whether a Kustomization, which is nil if it is gone, may still have an object among those that it applies.
func Lists(kustomization object.Object, ref object.Ref) bool {
	if kustomization == nil {
		return false
	}
	inventory := ReadKustomization(kustomization).Status.Inventory
	id := strings.Join([]string{ref.Namespace, ref.Name, ref.Group(), ref.Kind}, "_")
	// Only a finished run has listed all.
	return inventory == nil || Read(kustomization).Ready().Status != metav1.ConditionTrue ||
		slices.ContainsFunc(inventory.Entries, func(entry kustomizev1.ResourceRef) bool { return entry.ID == id })
}

// PinSite makes a release also require an empty key in the site's ConfigMap, named after the rest of the release.
// When one commit changes both chart and site, the ConfigMap arrives first. The old HelmRelease then misses its key
// and stops, where it would otherwise upgrade the old chart with the new values.
func PinSite(source, release, siteMap object.Object) {
	key := fmt.Sprintf("release-%.8s.yaml", values.Digest([]any{source, release}))
	siteMap.Set("{}\n", "data", key)
	reference := values.From(helmv2.ValuesReference{Kind: object.ConfigMap.Kind, Name: siteMap.Name(), ValuesKey: key})
	release.Set(append(values.At[[]any](release, "spec", "valuesFrom"), reference), "spec", "valuesFrom")
}

// FailedVerification reports whether source-controller has refused a source's signature.
func FailedVerification(source object.Object) bool {
	return IsFailing(source) && Read(source).Ready().Reason == sourcev1.VerificationError
}

// AwaitsDependency reports whether an object is not ready only because one before it is not.
func AwaitsDependency(o object.Object) bool {
	return Read(o).Ready().Reason == meta.DependencyNotReadyReason
}
