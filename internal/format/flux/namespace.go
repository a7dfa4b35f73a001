package flux

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"aicr.example/aicr/internal/base/object"
)

// PodSecurityLabel sets the Pod Security level that a namespace enforces.
const PodSecurityLabel = "pod-security.kubernetes.io/enforce"

// Namespace returns a namespace that Flux neither prunes nor rewrites: it may hold more than this stack,
// and a stricter Pod Security level on it is the site's decision.
func Namespace(name string, privileged bool) object.Object {
	o := Build(corev1.Namespace{}, object.Namespace.In("", name), "")
	delete(o, "spec")
	KeepFromPruning(o)
	o.Set("IfNotPresent", "metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa")
	if privileged {
		o.Set("privileged", "metadata", "labels", PodSecurityLabel)
	}
	return o
}

// CriticalQuota returns the quota without which GKE creates no pod of a critical priority class in the namespace.
// It only has to exist, so its limit is one that no fleet reaches.
func CriticalQuota(namespace string) object.Object {
	spec := corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1M")},
		ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
			ScopeName: corev1.ResourceQuotaScopePriorityClass,
			Operator:  corev1.ScopeSelectorOpIn,
			Values:    []string{"system-node-critical", "system-cluster-critical"},
		}}},
	}
	return Build(corev1.ResourceQuota{Spec: spec}, object.Ref{APIVersion: "v1", Kind: "ResourceQuota"}.In(namespace, "aicr-critical-pods"), "")
}
