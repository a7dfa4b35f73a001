package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/testenv"
)

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	t.Parallel()
	page := testenv.Read(t, testenv.Path("docs", "reference", "permissions.md"))
	c := liveCluster(t, withPolicies...)
	c.startSimulatedOperator()
	c.addNode("gpu-1", labelled...)
	c.addNode("legacy", append(labelled, "legacy-gpu=true")...)
	c.apply(string(values.JSON(daemonSet("default", "gpu-health", nil))))
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		c.apply(block[1])
	}
	c.kubectl("create", "clusterrolebinding", "limited", "--clusterrole", "aicr", "--user", "limited")
	c.kubectl("create", "rolebinding", "limited", "-n", "flux-system", "--role", "aicr", "--user", "limited")
	limited := "--kubeconfig=" + testenv.Kubeconfig(t, c.URL, testenv.LimitedToken)
	build(t, "bundle", "")
	build(t, "next", "{name: gpu-operator, version: v26.7.1}")

	r := aicr(t, "install --toleration reserved-by:NoSchedule --exclude-nodes legacy-gpu=true "+
		"--gpu-client daemonset/default/gpu-health --enforce --wait", limited)
	assert.NotContains(t, r.Stderr, "without permission")
	aicr(t, "install next --yes --wait", limited)
	for _, command := range []string{"status", "check next", "diff next", "uninstall --yes"} {
		aicr(t, command, limited)
	}
}

func TestAMissingPermissionOnNodesStopsBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.addNode("legacy", append(labelled, "legacy-gpu=true")...)
	c.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: limited}, rules: [
{apiGroups: [""], resources: [nodes, pods, secrets], verbs: [get, list]},
{apiGroups: [""], resources: [configmaps, namespaces, resourcequotas], verbs: ["*"]},
{apiGroups: [helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io], resources: ["*"], verbs: ["*"]}]}`)
	c.kubectl("create", "clusterrolebinding", "limited", "--clusterrole", "limited", "--user", "limited")
	limited := " --kubeconfig=" + testenv.Kubeconfig(t, c.URL, testenv.LimitedToken)
	build(t, "bundle", "")
	aicr(t, "install")

	exits(t, 2, words("install --exclude-nodes legacy-gpu=true"+limited), "cannot patch resource \"nodes\"")
	assert.NotContains(t, aicr(t, "status --print-site").Out, "legacy-gpu")
	aicr(t, "install --exclude-nodes legacy-gpu=true")
	exits(t, 2, words("uninstall --yes"+limited), "nothing was removed")
	assert.NotNil(t, c.release("gpu-operator"))
}
