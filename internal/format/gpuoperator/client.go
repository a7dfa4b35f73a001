package gpuoperator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

var clientKinds = map[string]object.Ref{
	"daemonset":   object.DaemonSet,
	"deployment":  object.Deployment,
	"statefulset": object.StatefulSet,
	"cronjob":     {APIVersion: "batch/v1", Kind: "CronJob"},
	"job":         {APIVersion: "batch/v1", Kind: "Job"},
}

var shortKinds = map[string]string{"ds": "daemonset", "deploy": "deployment", "sts": "statefulset", "cj": "cronjob", "po": "pod"}

// IsWorkload tells KIND/NAMESPACE/NAME from a component's name.
func IsWorkload(client string) bool { return strings.Contains(client, "/") }

// ParseWorkload reads KIND/NAMESPACE/NAME, with the kind in any of kubectl's spellings.
func ParseWorkload(s string) (object.Ref, error) {
	parts := strings.Split(strings.TrimSpace(s), "/")
	if len(parts) != 3 || len(validation.IsDNS1123Label(parts[1])) > 0 || len(validation.IsDNS1123Subdomain(parts[2])) > 0 {
		return object.Ref{}, fmt.Errorf("%q names no workload: write KIND/NAMESPACE/NAME, like daemonset/monitoring/gpu-health", s)
	}
	kind, _, _ := strings.Cut(strings.ToLower(parts[0]), ".")
	if long, ok := shortKinds[kind]; ok {
		kind = long
	}
	ref, known := clientKinds[strings.TrimSuffix(kind, "s")]
	switch {
	case strings.TrimSuffix(kind, "s") == "pod":
		return ref, fmt.Errorf("%q: a Pod's selector cannot be changed; name the workload that makes it", s)
	case !known:
		return ref, fmt.Errorf("%q: %w", s, suggest.Unknown("kind", parts[0], slices.Collect(maps.Keys(clientKinds))))
	}
	return ref.In(parts[1], parts[2]), nil
}

// WorkloadName is the one spelling that a site stores.
func WorkloadName(ref object.Ref) string {
	return strings.ToLower(ref.Kind) + "/" + ref.Namespace + "/" + ref.Name
}

// ClientPath is where the client label goes in a workload.
func ClientPath(ref object.Ref) values.Path {
	return object.PodSpecPath(ref).Child("nodeSelector").Child(ClientLabel)
}

// ClientAnnotation marks a workload whose client label aicr added, and so may remove. Without it, the label is the owner's.
const ClientAnnotation = "aicr/gpu-client"

// ClientPatch returns the merge patch that adds the client label with its marks, or removes them all.
// A server-side apply would not do: it replaces a nodeSelector whole.
func (o Owner) ClientPatch(ref object.Ref, add bool) values.Map {
	var label, mark, owner any
	if add {
		label = "true"
		mark = "added"
		owner = o.Namespace
	}
	patch := values.Map{"metadata": values.Map{"annotations": values.Map{ClientAnnotation: mark, OwnerAnnotation: owner}}}
	values.Set(patch, ClientPath(ref), label)
	return patch
}

// OwnsClient reports whether this stack put the client label into a workload's selector.
func (o Owner) OwnsClient(workload object.Object) bool {
	return workload.Annotation(ClientAnnotation) != "" && o.Owns(workload.Annotation(OwnerAnnotation))
}
