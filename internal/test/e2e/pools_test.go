package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// driverPods waits until each node's only driver pod has the given image, up to its tag for the OS, and returns their UIDs by node.
func (c *cluster) driverPods(images map[string]string) map[string]string {
	c.t.Helper()
	var uids map[string]string
	testenv.Eventually(c.t, func() error {
		uids = map[string]string{}
		for _, pod := range c.list(object.Pod, "app.kubernetes.io/component=nvidia-driver") {
			node := pod.Text("spec", "nodeName")
			image := pod.Items("spec", "containers")[0].Text("image")
			if !strings.HasPrefix(image, images[node]+"-") || uids[node] != "" {
				return fmt.Errorf("%s on %q runs %s, and the nodes should have %v", pod.Name(), node, image, images)
			}
			uids[node] = pod.Text("metadata", "uid")
		}
		if len(uids) != len(images) {
			return fmt.Errorf("driver pods are on %v, and the nodes should have %v", uids, images)
		}
		return nil
	})
	return uids
}

// hurryUpgrades wakes the operator's upgrade controller, which would look at a restarted pod only two minutes later.
// It watches the skip label, which means nothing on a node without a GPU.
func (c *cluster) hurryUpgrades(ctx context.Context) {
	restarting := kube.Filter{Labels: "nvidia.com/gpu-driver-upgrade-state in (pod-restart-required,validation-required)"}
	if nodes, _ := c.api.List(ctx, object.Node, restarting); len(nodes) > 0 {
		labels := values.Map{"nvidia.com/gpu-driver-upgrade.skip": fmt.Sprint(time.Now().Unix() / 2)}
		_ = c.api.Patch(ctx, object.Node.In("", "system"), values.Map{"metadata": values.Map{"labels": labels}}) // the next round tries again
	}
}

const mirrored = "registry.example.com/mirror/driver:"

// poolCluster has the operator, and a tainted GPU node in each of the pools a and b, and one in neither.
func poolCluster(t *testing.T) (c *cluster, installed func()) {
	c = liveCluster(t)
	installed = c.startOperator()
	c.addNode("system")
	c.every(c.hurryUpgrades)
	c.addNode("gpu-a", "gpu", "pool=a", "team=x:NoSchedule")
	c.addNode("gpu-b", "gpu", "pool=b", "team=x:NoSchedule")
	c.addNode("gpu-c", "gpu", "team=x:NoSchedule")
	build(t, "bundle", "{name: gpu-operator, values: {extraObjects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}], driver: "+
		"{repository: registry.example.com/mirror, version: 595.58.03, imagePullSecrets: [pull], "+
		"upgradePolicy: {maxParallelUpgrades: 3, maxUnavailable: 100%}}}}", "--dynamic", "drivers")
	return c, installed
}

func TestTwoPoolsRunTwoDrivers(t *testing.T) {
	t.Parallel()
	c, installed := poolCluster(t)
	const text = `{{ fail "run" }} }} ` + "`\\\n"
	testenv.Write(t, "site.yaml", `{apiVersion: aicr/v1, kind: Site, drivers: [{nodes: pool=b, version: 570.172.08, spec: `+
		`{tolerations: [{key: own, operator: Exists}], upgradePolicy: {podDeletion: {timeoutSeconds: 0}}, annotations: {note: `+
		string(values.JSON(text))+`}}}]}`)
	aicr(t, "install --site site.yaml --toleration team=x:NoSchedule --driver pool=a:580.65.06")
	installed()
	aicr(t, "install --wait --timeout 120s")
	before := c.driverPods(map[string]string{
		"gpu-a": mirrored + "580.65.06", "gpu-b": mirrored + "570.172.08", "gpu-c": mirrored + "595.58.03",
	})
	assert.NotNil(t, c.get(object.ConfigMap.In("gpu-operator", "extra")))

	want := c.get(gpuoperator.NVIDIADriver.In("", "default")).Copy()
	want.Set(append(values.At[[]any](want, "spec", "tolerations"), values.Map{"key": "own", "operator": "Exists"}), "spec", "tolerations")
	want.Set(int64(0), "spec", "upgradePolicy", "podDeletion", "timeoutSeconds")
	own := values.Map{
		"default": false, "version": "570.172.08", "nodeSelector": values.Map{"pool": "b"}, "annotations": values.Map{"note": text},
	}
	pool := c.get(gpuoperator.NVIDIADriver.In("", gpuoperator.PoolName(map[string]string{"pool": "b"})))
	require.Equal(t, values.Merge(want.Map("spec"), own), pool.Map("spec"))

	r := aicr(t, "install --driver pool=a:580.82.07 --yes --wait --timeout 120s")
	assert.Contains(t, r.Stderr, "restarts the driver pod on gpu-a and evicts")
	assert.Contains(t, r.Stderr, "on 580.82.07: 1 of 1 updated, 1 ready")
	after := c.driverPods(map[string]string{
		"gpu-a": mirrored + "580.82.07", "gpu-b": mirrored + "570.172.08", "gpu-c": mirrored + "595.58.03",
	})
	assert.NotEqual(t, before["gpu-a"], after["gpu-a"])
	before["gpu-a"] = after["gpu-a"]
	assert.Equal(t, before, after)

	r = aicr(t, "install --driver pool=a- --yes --wait --timeout 120s")
	assert.Contains(t, r.Stderr, "replaces the driver pod on gpu-a all at once")
	after = c.driverPods(map[string]string{
		"gpu-a": mirrored + "595.58.03", "gpu-b": mirrored + "570.172.08", "gpu-c": mirrored + "595.58.03",
	})
	before["gpu-a"] = after["gpu-a"]
	assert.Equal(t, before, after)
}

func TestTheFirstPoolTakesOverFromTheClusterPolicy(t *testing.T) {
	t.Parallel()
	c, installed := poolCluster(t)
	aicr(t, "install --toleration team=x:NoSchedule")
	installed()
	aicr(t, "install --wait --timeout 120s")

	r := aicr(t, "install --driver pool=a:580.65.06 --yes --wait --timeout 120s")
	assert.Contains(t, r.Stderr, "restarts the driver pod on gpu-a, gpu-b, gpu-c and evicts")
	c.driverPods(map[string]string{
		"gpu-a": mirrored + "580.65.06", "gpu-b": mirrored + "595.58.03", "gpu-c": mirrored + "595.58.03",
	})
	exits(t, 2, words("install --driver pool=a- --yes"), "this turns NVIDIADrivers off")
}
