package diagnosis_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
)

const (
	inState  = " " + gpuoperator.UpgradeStateLabel + "="
	oldImage = "nvcr.io/nvidia/driver:570.1-ubuntu24.04"
)

func TestWhyAnUpgradeHasFailed(t *testing.T) {
	for _, c := range []struct {
		name, policy string
		pod          upgrade.Workload
		want         string
	}{
		{name: "an emptyDir", pod: upgrade.Workload{HoldsGPU: true, Controller: "Job", HasEmptyDir: true}, want: "eviction-empty-dir"},
		{name: "an emptyDir that may go", policy: "podDeletion: {deleteEmptyDir: true}",
			pod: upgrade.Workload{HoldsGPU: true, Controller: "Job", HasEmptyDir: true}, want: "upgrade-failed"},
		{name: "an emptyDir of a pod without a GPU", pod: upgrade.Workload{Controller: "Job", HasEmptyDir: true}, want: "upgrade-failed"},
		{name: "one that the drain may delete", policy: "drain: {enable: true, deleteEmptyDir: true}",
			pod: upgrade.Workload{HoldsGPU: true, Controller: "Job", HasEmptyDir: true}, want: "upgrade-failed"},
		{name: "no controller", pod: upgrade.Workload{HoldsGPU: true}, want: "eviction-no-controller"},
		{name: "none, with force", policy: "podDeletion: {force: true}", pod: upgrade.Workload{HoldsGPU: true}, want: "upgrade-failed"},
		{name: "a DaemonSet", policy: "podDeletion: {force: true}", pod: upgrade.Workload{HoldsGPU: true, Controller: "DaemonSet"},
			want: "eviction-daemonset"},
		{name: "a budget", pod: upgrade.Workload{HoldsGPU: true, Controller: "Job", Labels: map[string]string{"app": "guarded"}},
			want: "eviction-budget"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t, "a"+inState+"upgrade-required", "b"+inState+"upgrade-failed")
			s.pod(driver, "b").Driver.Image = oldImage
			s.Policy.Set(values.Map(enginetest.Object(t, "{"+c.policy+"}")), "spec", "driver", "upgradePolicy")
			c.pod.Namespace = "ml"
			c.pod.Name = "trainer"
			c.pod.Node = "b"
			s.Workloads = upgrade.NewWorkloads([]upgrade.Workload{c.pod}, []policyv1.PodDisruptionBudget{{
				ObjectMeta: metav1.ObjectMeta{Namespace: "ml"},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "guarded"}}},
			}})
			d := s.diagnose()
			require.Equal(t, []string{"error " + c.want + " b!"}, summary(d))
			assert.Equal(t, c.want != "upgrade-failed", len(d.Findings[0].Workloads) == 1)
			assert.EqualValues(t, []string{"aicr", "rollout", "resume"}, d.Findings[0].Fix.Command)
		})
	}
}

func TestAFailedDriverIsItsOwnCauseUntilAnotherIsWanted(t *testing.T) {
	s := newScene(t, "b"+inState+"upgrade-failed")
	s.crashes("b", driver, "nvidia-driver-ctr", 11, noHeaders)
	assert.Equal(t, []string{"error no-kernel-headers b!"}, summary(s.diagnose()))
	s.pod(driver, "b").Driver.Image = oldImage
	d := s.diagnose()
	assert.Equal(t, []string{"error stale-driver-pod b!"}, summary(d))
	assert.EqualValues(t, []string{"aicr", "rollout", "resume"}, d.Findings[0].Fix.Command)
}

func TestAFailedNodeWhoseDriverHasRecoveredIsLeftToTheOperator(t *testing.T) {
	s := newScene(t, "b"+inState+"upgrade-failed")
	s.pod(driver, "b").Since = now
	assert.Equal(t, []string{"warning starting b"}, summary(s.diagnose()))
}

func TestAnUpgradeUnderWay(t *testing.T) {
	const skipped = inState + "upgrade-required " + gpuoperator.SkipLabel + "=true"
	s := newScene(t, "a"+inState+"upgrade-done", "b"+skipped, "c"+inState+"pod-restart-required", "d"+inState+"upgrade-required")
	s.runs("c", driver, "nvidia-driver-ctr", time.Minute)
	s.node("c").UpgradeStateSet = now.Add(-time.Minute)
	d := s.diagnose()
	assert.Equal(t, []string{"warning upgrading", "warning upgrade-held b", "warning starting c"}, summary(d))
	assert.Equal(t, "1 upgrade-done, 1 upgrade-required, 1 held, 1 pod-restart-required", d.Upgrade.Summary())
	require.Len(t, d.Upgrade.Nodes, 2)
	assert.Equal(t, diagnosis.UpgradeStep{
		Name: "c", State: "pod-restart-required", Since: now.Add(-time.Minute), Reason: "nvidia-driver-ctr is starting",
	}, d.Upgrade.Nodes[0])
}

func TestAQueueThatDoesNotMove(t *testing.T) {
	s := newScene(t, "a"+inState+"upgrade-required")
	s.node("a").UpgradeStateSet = now
	assert.Equal(t, []string{"warning upgrading"}, summary(s.diagnose()))
	s.node("a").UpgradeStateSet = longAgo
	assert.Equal(t, []string{"error upgrade-stalled a"}, summary(s.diagnose()))
	s.Policy.Set("0%", "spec", "driver", "upgradePolicy", "maxUnavailable")
	assert.Equal(t, []string{"warning upgrading"}, summary(s.diagnose()))
	s.remove("a", driver)
	s.node("a").Labels[gpuoperator.DriverLabel] = "false"
	assert.Nil(t, s.diagnose().Upgrade, "the label has outlived the driver")
}

func TestANodeAwaitsADriverPodOnlyInAnUpgradeAndFromADaemonSet(t *testing.T) {
	t.Parallel()
	const restarts = inState + "pod-restart-required"
	s := newScene(t, "between"+restarts, "idle"+inState+"upgrade-done", "kept-off"+restarts, "runs"+restarts)
	for _, name := range []string{"between", "idle", "kept-off"} {
		s.remove(name, driver)
	}
	s.node("kept-off").Labels["nvidia.com/gpu.deploy.driver"] = "false"
	for _, d := range diagnosis.DriverNodes(s.Observed) {
		assert.Equal(t, d.Name == "between", d.AwaitsPod, d.Name)
	}
}
