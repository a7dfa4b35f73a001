package object

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
)

// The names under which the API server notes writes.
const (
	// FieldManager is aicr's for patches and namespaces. An object of a stack that it has applied is taken over.
	FieldManager = "aicr"
	// ApplyManager is aicr's for the objects of a stack. When kustomize-controller applies an object, it takes over the fields of
	// each manager whose name starts with "kubectl", and drops those that Git lacks. Under any other name they would stay, and win.
	ApplyManager = "kubectl-aicr"
	// GitManager is kustomize-controller's.
	GitManager = "kustomize-controller"
)

// EarlierAppliers are the managers whose fields an apply of aicr's takes over.
var EarlierAppliers = []string{GitManager, FieldManager}

// AppliedBy returns the place in o's managedFields of manager's server-side apply, or -1.
func (o Object) AppliedBy(manager string) int {
	return slices.IndexFunc(o.Meta().ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	})
}

// EarlierApplier returns the first of EarlierAppliers that has applied o.
func (o Object) EarlierApplier() (manager string, found bool) {
	for _, manager := range EarlierAppliers {
		if o.AppliedBy(manager) >= 0 {
			return manager, true
		}
	}
	return "", false
}

// AppliedOnlyBy returns the topmost fields that manager has applied and other has not. A list counts as one field.
func (o Object) AppliedOnlyBy(manager, other string) []values.Path {
	return fieldsBeyond(nil, o.appliedFields(manager), o.appliedFields(other))
}

func (o Object) appliedFields(manager string) (fields values.Map) {
	if i := o.AppliedBy(manager); i >= 0 {
		fields, _ = values.From(o.Meta().ManagedFields[i].FieldsV1).(values.Map)
	}
	return fields
}

func fieldsBeyond(at values.Path, fields, others values.Map) (paths []values.Path) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, isField := strings.CutPrefix(key, "f:")
		below, shared := others[key].(values.Map)
		switch {
		case !isField:
		case shared:
			paths = append(paths, fieldsBeyond(at.Child(name), values.At[values.Map](fields, key), below)...)
		default:
			paths = append(paths, at.Child(name))
		}
	}
	return paths
}

// ManagersWithoutPatches returns o's managedFields without the entry that aicr's merge patches have left.
func (o Object) ManagersWithoutPatches() []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(o.Meta().ManagedFields, isPatch)
}

// HasPatchedFields reports whether aicr manages a field of o because it has patched it.
func (o Object) HasPatchedFields() bool { return slices.ContainsFunc(o.Meta().ManagedFields, isPatch) }

func isPatch(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
}

// OtherWriter names a manager, other than aicr, of a field at path or below it.
func (o Object) OtherWriter(path ...string) (manager string, found bool) {
	var keys values.Path
	for _, key := range path {
		keys = append(keys, "f:"+key)
	}
	for _, entry := range o.Meta().ManagedFields {
		fields, _ := values.From(entry.FieldsV1).(values.Map)
		if _, manages := values.Get(fields, keys); manages && entry.Manager != FieldManager && entry.Manager != ApplyManager {
			return entry.Manager, true
		}
	}
	return "", false
}

// LastWrite returns when an object was made, or its spec or metadata last written.
func (o Object) LastWrite() time.Time {
	meta := o.Meta()
	last := meta.CreationTimestamp.Time
	for _, write := range meta.ManagedFields {
		if write.Time != nil && write.Subresource == "" && write.Time.After(last) {
			last = write.Time.Time
		}
	}
	return last
}
