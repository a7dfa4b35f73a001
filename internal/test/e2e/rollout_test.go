package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// With AICR_GPU_OPERATOR, these run against the real operator and its real chart.

func TestADriverThatNoNodeTakesIsNotReady(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	installed := c.startOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu")
	build(t, "bundle", "", "--set", "gpu-operator:driver.upgradePolicy.autoUpgrade=false")
	aicr(t, "install")
	installed()
	aicr(t, "install --wait --timeout 90s")
	c.runsOn([]string{"nvidia-driver-daemonset"}, "gpu-1")

	c.kubectl("taint", "node", "gpu-1", "team=x:NoExecute")
	c.runsOn([]string{"nvidia-driver-daemonset"})
	const why = "the driver is not ready on gpu-1: the taint team=x:NoExecute evicts pods"
	statusSays(t, 1, why)
	exits(t, 1, words("install --wait --timeout 90s"), "--toleration team=x:NoExecute")
}

func TestDriversThatAreReplacedByHandEndTheWait(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	installed := c.startOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu")
	const manual = "gpu-operator:driver.upgradePolicy.autoUpgrade=false"
	build(t, "bundle", "", "--set", manual)
	build(t, "next", "", "--set", manual+",driver.version=590.48.01")
	aicr(t, "install")
	installed()
	c.runsOn(operands, "gpu-1")

	r := aicr(t, "install next --wait --timeout 90s")
	assert.NotContains(t, r.Stderr, "evicts")
	assert.Contains(t, r.Stderr, "driver pods: 0 of 1 updated, 1 ready; as autoUpgrade is off")
	statusSays(t, 0, "has 1 pod with an earlier spec")
}

func TestAnNVIDIADriverWithItsOwnTolerations(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	installed := c.startOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu")
	pool := func(name string) string {
		return "{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: " + name + "}, spec: {driverType: gpu, " +
			"repository: registry.example.com, image: driver, version: 580.65.06, tolerations: [{key: own, operator: Exists}]}}"
	}
	build(t, "bundle", "", "--set", "gpu-operator:driver.nvidiaDriverCRD.enabled=true,driver.nvidiaDriverCRD.deployDefaultCR=false")
	aicr(t, "install")
	installed()
	c.apply(pool("own"))
	statusSays(t, 0, "driver pods: 1 of 1 updated, 1 ready")

	assert.NotContains(t, aicr(t, "install --toleration team=x:NoSchedule --wait --timeout 90s").Stderr, "driver pod on")

	c.apply(pool("rival"))
	statusSays(t, 1, "NVIDIADriver/rival is notReady")
	exits(t, 2, words("install --wait --timeout 1s"), "gave up waiting")
}
