package e2e

import (
	"debug/buildinfo"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// These run NVIDIA's upgrade state machine: in the simulated operator or, with AICR_GPU_OPERATOR, in the real one.

const (
	newDriver    = "driver.version=580.82.07"
	manualUpdate = "driver.upgradePolicy.autoUpgrade=false"
)

func TestAnUpgradeDoesWhatAicrForecast(t *testing.T) {
	t.Parallel()
	both := []string{"a", "b"}
	for _, test := range []struct {
		name string
		// The first install's values and site flags, and the second's.
		set, flags         string
		nextSet, nextFlags string
		want               driverEffects
	}{
		{name: "a new driver evicts", nextSet: newDriver, want: driverEffects{Restarts: both, Evictions: both}},
		{name: "a change outside the digest only restarts", nextFlags: "--toleration team:NoSchedule", want: driverEffects{Restarts: both}},
		{
			name: "without autoUpgrade the pods stay",
			set:  manualUpdate, nextSet: manualUpdate + "," + newDriver,
			want: driverEffects{Pending: both},
		},
		{
			name: "with sandboxWorkloads the pods stay",
			set:  "sandboxWorkloads.enabled=true", nextSet: "sandboxWorkloads.enabled=true," + newDriver,
			want: driverEffects{Pending: both},
		},
		{
			name:  "a pool's new driver reaches only its nodes",
			flags: "--driver pool=a:570.172.08", nextFlags: "--driver pool=a:570.195.03",
			want: driverEffects{Restarts: []string{"a"}, Evictions: []string{"a"}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := startBusyCluster(t, test.set, test.flags, both...)
			c.bundle(test.nextSet)
			forecast := c.forecast(test.nextFlags)

			happened := c.observe(func() { aicr(t, "install next --yes --wait --timeout 2m "+test.nextFlags) })

			assert.Equal(t, test.want, happened)
			assert.ElementsMatch(t, happened.Restarts, forecast.Restarts, "restarts")
			assert.ElementsMatch(t, happened.Evictions, forecast.Evictions, "evictions")
			assert.ElementsMatch(t, happened.Pending, forecast.Pending, "pending")
			assert.ElementsMatch(t, happened.Lost, forecast.Lost, "lost")
		})
	}
}

func TestEachNVIDIADriverHasItsOwnPolicy(t *testing.T) {
	t.Parallel()
	c := startBusyCluster(t, "", "--driver pool=a:570.172.08", "a", "b")
	c.bundle(newDriver)
	testenv.Write(t, "site.yaml", `{apiVersion: aicr/v1, kind: Site,
drivers: [{nodes: pool=a, version: 570.195.03, spec: {upgradePolicy: {autoUpgrade: false}}}]}`)

	happened := c.observe(func() { aicr(t, "install next --site site.yaml --yes --wait --timeout 2m") })

	assert.Equal(t, driverEffects{Restarts: []string{"b"}, Evictions: []string{"b"}, Pending: []string{"a"}}, happened)
}

func TestAnEmptyDirFailsItsNodeAndStallsTheRest(t *testing.T) {
	t.Parallel()
	c := startBusyCluster(t, "", "", "a", "b")
	c.addWorkload("scratch", "a", "[{name: shm, emptyDir: {}}]")
	c.kubectl("label", "node", "b", "nvidia.com/gpu-driver-upgrade.skip=true") // so that a goes first
	driver := c.awaitPod(driverPods, "a", podIsReady)
	scratch := c.awaitPod("scratch", "a", podIsReady)

	c.bundle(newDriver)
	aicr(t, "install next --yes")
	c.awaitLabel("a", gpuoperator.UpgradeStateLabel, "upgrade-failed")
	c.kubectl("label", "node", "b", "nvidia.com/gpu-driver-upgrade.skip-")
	exits(t, 1, words("install next --yes --wait --timeout 2m"), "on a, the driver upgrade fails, as a pod with an emptyDir")

	assert.True(t, c.isCordoned("a"))
	assert.Equal(t, driver.UID, c.awaitPod(driverPods, "a", podIsReady).UID)
	assert.Equal(t, scratch.UID, c.awaitPod("scratch", "a", podIsReady).UID)
	assert.Equal(t, "upgrade-required", c.nodeLabels("b")[gpuoperator.UpgradeStateLabel], "the failed node holds the only slot")
}

func TestAFailingContainerHoldsTheUpgrade(t *testing.T) {
	t.Parallel()
	const log = "first line\nthe cause\n"
	for _, test := range []struct {
		name    string
		pods    string
		failure simulator.Failure

		wantPhase            corev1.PodPhase
		wantReason, wantNode string
	}{
		{
			name: "the driver manager crashes", pods: driverPods,
			failure:   simulator.Failure{Container: "k8s-driver-manager", Restarts: 3, Log: log},
			wantPhase: corev1.PodPending, wantReason: "CrashLoopBackOff", wantNode: "pod-restart-required",
		},
		{
			name: "the driver crashes more than ten times", pods: driverPods,
			failure:   simulator.Failure{Container: "nvidia-driver-ctr", Restarts: 11, Log: log},
			wantPhase: corev1.PodRunning, wantReason: "CrashLoopBackOff", wantNode: "upgrade-failed",
		},
		{
			name: "the driver has no image", pods: driverPods,
			failure:   simulator.Failure{Container: "nvidia-driver-ctr", Mode: simulator.ImagePull},
			wantPhase: corev1.PodPending, wantReason: "ImagePullBackOff", wantNode: "pod-restart-required",
		},
		{
			name: "the driver fails validation", pods: validatorPods,
			failure:   simulator.Failure{Container: "cuda-validation", Restarts: 1, Log: log},
			wantPhase: corev1.PodPending, wantReason: "CrashLoopBackOff", wantNode: "validation-required",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := startBusyCluster(t, "", "", "a")
			test.failure.Driver = "580.82.07"
			cure := c.kubelet.Fail(test.failure)
			c.bundle(newDriver)
			aicr(t, "install next --yes")

			var status corev1.ContainerStatus
			pod := c.awaitPod(test.pods, "a", func(pod corev1.Pod) bool {
				for _, status = range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
					if status.Name == test.failure.Container {
						return status.State.Waiting != nil && status.State.Waiting.Reason == test.wantReason
					}
				}
				return false
			})
			c.awaitLabel("a", gpuoperator.UpgradeStateLabel, test.wantNode)
			assert.Equal(t, test.wantPhase, pod.Status.Phase)
			assert.Equal(t, test.failure.Restarts, status.RestartCount)
			assert.True(t, c.isCordoned("a"))
			c.awaitPod(validatorPods, "a", func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending })

			logs := []string{"logs", "--namespace", pod.Namespace, pod.Name, "--container", test.failure.Container}
			if test.failure.Mode == simulator.ImagePull {
				_, err := testenv.Try(t, "kubectl", logs...)
				require.ErrorContains(t, err, "waiting to start")
			} else {
				assert.Equal(t, log, c.kubectl(logs...))
				assert.Equal(t, "the cause\n", c.kubectl(append(logs, "--previous", "--tail=1")...))
			}

			cure()
			c.awaitIdle()
			assert.False(t, c.isCordoned("a"))
			assert.NotContains(t, c.kubectl(logs...), "the cause")
		})
	}
}

func TestAicrDoesNotLinkTheStateMachine(t *testing.T) {
	t.Parallel()
	workspace(t)
	program, err := buildinfo.ReadFile(testenv.Tool(t, "aicr"))
	require.NoError(t, err)
	assert.Contains(t, program.String(), "k8s.io/client-go")
	assert.NotContains(t, program.String(), "k8s-operator-libs")
}
