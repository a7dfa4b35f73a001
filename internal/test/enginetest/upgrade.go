package enginetest

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// UpgradeNodes makes nodes with 8 GPUs and a ready, outdated driver pod. Besides the traits of NodeObject, of which the driver tolerates
// no taint, a description takes: current, crashes, cordoned, down, skipped, paused,
// state=STATE, step=STEP with tried and product=GPU, pool=NAME and pod=NAME.
func UpgradeNodes(t testing.TB, policy gpuoperator.UpgradePolicy, descriptions ...string) (nodes []upgrade.Node) {
	t.Helper()
	for _, description := range descriptions {
		has := func(word string) bool { return slices.Contains(strings.Fields(description), word) }
		n := upgrade.Node{Node: Nodes(t, description+" "+GPU)[0], Need: upgrade.Eviction, Policy: policy, PodReady: true}
		n.Pod = "driver-" + n.Labels["pod"] + n.Name
		n.Untolerated = slices.Clone(n.Taints)
		n.Allocatable = map[string]int64{"nvidia.com/gpu": 8}
		n.Down = has("down")
		n.PodFails = has("crashes")
		n.Policy.Pool = n.Labels["pool"]
		n.Labels[gpuoperator.OwnerLabel] = n.Labels["pool"]
		n.Labels[gpuoperator.UpgradeStateLabel] = n.Labels["state"]
		if step := n.Labels["step"]; step != "" {
			n.Mark = gpuoperator.Mark{Step: gpuoperator.Step(step), Paused: has("paused"), GPUs: 8, Pod: n.Pod, Tried: has("tried")}
			n.Mark.Product = n.Labels["product"]
		}
		if has("skipped") || n.Mark.Holds() {
			n.Labels[gpuoperator.SkipLabel] = "true"
		}
		if has("current") {
			n.Need = upgrade.Nothing
		}
		if has("cordoned") {
			n.Taints = append(n.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
		}
		nodes = append(nodes, n)
	}
	return nodes
}
