// Package object handles Kubernetes objects as trees, without a client.
package object

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// Object is a Kubernetes object of any kind.
type Object values.Map

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return r.Kind + "/" + r.Namespace + "/" + r.Name
}

// Group is the API group, which is empty for the core kinds.
func (r Ref) Group() string {
	if group, _, ok := strings.Cut(r.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// IsCustom reports whether a CRD defines the kind.
func (r Ref) IsCustom() bool {
	return strings.Contains(r.Group(), ".") && !strings.HasSuffix(r.Group(), ".k8s.io")
}

// Same reports whether both name one object, in whatever API version.
func (r Ref) Same(other Ref) bool { return r.Group() == other.Group() && r.String() == other.String() }

// In returns r with the given namespace and name.
func (r Ref) In(namespace, name string) Ref {
	r.Namespace = namespace
	r.Name = name
	return r
}

// The built-in kinds that several packages use.
var (
	ConfigMap = Ref{APIVersion: "v1", Kind: "ConfigMap"}
	Event     = Ref{APIVersion: "v1", Kind: "Event"}
	Namespace = Ref{APIVersion: "v1", Kind: "Namespace"}
	Node      = Ref{APIVersion: "v1", Kind: "Node"}
	Pod       = Ref{APIVersion: "v1", Kind: "Pod"}
	Secret    = Ref{APIVersion: "v1", Kind: "Secret"}

	ControllerRevision = Ref{APIVersion: "apps/v1", Kind: "ControllerRevision"}
	DaemonSet          = Ref{APIVersion: "apps/v1", Kind: "DaemonSet"}
	Deployment         = Ref{APIVersion: "apps/v1", Kind: "Deployment"}
	StatefulSet        = Ref{APIVersion: "apps/v1", Kind: "StatefulSet"}

	PriorityClass       = Ref{APIVersion: "scheduling.k8s.io/v1", Kind: "PriorityClass"}
	RuntimeClass        = Ref{APIVersion: "node.k8s.io/v1", Kind: "RuntimeClass"}
	PodDisruptionBudget = Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}
)

// From converts a typed object, leaving out its status.
func From(typed any) Object {
	o := values.From(typed).(values.Map)
	delete(o, "status")
	return o
}

// Read parses a stream of objects. It unpacks a List.
func Read(r yamlfile.Reader, data []byte) ([]Object, error) {
	docs, err := r.Stream(data)
	if err != nil {
		return nil, err
	}
	var out []Object
	for i, doc := range docs {
		items := []Object{doc}
		if doc["kind"] == "List" {
			items = Object(doc).Items("items")
		}
		for _, o := range items {
			named := o.Name() != "" || o.Text("metadata", "generateName") != ""
			if o.Text("apiVersion") == "" || o.Kind() == "" || !named {
				return nil, fmt.Errorf("%s: document %d: an object needs apiVersion, kind and metadata.name", r.Name, i+1)
			}
			out = append(out, o)
		}
	}
	return out, nil
}

// Ref returns o's name.
func (o Object) Ref() Ref {
	return Ref{o.Text("apiVersion"), o.Kind(), o.Text("metadata", "namespace"), o.Name()}
}

// Kind returns o's kind.
func (o Object) Kind() string { return o.Text("kind") }

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Key is KIND/NAME, under which a manifest's fields are addressed as values.
func (o Object) Key() string { return o.Kind() + "/" + o.Name() }

// Text returns the string under keys, or "".
func (o Object) Text(keys ...string) string { return values.At[string](o, keys...) }

// Int returns the whole number under keys, or 0.
func (o Object) Int(keys ...string) int64 { return values.At[int64](o, keys...) }

// Map returns the map under keys, or nil.
func (o Object) Map(keys ...string) values.Map { return values.At[values.Map](o, keys...) }

// Items returns the maps in the list under keys.
func (o Object) Items(keys ...string) []Object {
	var out []Object
	for _, item := range values.At[[]any](o, keys...) {
		if m, ok := item.(values.Map); ok {
			out = append(out, m)
		}
	}
	return out
}

// Label returns one label, or "".
func (o Object) Label(key string) string { return o.Text("metadata", "labels", key) }

// Annotation returns one annotation, or "".
func (o Object) Annotation(key string) string { return o.Text("metadata", "annotations", key) }

// Set writes v under keys.
func (o Object) Set(v any, keys ...string) { values.Set(o, keys, v) }

// Copy returns a deep copy.
func (o Object) Copy() Object { return values.DeepCopy(o) }

// Condition returns the status condition of the given type, or nil.
func (o Object) Condition(kind string) Object {
	conditions := o.Items("status", "conditions")
	if i := slices.IndexFunc(conditions, func(c Object) bool { return c["type"] == kind }); i >= 0 {
		return conditions[i]
	}
	return nil
}

// PodSpecPath returns where a workload kind keeps its pod spec, or nil for any other kind.
func PodSpecPath(ref Ref) values.Path {
	switch ref.Group() + "/" + ref.Kind {
	case "/Pod":
		return values.Path{"spec"}
	case "apps/DaemonSet", "apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet", "batch/Job":
		return values.Path{"spec", "template", "spec"}
	case "batch/CronJob":
		return values.Path{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	return nil
}

var clusterScoped = strings.Fields(`APIService CSIDriver ClusterIssuer ClusterPolicy ClusterRole ClusterRoleBinding
	CustomResourceDefinition DeviceClass GPUCluster GatewayClass IngressClass MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding MutatingWebhookConfiguration NVIDIADriver Namespace NicClusterPolicy Node
	NodeFeatureRule PersistentVolume PriorityClass RuntimeClass Skyhook StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeSnapshotClass`)

// DefaultNamespace gives o the namespace unless it has one or is of a kind known to have none.
// The API server ignores the namespace on any other cluster-scoped kind.
func (o Object) DefaultNamespace(namespace string) {
	if o.Ref().Namespace == "" && !slices.Contains(clusterScoped, o.Kind()) {
		o.Set(namespace, "metadata", "namespace")
	}
}
