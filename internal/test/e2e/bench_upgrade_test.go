package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// Four nodes go one at a time, as the chart's policy has it. A driver is ready at once here, so all that the guard saves is waiting.
func BenchmarkGuardedUpgrade(b *testing.B) {
	testenv.External(b, "AICR_GPU_OPERATOR", "the operator's binary")
	g := startGuardedCluster(b, false, "", "a1", "a2", "a3", "a4")

	start := time.Now()
	aicr(b, "install --yes --wait "+g.bundleWith("580.82.07"))
	guarded := time.Since(start)
	g.isFinished("580.82.07")

	const bad = "580.95.05"
	g.kubelet.Fail(simulator.Failure{Driver: bad, Container: "nvidia-driver-ctr", Log: "Could not resolve Linux kernel version\n"})
	wait := inBackground(b, "install --yes --wait "+g.bundleWith(bad))
	g.awaitPod(driverPods, g.awaitCanary(bad), func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 0 })
	})
	start = time.Now()
	require.Equal(b, 1, wait().Status)
	reported := time.Since(start)
	aicr(b, "rollout undo --yes")
	g.isFinished("580.82.07")

	start = time.Now()
	g.deliver("580.105.08", "")
	for len(g.nodesWith("580.105.08")) < len(g.nodes) || len(g.leftovers()) > 0 {
		require.Less(b, time.Since(start), 25*time.Minute, "the operator has not finished: %v", g.leftovers())
		time.Sleep(time.Second)
	}
	alone := time.Since(start)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(guarded.Seconds(), "guarded-s")
	b.ReportMetric(alone.Seconds(), "operator-alone-s")
	b.ReportMetric(alone.Seconds()/guarded.Seconds(), "times-faster")
	b.ReportMetric(reported.Seconds(), "failure-to-exit-s")
	assert.GreaterOrEqual(b, alone, 3*guarded)
	assert.Less(b, reported, 30*time.Second)
}
