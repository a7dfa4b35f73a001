package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
)

const productLabel = "nvidia.com/gpu.product"

// installOnBusyNodes installs on the GPU nodes busy, which is tainted and runs a GPU pod, and old. The node cpu has no GPU.
func (c *cluster) installOnBusyNodes() {
	c.t.Helper()
	c.addNode("busy", append(labelled, "team=a:NoSchedule", "pool=a")...)
	c.addNode("old", append(labelled, productLabel+"=Tesla-T4")...)
	c.addNode("cpu", "feature.node.kubernetes.io/cpu-model.family=6")
	c.runGPUPod("busy")
	build(c.t, "bundle", "", "--dynamic", "gpu-operator:clusterPolicy", "--dynamic", "gpu-operator:sandboxWorkloads")
	aicr(c.t, "install --toleration team:NoSchedule")
}

func TestInstallAsksBeforeGPUWorkloadsStop(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.subtest("a toleration goes", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		c.refuses("install --toleration team:NoSchedule-", "leaves busy without a driver", "pods: default/training")
	})
	c.subtest("the ClusterPolicy goes", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		c.refuses("install --set gpu-operator:clusterPolicy.deployCR=false",
			"leaves busy, old without a driver", "no longer makes its ClusterPolicy")
	})
	c.subtest("the nodes go to virtual machines", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		const machines = "--set gpu-operator:sandboxWorkloads.enabled=true,sandboxWorkloads.defaultWorkload=vm-passthrough"
		c.refuses("install "+machines, "gives the GPUs to virtual machines")
		assert.NotRegexp(t, `nvidia-driver-daemonset .*yes`, aicr(t, "check "+machines).Out)
	})
	c.subtest("a workload that holds GPUs becomes a client", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		c.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: server, namespace: default},
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}},
spec: {containers: [{name: main, image: registry.example.com/server, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`)
		require.NoError(t, c.setStatus(t.Context(), c.get(deploymentKind.In("default", "server")), values.Map{"replicas": 1}))
		c.refuses("install --gpu-client deployment/default/server", "replaces the running pods of deployment/default/server, which hold GPUs")
	})
	c.subtest("a busy node is excluded", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		c.refuses("install --exclude-nodes pool=a", "leaves busy without a driver", "pods: default/training", "--yes")
	})
	c.subtest("an old operator evicts on every restart", func(t *testing.T, c *cluster) {
		c.installBaseline()
		build(t, "old", "{name: gpu-operator, version: v26.3.3}")
		c.refuses("install old", "evicts their GPU workloads", "from v26.7.0 to v26.3.3", "--yes")
		aicr(t, "install old --yes")
		c.refuses("install old --toleration more:NoSchedule", "evicts their GPU workloads", "daemonsets.tolerations")
	})
	c.subtest("the operator that lifts a gate goes", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		c.kubectl("taint", "node", "old", "skyhook.nvidia.com=runtime-required:NoSchedule")
		build(t, "alone", "{name: skyhook-operator, enabled: false}")
		assert.Contains(t, aicr(t, "install alone --prune --yes").Stderr, "kubectl taint nodes old "+gate+"-")
	})
}
