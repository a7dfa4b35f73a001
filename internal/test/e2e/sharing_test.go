package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// sharedGPUs plays what the device plugin and the MIG manager do with a node's 8 GPUs, from the pods that the real operator has made.
// Each takes a while, so that a wait which ends early shows.
type sharedGPUs struct {
	*cluster
	// migFails has the MIG manager fail.
	migFails atomic.Bool
	// applied is each node's profile as the MIG manager last saw it, and due when it is through with that.
	applied map[string]string
	due     map[string]time.Time
}

const sharingDelay = 3 * time.Second

func (s *sharedGPUs) step(ctx context.Context) {
	var nodes corev1.NodeList
	_ = s.ctrl.List(ctx, &nodes, client.HasLabels{"pool"}) // the next step tries again
	for _, n := range nodes.Items {
		profile := n.Labels[gpuoperator.MIGConfigLabel]
		if _, runs := s.readyPod(ctx, n.Name, "nvidia-mig-manager"); runs && profile != s.applied[n.Name] {
			if !s.isDue(n.Name + "/mig") {
				continue
			}
			state := "success"
			if s.migFails.Load() {
				state = gpuoperator.MIGFailed
			}
			s.applied[n.Name] = profile
			_ = s.ctrl.Patch(ctx, &n, mergePatch(`{"metadata": {"labels": {%q: %q}}}`, gpuoperator.MIGStateLabel, state))
		}
		devices, runs := s.devicesOn(ctx, n)
		if offered := n.Status.Allocatable[gpuoperator.GPUResource]; runs && offered.Value() != devices && (profile != "" || s.isDue(n.Name)) {
			const status = `{"status": {"capacity": {%[1]q: "%[2]d"}, "allocatable": {%[1]q: "%[2]d"}}}`
			_ = s.ctrl.Status().Patch(ctx, &n, mergePatch(status, gpuoperator.GPUResource, devices))
		}
	}
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (s *sharedGPUs) isDue(task string) bool {
	if s.due[task].IsZero() {
		s.due[task] = time.Now().Add(sharingDelay)
	}
	isDue := time.Now().After(s.due[task])
	if isDue {
		delete(s.due, task)
	}
	return isDue
}

func (s *sharedGPUs) readyPod(ctx context.Context, node, app string) (pod corev1.Pod, found bool) {
	var pods corev1.PodList
	_ = s.ctrl.List(ctx, &pods, client.MatchingLabels{"app": app}, client.MatchingFields{"spec.nodeName": node})
	if i := slices.IndexFunc(pods.Items, podIsReady); i >= 0 {
		return pods.Items[i], true
	}
	return pod, false
}

// devicesOn reads the node's key from the ConfigMap that its device plugin's pod mounts.
func (s *sharedGPUs) devicesOn(ctx context.Context, n corev1.Node) (devices int64, runs bool) {
	pod, runs := s.readyPod(ctx, n.Name, pluginSet)
	if s.applied[n.Name] == "all-1g.10gb" {
		return 8 * 7, runs
	}
	for _, volume := range pod.Spec.Volumes {
		var mounted corev1.ConfigMap
		if volume.ConfigMap == nil || s.ctrl.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: volume.ConfigMap.Name}, &mounted) != nil {
			continue
		}
		var config object.Object
		_ = yaml.Unmarshal([]byte(mounted.Data[n.Labels[gpuoperator.PluginConfigLabel]]), &config) // with no key, there is none
		for _, resource := range config.Items("sharing", "timeSlicing", "resources") {
			return 8 * int64(resource["replicas"].(float64)), runs
		}
	}
	return 8, runs
}

func TestTwoPoolsGetTheirSharingAndLoseIt(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_GPU_OPERATOR", "the GPU Operator's binary")
	c := startBusyCluster(t, "", "", "a100", "l4", "other")
	c.kubectl("label", "node", "l4", "nvidia.com/gpu.product=NVIDIA-L4", "nvidia.com/mig.capable=false", "nvidia.com/gpu.count=8")
	c.kubectl("label", "node", "a100", "nvidia.com/gpu.product=NVIDIA-A100-SXM4-80GB", "nvidia.com/mig.capable=true")
	gpus := &sharedGPUs{cluster: c.cluster, applied: map[string]string{}, due: map[string]time.Time{}}
	c.every(gpus.step)
	c.awaitLabel("a100", gpuoperator.MIGStateLabel, "success")
	build(t, "next", "{name: skyhook-operator, enabled: false}", "--dynamic", "all", "--set", "gpu-operator:driver.version=580.65.06")

	drivers := map[string]types.UID{}
	for _, node := range c.nodes {
		drivers[node] = c.awaitPod(driverPods, node, podIsReady).UID
	}
	offers := func(want ...string) {
		t.Helper()
		for i, node := range c.nodes {
			assert.Equal(t, want[i], c.get(object.Node.In("", node)).Text("status", "allocatable", gpuoperator.GPUResource), node)
			assert.Equal(t, drivers[node], c.awaitPod(driverPods, node, podIsReady).UID, "the driver pod of %s", node)
		}
		aicr(t, "status")
	}
	const share = "install next --wait --timeout 2m --share pool=l4:time-slicing=4 --share pool=a100:mig=all-1g.10gb"

	exits(t, 2, words("install next --share pool=l4:mig=all-1g.10gb"), "have no MIG")
	trainer := c.awaitPod("train", "a100", podIsReady).Name
	exits(t, 2, words(share), "changes the MIG profile of a100 from all-disabled to all-1g.10gb", "default/"+trainer, "--yes")
	assert.Nil(t, c.nodeLabels("l4")[gpuoperator.PluginConfigLabel], "nothing is written without consent")

	c.kubectl("delete", "replicaset", "train-a100", "--cascade=foreground")
	aicr(t, share+" --yes")
	offers("56", "32", "8")
	c.writesNothing("install")

	aicr(t, "install --wait --timeout 2m --share pool=l4:time-slicing=2")
	offers("56", "16", "8")

	gpus.migFails.Store(true)
	r := clitest.Exec(t, words("install --wait --timeout 2m --yes --share pool=a100:mig=all-2g.20gb")...)
	assert.Equal(t, 1, r.Status, r)
	exits(t, 1, words("status"), "the MIG manager could not apply the node's profile", "a100")
	gpus.migFails.Store(false)

	aicr(t, "install --wait --timeout 2m --yes --share pool=l4- --share pool=a100-")
	offers("8", "8", "8")
	assert.Nil(t, c.nodeLabels("l4")[gpuoperator.PluginConfigLabel])
	assert.Equal(t, gpuoperator.NoMIG, c.nodeLabels("a100")[gpuoperator.MIGConfigLabel])
	config, _ := values.Get(c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy")).Map("spec"), gpuoperator.PluginConfigPath)
	require.Empty(t, config)
}
