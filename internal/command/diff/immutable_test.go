package diff

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImmutableChanges(t *testing.T) {
	apiVersions := map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "ClusterRoleBinding": "rbac.authorization.k8s.io/v1",
		"StorageClass": "storage.k8s.io/v1", "CSIDriver": "storage.k8s.io/v1", "PriorityClass": "scheduling.k8s.io/v1",
		"RuntimeClass": "node.k8s.io/v1",
	}
	for _, c := range []struct{ kind, before, after, want string }{
		{"Deployment", "spec: {selector: {matchLabels: {a: b}}}", "spec: {selector: {matchLabels: {a: c}}}", "spec.selector"},
		{"Deployment", "spec: {replicas: 1}", "spec: {replicas: 2}", ""},
		{"StatefulSet", "", "spec: {podManagementPolicy: OrderedReady}", ""},
		{"StatefulSet", "", "spec: {podManagementPolicy: Parallel}", "spec.podManagementPolicy"},
		{"Job", "", "spec: {template: {spec: {hostPID: true}}}", "spec.template"},
		{"Job", "", "spec: {template: {spec: {hostPID: true}}}, metadata: {annotations: {helm.sh/hook: pre-upgrade}}", ""},
		{"Job", "", "spec: {template: {spec: {hostPID: false, volumes: []}}}", ""},
		{"Service", "", "spec: {clusterIP: None}", "spec.clusterIP"},
		{"Secret", "", "type: Opaque", ""},
		{"Secret", "", "type: kubernetes.io/tls", "type"},
		{"ConfigMap", "data: {a: b}", "data: {a: c}", ""},
		{"ConfigMap", "immutable: true, data: {a: b}", "data: {a: c}", "data"},
		{"ClusterRoleBinding", "roleRef: {name: a}", "roleRef: {name: b}", "roleRef"},
		{"PersistentVolumeClaim", "", "spec: {volumeMode: Filesystem, storageClassName: fast}", "spec.storageClassName"},
		{"StorageClass", "", "reclaimPolicy: Delete, parameters: {type: gp3}", "parameters"},
		{"CSIDriver", "", "spec: {attachRequired: true}", ""},
		{"CSIDriver", "", "spec: {attachRequired: false}", "spec.attachRequired"},
		{"PriorityClass", "value: 1", "value: 2", "value"},
		{"RuntimeClass", "handler: a", "handler: b", "handler"},
	} {
		head := "{apiVersion: " + cmp.Or(apiVersions[c.kind], "v1") + ", kind: " + c.kind + ", "
		before := tree(t, head+c.before+"}")
		after := tree(t, head+c.after+"}")
		assert.Equal(t, c.want, strings.Join(immutableChanges(before, after), " "), "%+v", c)
	}
}
