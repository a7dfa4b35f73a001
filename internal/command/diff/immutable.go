package diff

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/validate"
)

// immutableFields has, for each kind, the fields that cannot change, with the API server's default for one that is left out.
var immutableFields = map[string]values.Map{
	"Deployment": {"spec.selector": nil},
	"DaemonSet":  {"spec.selector": nil},
	"StatefulSet": {
		"spec.selector": nil, "spec.serviceName": nil, "spec.volumeClaimTemplates": nil, "spec.podManagementPolicy": "OrderedReady",
	},
	"Job":                   {"spec.selector": nil, "spec.template": nil},
	"Service":               {"spec.clusterIP": nil},
	"Secret":                {"type": "Opaque"},
	"RoleBinding":           {"roleRef": nil},
	"ClusterRoleBinding":    {"roleRef": nil},
	"PersistentVolumeClaim": {"spec.accessModes": nil, "spec.storageClassName": "", "spec.volumeMode": "Filesystem"},
	"StorageClass":          {"provisioner": nil, "parameters": nil, "reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
	"CSIDriver":             {"spec.attachRequired": true, "spec.volumeLifecycleModes": nil},
	"PriorityClass":         {"value": nil, "preemptionPolicy": "PreemptLowerPriority"},
	"RuntimeClass":          {"handler": nil},
}

// immutableChanges names the fields that differ, and that the API server refuses to update.
func immutableChanges(before, after object.Object) []string {
	fields := values.DeepCopy(immutableFields[after.Kind()])
	if before["immutable"] == true { // a ConfigMap or a Secret
		maps.Copy(fields, values.Map{"data": nil, "binaryData": nil, "stringData": nil})
	}
	if len(fields) == 0 || after.Annotation(workload.HookAnnotation) != "" { // Helm deletes a hook before it runs again
		return nil
	}
	was := validate.Canonical(before)
	now := validate.Canonical(after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool {
		valueIn := func(tree values.Map) any {
			if v, found := values.Get(tree, values.MustPath(name)); found {
				return v
			}
			return fields[name]
		}
		return values.Equal(valueIn(was), valueIn(now))
	})
}
