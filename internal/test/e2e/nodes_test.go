package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/scheduling"
)

// operands are the DaemonSets that run on an ordinary GPU node.
var operands = []string{
	"nvidia-driver-daemonset", "nvidia-container-toolkit-daemonset", "nvidia-device-plugin-daemonset", "gpu-feature-discovery",
	"nvidia-dcgm-exporter", "nvidia-operator-validator",
}

// nodeObject takes each of traits as "gpu", a taint, or a label.
func nodeObject(t testing.TB, name string, traits ...string) object.Object {
	t.Helper()
	room := values.Map{"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "2000"}
	status := values.Map{"allocatable": room, "capacity": room, "nodeInfo": values.Map{"containerRuntimeVersion": "containerd://2.0.0"}}
	o := object.Object{"apiVersion": "v1", "kind": "Node", "status": status}
	o.Set(name, "metadata", "name")
	o.Set("linux", "metadata", "labels", "kubernetes.io/os")
	for _, trait := range traits {
		key, value, _ := strings.Cut(trait, "=")
		switch {
		case trait == "gpu":
			o.Set("true", "metadata", "annotations", simulator.HasGPU)
		case strings.Contains(trait, ":"):
			taint, err := scheduling.ParseTaint(trait)
			require.NoError(t, err)
			o.Set(append(values.At[[]any](o, "spec", "taints"), values.From(taint.Core())), "spec", "taints")
		default:
			o.Set(value, "metadata", "labels", key)
		}
	}
	return o
}

func (c *cluster) addNode(name string, traits ...string) {
	c.t.Helper()
	_, err := c.api.Put(c.t.Context(), nodeObject(c.t, name, traits...))
	require.NoError(c.t, err)
}

func (c *cluster) nodeLabels(name string) values.Map {
	c.t.Helper()
	return c.get(object.Node.In("", name)).Map("metadata", "labels")
}

func (c *cluster) awaitLabel(node, key string, want any) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if have := c.nodeLabels(node)[key]; have != want {
			return fmt.Errorf("%s has %s=%v", node, key, have)
		}
		return nil
	})
}

// The traits of a GPU node that NFD has labelled, and of one that the operator has too.
var (
	discovered = []string{"gpu", gpuoperator.DiscoveredLabel + "=true"}
	labelled   = []string{
		"gpu", gpuoperator.DiscoveredLabel + "=true", gpuoperator.PresentLabel + "=true",
		gpuoperator.DeployPrefix + "driver=true", gpuoperator.DeployPrefix + "device-plugin=true", gpuoperator.ClientLabel + "=true",
	}
)

// placed returns the nodes that have a pod of each DaemonSet or ReplicaSet.
func (c *cluster) placed(ctx context.Context) map[string][]string {
	pods, _ := c.api.List(ctx, object.Pod, kube.Filter{}) // callers poll
	out := map[string][]string{}
	for _, pod := range pods {
		if owners := pod.Items("metadata", "ownerReferences"); len(owners) > 0 && pod.Text("spec", "nodeName") != "" {
			name := owners[0].Text("name")
			out[name] = slices.Compact(slices.Sorted(slices.Values(append(out[name], pod.Text("spec", "nodeName")))))
		}
	}
	return out
}

// runsOn waits until each DaemonSet has pods on exactly these nodes, and wants none anywhere else.
func (c *cluster) runsOn(daemonSets []string, nodes ...string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		placed := c.placed(c.t.Context())
		all := c.list(object.DaemonSet, "")
		for _, name := range daemonSets {
			i := slices.IndexFunc(all, func(o object.Object) bool { return o.Name() == name })
			settled := i >= 0 && flux.Observed(all[i]) && all[i].Int("status", "desiredNumberScheduled") == int64(len(nodes))
			if !settled || !slices.Equal(placed[name], nodes) {
				return fmt.Errorf("%s runs on %v, and should on %v", name, placed[name], nodes)
			}
		}
		return nil
	})
}

// runGPUPod puts the running pod default/training, which holds a GPU, on a node.
func (c *cluster) runGPUPod(node string) {
	c.t.Helper()
	c.apply(`{apiVersion: v1, kind: Pod, metadata: {name: training, namespace: default}, spec: {nodeName: ` + node + `,
containers: [{name: main, image: registry.example.com/job, resources: {limits: {nvidia.com/gpu: 1}}}]}}`)
	require.NoError(c.t, c.setStatus(c.t.Context(), c.get(object.Pod.In("default", "training")), values.Map{"phase": "Running"}))
}
