package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// causeCase breaks the node "bad", and leaves the node "good" alone.
type causeCase struct {
	cause finding.Kind
	// how is underClusterPolicy, unless it is given.
	how setup
	// line is what the finding has to quote, and happen gets it to put in its place.
	line   string
	happen func(s *scene, line string)
	// later is set for a cause that needs an age which only the API server can give.
	later bool
	// fixed, unless nil, checks what pasting the fix has done and printed.
	fixed func(t *testing.T, st stage, out string)
}

const sceneNamespace = "nvidia"

// crashes has a container print the line between others.
func crashes(container, before, after string) func(*scene, string) {
	return func(s *scene, line string) { s.crash("bad", container, before+"\n"+line+"\n"+after+"\n") }
}

// hangs has a container print the line again and again.
func hangs(container string) func(*scene, string) {
	return func(s *scene, line string) {
		s.logs[s.holdAt("bad", container).Name+"/"+container] = strings.Repeat(line+"\n", 20)
	}
}

func cannotPull(s *scene, line string) {
	pod := s.holdAt("bad", gpuoperator.DriverContainer)
	pod.Status.Phase = corev1.PodPending
	reason, message, _ := strings.Cut(line, ": ")
	statusIn(pod, gpuoperator.DriverContainer).State = corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message},
	}
}

func outOfMemory(status *corev1.ContainerStatus) {
	status.LastTerminationState.Terminated.Reason = "OOMKilled"
	status.LastTerminationState.Terminated.ExitCode = 137
}

// failsCUDA has the validator wait for a pod of its own, which is the one with the telling log.
func failsCUDA(s *scene, line string) {
	s.crash("bad", "cuda-validation", `level=info msg="pod nvidia-cuda-validator-bad is currently in Pending phase"`+"\n")
	const app = "nvidia-cuda-validator"
	pod := s.addPod(s.namespace, app+"-bad", "bad", "", podOf(app, "cuda-validation "+app))
	setStatusAt(pod, "cuda-validation", ago(time.Minute))
	s.crashIn(pod, "cuda-validation", line+"\n[Vector addition of 50000 elements]\n").RestartCount = 1
}

// upgradeTo has a new driver reach the node "good", and leaves "bad" with the old one, in a state of the upgrade.
func (s *scene) upgradeTo(state string) {
	s.podsOn("bad")[0].Spec.Containers[0].Image = "nvcr.io/nvidia/driver:570.172.08-ubuntu24.04"
	s.node("good").Labels[gpuoperator.UpgradeStateLabel] = gpuoperator.UpgradeDone
	s.node("bad").Labels[gpuoperator.UpgradeStateLabel] = state
	s.node("bad").Spec.Unschedulable = state == gpuoperator.UpgradeFailed
}

// failsEviction has a GPU pod, as edit leaves it, beside one that could be evicted.
func failsEviction(owner string, edit func(*scene, *corev1.Pod)) func(*scene, string) {
	return func(s *scene, _ string) {
		s.upgradeTo(gpuoperator.UpgradeFailed)
		job := podOf("other", "main")
		job.Spec.Containers[0].Resources.Limits = corev1.ResourceList{gpuResource: resource.MustParse("1")}
		s.addPod("default", "other", "bad", "ReplicaSet/other", job)
		job.Labels["app"] = "train"
		if pod := s.addPod("default", "train", "bad", owner, job); edit != nil {
			edit(s, pod)
		}
	}
}

func hasLabel(key, value string) func(*testing.T, stage, string) {
	return func(t *testing.T, st stage, _ string) { assert.Equal(t, value, st.nodeLabels("bad")[key]) }
}

const (
	compileError = "/usr/src/nvidia-580.82.07/kernel/nvidia/nv-mmap.c:321:5: error: assignment of read-only member 'vm_flags'"
	// driverGivesUp is how the driver's container ends, whatever has gone wrong.
	driverGivesUp = "Stopping NVIDIA persistence daemon...\nUnloading NVIDIA driver kernel modules...\nUnmounting NVIDIA driver rootfs..."
	driverBegins  = "Starting installation of NVIDIA driver version 580.82.07 for Linux kernel version 6.8.0-1021-aws"
	driverPull    = `ErrImagePull: failed to pull image "nvcr.io/nvidia/driver:580.82.07-ubuntu24.04": `
)

var driverCrashes = crashes(gpuoperator.DriverContainer, driverBegins, driverGivesUp)

var causeCases = []causeCase{
	{cause: "node-down", happen: func(s *scene, _ string) {
		n := s.node("bad")
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: s.began}}
		n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
		for _, pod := range s.podsOn("bad") {
			pod.Status.Conditions[0] = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: s.began}
		}
	}},
	{cause: "not-discovered", later: true, happen: func(s *scene, _ string) { s.unlabel("bad", "nvidia.com/", node.NFDPrefix) }},
	{cause: "not-labelled", later: true, happen: func(s *scene, _ string) { s.unlabel("bad", "nvidia.com/", node.NFDPrefix+"pci-") }},
	{cause: "no-deploy-labels", later: true, happen: func(s *scene, _ string) { s.unlabel("bad", "nvidia.com/") }},
	{cause: "left-paused", fixed: hasLabel(gpuoperator.DeployPrefix+"device-plugin", "true"), happen: func(s *scene, _ string) {
		s.oldLabels = true
		s.holdAt("bad", "nvidia-device-plugin")
		s.removePods("bad", pluginSet, "nvidia-dcgm-exporter")
		s.node("bad").Labels[gpuoperator.DeployPrefix+"device-plugin"] = "paused-for-driver-upgrade"
		s.node("bad").Labels[gpuoperator.DeployPrefix+"dcgm-exporter"] = "paused-for-driver-upgrade"
	}},
	{cause: "no-driver", how: underNVIDIADrivers, later: true, happen: func(s *scene, _ string) {
		s.holdAt("bad", gpuoperator.DriverContainer)
		s.removePods("bad", poolSet)
		s.node("bad").Labels["pool"] = "b"
	}},
	{cause: "two-drivers", how: underNVIDIADrivers, happen: func(s *scene, _ string) {
		s.holdAt("bad", gpuoperator.DriverContainer)
		s.removePods("bad", poolSet)
		s.sets[0].Spec.Template.Spec.NodeSelector["nvidia.com/gpu-operator.driver.owner"] = "a"
		s.node("good").Labels["nvidia.com/gpu-operator.driver.owner"] = "a"
		s.node("bad").Labels["team"] = "b"
		s.pools = append(s.pools, s.resource(gpuoperator.NVIDIADriver, "b", values.Map{"nodeSelector": values.Map{"team": "b"}}))
	}},
	{cause: "blocked", happen: func(s *scene, _ string) {
		s.unlabel("bad")
		s.node("bad").Spec.Taints = []corev1.Taint{{Key: "reserved-by", Value: "team-a", Effect: corev1.TaintEffectNoSchedule}}
	}},
	{cause: "no-pod", later: true, happen: func(s *scene, _ string) {
		s.holdAt("bad", "nvidia-container-toolkit-ctr")
		s.removePods("bad", toolkitSet)
	}},
	{cause: "pod-not-deleted", later: true, happen: func(s *scene, _ string) {
		s.holdAt("bad", gpuoperator.DriverContainer).DeletionTimestamp = &s.began
	}},
	{cause: "no-such-image", happen: cannotPull, line: driverPull + "nvcr.io/nvidia/driver:580.82.07-ubuntu24.04: not found"},
	{cause: "image-not-pulled", happen: cannotPull, line: driverPull + "dial tcp 192.0.2.1:443: i/o timeout"},
	{cause: "operator-out-of-memory", line: "OOMKilled", happen: func(s *scene, _ string) {
		outOfMemory(s.crash("system", "gpu-operator", "starting the manager\n"))
		s.unlabel("bad", "nvidia.com/")
	}},
	{cause: "out-of-memory", line: "OOMKilled", happen: func(s *scene, _ string) {
		outOfMemory(s.crash("bad", "nvidia-device-plugin", "Starting FS watcher\n"))
	}},
	{
		cause: "module-in-use", happen: crashes("k8s-driver-manager", "Unloading NVIDIA driver kernel modules", "nvidia_uvm 4956160 2"),
		line: `level=error msg="Could not unload NVIDIA driver kernel modules, driver is in use"`,
	},
	{
		cause: "claims-held", how: underGPUCluster, happen: crashes("k8s-driver-manager", "Checking for GPU claims", ""),
		line: `level=fatal msg="1 pod(s) still hold GPU resource claims: default/train"`,
	},
	{
		cause: "nouveau", happen: crashes("k8s-driver-manager", "Unloading nouveau driver", ""),
		line: `level=fatal msg="failed to unload nouveau driver: device or resource busy"`,
	},
	{cause: "waiting-for-mofed", happen: hangs("k8s-driver-manager"), line: `level=info msg="Waiting for MOFED to be installed..."`},
	{cause: "secure-boot", happen: driverCrashes, line: "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"},
	{cause: "driver-does-not-compile", happen: driverCrashes, line: compileError},
	{cause: "driver-does-not-compile", how: underNVIDIADrivers, happen: driverCrashes, line: compileError},
	{cause: "driver-does-not-compile", how: underGPUCluster, happen: driverCrashes, line: compileError},
	{
		cause: "packages-unreachable", happen: driverCrashes,
		line: "E: Failed to fetch http://mirror.example.com/ubuntu/dists/noble/InRelease Temporary failure resolving 'mirror.example.com'",
	},
	{cause: "no-kernel-headers", happen: driverCrashes, line: "Could not resolve Linux kernel version"},
	{
		cause: "no-host-driver", how: withHostDriver, happen: hangs("driver-validation"),
		line: `level=warning msg="failed to validate the driver, retrying after 5 seconds"`,
	},
	{
		cause: "containerd-elsewhere", happen: crashes("nvidia-container-toolkit-ctr", "Sending SIGHUP signal to containerd", "Shutting Down"),
		line: `level=error msg="unable to restart containerd: unable to dial: dial unix /runtime/sock-dir/containerd.sock: no such file"`,
	},
	{cause: "no-runtime", line: `no runtime for "nvidia" is configured`, happen: func(s *scene, _ string) {
		s.holdAt("bad", "nvidia-container-toolkit-ctr")
		setStatusAt(s.podsOn("bad")[1], "", s.began) // the toolkit has written a file that containerd does not read
	}},
	{cause: "fabric-manager", happen: failsCUDA, line: "Failed to allocate device vector A (error code system not yet initialized)!"},
	{cause: "no-mig-profile", line: `level=fatal msg="selected mig-config not present: all-9g"`, happen: func(s *scene, line string) {
		s.node("bad").Labels[gpuoperator.MIGStateLabel] = "failed"
		s.logs["nvidia-mig-manager-bad/nvidia-mig-manager"] = "Updating to MIG config: all-9g\n" + line + "\nChanging the state to 'failed'\n"
	}},
	{cause: "mig-gpu-in-use", line: "error destroying Compute instance: In use by another client", happen: func(s *scene, line string) {
		s.node("bad").Labels[gpuoperator.MIGStateLabel] = "failed"
		s.logs["nvidia-mig-manager-bad/nvidia-mig-manager"] = "Updating to MIG config: all-1g.10gb\n" + line + "\n"
	}},
	{cause: "no-plugin-config", line: "main.go:209] specified config four does not exist", happen: func(s *scene, line string) {
		pod := s.holdAt("bad", "nvidia-device-plugin")
		pod.Spec.InitContainers[0].Name = "config-manager-init"
		setStatusAt(pod, "config-manager-init", s.began)
		s.crashIn(pod, "config-manager-init", line+"\n")
	}},
	{cause: "no-config-map", line: `configmap "mine" not found`, happen: func(s *scene, line string) {
		s.withoutRuntime(s.holdAt("bad", "nvidia-device-plugin"))
		event := s.others[len(s.others)-1].(*corev1.Event)
		event.Reason = "FailedMount"
		event.Message = `MountVolume.SetUp failed for volume "mine" : ` + line
	}},
	{cause: "not-shared", later: true, happen: func(s *scene, _ string) {
		s.node("bad").Labels["nvidia.com/gpu.count"] = "8"
		s.setGPUs("bad", 32, 32)
	}},
	{cause: "mig-failed", line: "error setting MIGConfig: all orderings failed", happen: func(s *scene, line string) {
		s.node("bad").Labels[gpuoperator.MIGStateLabel] = "failed"
		s.logs["nvidia-mig-manager-bad/nvidia-mig-manager"] = "Updating to MIG config: all-9g\nselected mig-config not present: all-9g\n" +
			"Updating to MIG config: all-1g.10gb\n" + line + "\n"
	}},
	{
		cause: "mig-strategy", happen: crashes("nvidia-device-plugin", "Retrieving plugins.", ""),
		line: "error starting plugins: invalid MIG configuration: more than one MIG device type present on node",
	},
	{
		cause: "dra-driver-root", how: withHostDriver, line: "Check failed. Has the NVIDIA GPU driver been set up? It is expected under /.",
		happen: func(s *scene, line string) { // a chart of its own brings the DRA driver, in place of the device plugin
			s.policy.Set(false, "spec", "devicePlugin", "enabled")
			s.sets = slices.DeleteFunc(s.sets, func(ds *appsv1.DaemonSet) bool { return ds.Name == pluginSet })
			s.addSet("nvidia-dra-driver-gpu-kubelet-plugin", "device-plugin", "init-container gpus").Namespace = "default"
			s.pods = s.podsOn("system")
			s.nodes = nil
			hangs("init-container")(s.withNodes("good", "bad"), line)
		},
	},
	{cause: "unhealthy-gpu", line: "XidCriticalError: Xid=79 on Device=GPU-3; marking it unhealthy", happen: func(s *scene, line string) {
		s.setGPUs("bad", 8, 7)
		s.logs[pluginSet+"-bad/nvidia-device-plugin"] = "Registered device plugin for 'nvidia.com/gpu' with Kubelet\n" + line + "\n"
	}},
	{cause: "no-allocatable-gpu", line: "No devices found. Waiting indefinitely.", happen: func(s *scene, line string) {
		s.setGPUs("bad", 0, 0)
		s.logs[pluginSet+"-bad/nvidia-device-plugin"] = line + "\n"
	}},
	{cause: "no-allocatable-gpu", line: "No devices found. Waiting indefinitely.", happen: func(s *scene, line string) {
		s.crash("bad", "plugin-validation", `level=info msg="GPU resources are not yet discovered by the node, retry: 30"`+"\n")
		s.setGPUs("bad", 0, 0)
		s.logs[pluginSet+"-bad/nvidia-device-plugin"] = line + "\n"
	}},
	{cause: "no-allocatable-gpu", how: underGPUCluster, happen: func(s *scene, _ string) { s.setGPUs("bad", 0, 0) }},
	{cause: "missing-gpu", happen: func(s *scene, _ string) { s.withNodes("good-too").setGPUs("bad", 7, 7) }},
	{
		cause: "eviction-empty-dir",
		happen: failsEviction("ReplicaSet/train", func(_ *scene, pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{{Name: "shm", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		}),
	},
	{cause: "eviction-no-controller", happen: failsEviction("", nil)},
	{cause: "eviction-daemonset", happen: failsEviction("DaemonSet/train", nil)},
	{cause: "eviction-budget", happen: failsEviction("ReplicaSet/train", func(s *scene, pod *corev1.Pod) {
		s.others = append(s.others, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "train"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		})
	})},
	{
		cause: "stale-driver-pod",
		happen: func(s *scene, _ string) {
			s.upgradeTo(gpuoperator.UpgradeFailed)
			s.crash("bad", gpuoperator.DriverContainer, compileError+"\n").RestartCount = 11
		},
	},
	{cause: "upgrade-failed", line: "Failed to delete workload pods on the node: global timeout reached", happen: func(s *scene, line string) {
		s.upgradeTo(gpuoperator.UpgradeFailed)
		s.others = append(s.others, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: "default", GenerateName: "event-"},
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: "bad"},
			Type:           corev1.EventTypeWarning, Reason: "GPUDriverUpgrade", LastTimestamp: metav1.Now(), Message: line,
		})
	}},
	{cause: "upgrade-stalled", later: true, happen: func(s *scene, _ string) { s.upgradeTo(gpuoperator.UpgradeRequired) }},
	{
		cause: "unknown", happen: driverCrashes, line: "the moon is in the wrong phase",
		fixed: func(t *testing.T, _ stage, out string) {
			assert.Contains(t, out, driverBegins+"\nthe moon is in the wrong phase\n")
		},
	},
}

func TestEachCauseIsOneFinding(t *testing.T) {
	t.Parallel()
	for _, cause := range diagnosis.Causes() {
		assert.True(t, slices.ContainsFunc(causeCases, func(c causeCase) bool { return c.cause == cause.Name }), "%s has no case", cause.Name)
	}
	st := newStage(bareCluster(t), sceneNamespace)
	for _, test := range causeCases {
		t.Run(strings.TrimSpace(fmt.Sprint(test.cause, " ", test.how)), func(t *testing.T) {
			s := newScene(cmp.Or(test.how, underClusterPolicy), sceneNamespace).withNodes("good", "bad")
			test.happen(s, test.line)
			st := st.on(t)
			st.show(s)

			found := test.theFinding(t, st)

			assert.Equal(t, test.cause, found.Kind, found.Message)
			assert.Equal(t, finding.Error, found.Severity)
			if test.cause != "operator-out-of-memory" {
				assert.Equal(t, []string{"bad"}, found.Nodes)
			}
			assert.Contains(t, strings.Join(found.Evidence.Lines, "\n"), test.line)
			if strings.HasPrefix(string(test.cause), "eviction-") {
				assert.Equal(t, []string{"default/train"}, found.Workloads)
				assert.Equal(t, "aicr rollout resume", found.Fix.Command) // it needs an operator, which the guard's tests have
			}
			if test.fixed != nil {
				require.NotEmpty(t, found.Fix.Command)
				test.fixed(t, st, testenv.Run(t, "sh", "-c", found.Fix.Command))
			}
		})
	}
}

// theFinding returns the only one that there is.
func (c causeCase) theFinding(t *testing.T, st stage) wording.Printed {
	if !c.later {
		r := clitest.Run(t, 1, "status --format json")
		found := clitest.Findings(t, r)
		require.Equal(t, 1, len(found), "%+v", found)
		return found[0]
	}
	aicr(t, "status") // it is too early to tell
	seen, err := observe.GPUStack(t.Context(), st.api, "")
	require.NoError(t, err)
	seen.Now = seen.Now.Add(time.Hour)
	verdict, err := observe.Diagnose(t.Context(), st.api, &seen)
	require.NoError(t, err)
	require.Len(t, verdict.Findings, 1)
	f := verdict.Findings[0]
	return wording.Printed{Kind: f.Kind, Severity: f.Severity, Message: f.Message.String(), Nodes: f.Nodes, Evidence: f.Evidence}
}

func gpuNodesIn(t testing.TB, r clitest.Result) map[diagnosis.State]int {
	return clitest.JSON[struct{ GPUNodes map[diagnosis.State]int }](t, r).GPUNodes
}

func TestAHealthyOrStartingClusterHasNoError(t *testing.T) {
	t.Parallel()
	st := newStage(bareCluster(t), sceneNamespace)
	for _, how := range []setup{underClusterPolicy, underNVIDIADrivers, underGPUCluster, withHostDriver} {
		t.Run(string(how)+" healthy", func(t *testing.T) {
			st.on(t).show(newScene(how, sceneNamespace).withNodes("a", "b"))
			r := aicr(t, "status --strict --format json")
			assert.Empty(t, clitest.Findings(t, r))
			assert.Equal(t, map[diagnosis.State]int{diagnosis.Working: 2}, gpuNodesIn(t, r))
		})
		// A new node goes through each of these, beside one that works.
		starting := func(name string, happen func(*scene)) {
			t.Run(string(how)+" "+name, func(t *testing.T) {
				s := newScene(how, sceneNamespace).withNodes("old", "new")
				s.began = ago(20 * time.Second)
				for _, pod := range s.podsOn("new") {
					setStatusAt(pod, "", s.began)
				}
				happen(s)
				st.on(t).show(s)
				r := aicr(t, "status --format json")
				assert.Equal(t, map[diagnosis.State]int{diagnosis.Working: 1, diagnosis.Starting: 1}, gpuNodesIn(t, r))
			})
		}
		starting("before NFD", func(s *scene) { s.unlabel("new", "nvidia.com/", node.NFDPrefix) })
		starting("before the deploy labels", func(s *scene) { s.unlabel("new", "nvidia.com/") })
		starting("before the pods", func(s *scene) { s.unlabel("new") })
		var containers []string
		for _, pod := range newScene(how, sceneNamespace).withNodes("new").podsOn("new") {
			containers = append(containers, containerNames(pod)...)
		}
		for _, container := range slices.Compact(slices.Sorted(slices.Values(containers))) {
			if !slices.Contains(words("gpu-feature-discovery nvidia-mig-manager nvidia-operator-validator"), container) { // more of the same
				starting("at "+container, func(s *scene) { s.holdAt("new", container) })
			}
		}
		starting("after a restart of the validator", func(s *scene) {
			container := "toolkit-validation"
			if how == underGPUCluster {
				container = "gpu-validation"
			}
			s.crashIn(s.holdAt("new", container), container, "nvidia-smi: executable file not found in $PATH\n").RestartCount = 1
		})
		starting("before the GPUs are offered", func(s *scene) { s.setGPUs("new", 0, 0) })
	}
}

func TestStatusSaysWhatItMayNotRead(t *testing.T) {
	t.Parallel()
	st := newStage(bareCluster(t), sceneNamespace)
	s := newScene(underClusterPolicy, sceneNamespace).withNodes("good", "bad")
	driverCrashes(s, compileError)
	st.show(s)
	const inNamespace = "pods,pods/log,events,daemonsets.apps,configmaps"
	for _, test := range []struct {
		name, role, resources string
		cause                 finding.Kind
		// unseen is part of what it says, and unchecked counts the nodes on which it has no verdict.
		unseen    []string
		unchecked int
	}{
		{
			name: "no-logs", role: "clusterrole", resources: "nodes,pods,events,daemonsets.apps,configmaps,clusterpolicies.nvidia.com",
			cause: diagnosis.Unknown, unseen: []string{"its log was not read", "pods/log"},
		},
		{
			name: "no-nodes", role: "clusterrole", resources: inNamespace + ",clusterpolicies.nvidia.com",
			cause: "driver-does-not-compile", unseen: []string{"was not checked: nodes"}, unchecked: 1,
		},
		{
			name: "one-namespace", role: "role", resources: inNamespace,
			cause: "driver-does-not-compile", unseen: []string{"was not checked:", "nodes", "the operator's policy"}, unchecked: 1,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := st.in(t)
			create := func(args ...string) string {
				return c.kubectl(append([]string{"create", "-n", sceneNamespace}, args...)...)
			}
			create("serviceaccount", test.name)
			create(test.role, test.name, "--verb=get,list", "--resource="+test.resources)
			create(test.role+"binding", test.name, "--"+test.role+"="+test.name, "--serviceaccount="+sceneNamespace+":"+test.name)
			token := strings.TrimSpace(create("token", test.name))
			testenv.Eventually(t, func() error {
				_, err := testenv.Try(t, "kubectl", "get", "pods", "-n", sceneNamespace, "--token", token)
				return err
			})
			w := c.wire()
			testenv.Write(t, w.kubeconfig, strings.Replace(testenv.Read(t, w.kubeconfig), testenv.AdminToken, token, 1))
			line := "status --format json"
			if test.role == "role" {
				line += " -n " + sceneNamespace
			}

			r := w.run(t, -1, line)

			require.Equal(t, 1, r.Status, r)
			errs := clitest.Errors(t, r)
			require.Len(t, errs, 1)
			assert.Equal(t, test.cause, errs[0].Kind)
			assert.Equal(t, []string{"bad"}, errs[0].Nodes)
			assert.Equal(t, test.unchecked, gpuNodesIn(t, r)[diagnosis.Unchecked])
			var said []string
			for _, f := range clitest.Findings(t, r) {
				said = append(append(said, f.Message), f.Evidence.Lines...)
			}
			for _, text := range test.unseen {
				assert.Contains(t, strings.Join(said, "\n"), text)
			}
			assert.Empty(t, slices.DeleteFunc(w.requests, hasPrefix("GET ")))
		})
	}
}
