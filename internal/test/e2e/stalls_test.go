package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

const seedsForEachSetup = 50

// Each seed is a cluster and a change. aicr forecasts the change, and then NVIDIA's state machine carries it out, with no guard.
func TestTheForecastNamesExactlyTheNodesThatStall(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	seen := map[string]int{}
	t.Cleanup(func() {
		if seen["clean"]+seen["stalled"] < 2*seedsForEachSetup { // -run has picked some
			return
		}
		t.Log(seen)
		assert.Greater(t, seen["clean"], 20)
		assert.Greater(t, seen["stalled"], 20)
		assert.Subset(t, slices.Collect(maps.Keys(seen)), []string{
			"upgrade-failed: emptyDir", "upgrade-failed: no controller", "upgrade-failed: DaemonSet", "upgrade-failed: mirror",
			"upgrade-failed: budget", "upgrade-failed: two budgets", "upgrade-failed: failed", "pod-restart-required: not ready",
			"wait-for-jobs-required", "upgrade-required: skipped", "upgrade-required: ", "cannot start: late taint", "cannot start: unreachable",
			"upgrade-done: emptyDir", "upgrade-done: no controller", "upgrade-done: budget", "upgrade-done: cordoned", "upgrade-done: late taint",
		})
	})
	for number, pools := range [][]string{{""}, {"", "a", "b"}} {
		t.Run([]string{"ClusterPolicy", "NVIDIADrivers"}[number], func(t *testing.T) {
			t.Parallel()
			c := startSeededClusters(t, pools)
			for seed := range seedsForEachSetup {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					d := dice{rand.New(rand.NewPCG(uint64(seed), uint64(number)))}
					s := d.seededCluster(seed, pools)
					ends := c.in(t).trySeed(s, d, seed%6 == 0)
					mu.Lock()
					defer mu.Unlock()
					verdict := "clean"
					for _, n := range s.nodes {
						end, isOutdated := ends[n.name]
						if !isOutdated {
							continue
						}
						seen[end]++
						seen[end+": "+cmp.Or(n.trait, s.oddities(n))]++
						if end != gpuoperator.UpgradeDone {
							verdict = "stalled"
						}
					}
					seen[verdict]++
				})
			}
		})
	}
}

// startSeededClusters installs the operator's chart on an API server with no controllers.
func startSeededClusters(t *testing.T, pools []string) *cluster {
	c := quietCluster(t)
	build(t, "bundle", "{name: skyhook-operator, enabled: false}", "--set", "gpu-operator:driver.version="+seededVersion,
		"--dynamic", "drivers", "--dynamic", "gpu-operator:driver.version", "--dynamic", "gpu-operator:driver.upgradePolicy")
	install := "install"
	for _, pool := range pools[1:] {
		install += " --driver pool=" + pool + ":" + seededVersion
	}
	aicr(t, install)
	stop := c.every((&simulatedFlux{cluster: c, applied: map[types.UID]string{}}).reconcile)
	c.reaches(c.release("gpu-operator").Ref(), "True")
	stop()
	c.create([]object.Object{daemonSet("default", "work", nil)})
	testenv.Setenv(t, "AICR_CHART_DIR", filepath.Join(shared, "sources"))
	testenv.Setenv(t, "AICR_OFFLINE", "true")
	return c
}

// trySeed compares the forecast with the upgrade. It returns the last state of each node whose driver the change is to replace.
func (c *cluster) trySeed(s seededCluster, d dice, fromSnapshot bool) (ends map[string]string) {
	t := c.t
	stepper := simulator.NewStepper(t, c.Config(), func() string { return fmt.Sprintf("%05x", d.IntN(1<<20)) })
	c.putSeed(s, stepper)

	diff := "diff bundle --format json --site " + testenv.Write(t, "site.yaml", s.site())
	if fromSnapshot {
		diff += " --snapshot " + c.freshSnapshot()
	}
	r := clitest.Run(t, 1, diff)
	forecast := clitest.JSON[struct{ Drivers struct{ Stalled []string } }](t, r).Drivers.Stalled

	c.changeDrivers(s)
	stepper.Deploy()
	outdated := c.outdatedDrivers()
	require.NotEmpty(t, c.list(object.Pod, driverPods))
	c.endAwaitedJobs(s)
	err := stepper.Upgrade(t.Context())
	if !errors.Is(err, simulator.ErrCannotStart) {
		require.NoError(t, err)
	}
	ends = map[string]string{}
	var stalled []string
	for _, name := range outdated {
		ends[name] = fmt.Sprint(c.nodeLabels(name)[gpuoperator.UpgradeStateLabel])
		if err != nil {
			ends[name] = "cannot start"
		}
		if ends[name] != gpuoperator.UpgradeDone {
			stalled = append(stalled, name)
		}
	}
	if !assert.ElementsMatch(t, stalled, forecast, "the nodes that stalled, and those of the forecast") {
		t.Logf("the nodes, in the order of their turns: %v\ntheir last states: %v", outdated, ends)
		t.Logf("the site: %s\nthe budgets: %+v", s.site(), s.budgets)
		for _, n := range s.nodes {
			t.Logf("%+v", n)
		}
		for _, f := range clitest.Findings(t, r) {
			t.Log(f.Message)
		}
	}
	return ends
}

func (c *cluster) freshSnapshot() string {
	file := filepath.Join(c.t.TempDir(), "snapshot.json")
	aicr(c.t, "snapshot --output", file)
	return file
}

// putSeed makes the cluster as it is before the change, in place of the last seed's.
func (c *cluster) putSeed(s seededCluster, stepper *simulator.Stepper) {
	ctx := c.t.Context()
	c.deleteAll("", object.Node)
	c.deleteAll("default", object.Pod, object.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"})
	c.deleteAll("gpu-operator", object.Pod, object.DaemonSet, object.Ref{APIVersion: "apps/v1", Kind: "ControllerRevision"})
	for _, n := range s.nodes {
		c.create([]object.Object{n.object(c.t)})
		validator := seededPod{state: "ready", owner: "DaemonSet", labels: map[string]string{"app": "nvidia-operator-validator"}}
		pod := validator.object("validator-"+n.name, n.name)
		status := validator.status()
		status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", Ready: true}}
		c.putPod(pod, status)
		for i, p := range n.pods {
			c.putPod(p.object(fmt.Sprint(n.name, "-", i), n.name), p.status())
		}
	}
	for i, b := range s.budgets {
		budget := b.object(fmt.Sprint("budget-", i))
		require.NoError(c.t, c.ctrl.Create(ctx, budget))
		budget.Status = b.status()
		require.NoError(c.t, c.ctrl.Status().Update(ctx, budget))
	}
	stepper.Deploy()
	for _, n := range s.nodes {
		if taint, found := lateTaints[n.trait]; found {
			patch := values.Map{"spec": values.Map{"taints": values.From([]corev1.Taint{taint})}}
			require.NoError(c.t, c.api.Patch(ctx, object.Node.In("", n.name), patch))
			stepper.Deploy()
		}
		if n.trait == "failed" {
			pod := c.awaitPod(driverPods, n.name, podIsReady)
			pod.Status.Conditions = nil
			pod.Status.ContainerStatuses[0].Ready = false
			pod.Status.ContainerStatuses[0].RestartCount = 11
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
			require.NoError(c.t, c.ctrl.Status().Update(ctx, &pod))
		}
	}
}

// lateTaints land under a running driver. A node that is down is "not ready" until it has its taint.
var lateTaints = map[string]corev1.Taint{
	"late taint":  {Key: "late", Effect: corev1.TaintEffectNoSchedule},
	"mild taint":  {Key: "late", Effect: corev1.TaintEffectPreferNoSchedule},
	"unreachable": {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
}

func (n seededNode) object(t testing.TB) object.Object {
	traits := slices.Concat(labelled, []string{corev1.LabelHostname + "=" + n.name, "pool=" + n.pool,
		"feature.node.kubernetes.io/system-os_release.ID=ubuntu", "feature.node.kubernetes.io/system-os_release.VERSION_ID=24.04"})
	state := gpuoperator.UpgradeDone
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
	switch n.trait {
	case "cordoned":
		traits = append(traits, corev1.TaintNodeUnschedulable+":NoSchedule")
	case "failed":
		traits = append(traits, corev1.TaintNodeUnschedulable+":NoSchedule")
		state = gpuoperator.UpgradeFailed
	case "skipped":
		traits = append(traits, gpuoperator.SkipLabel+"=true")
	case "early taint":
		traits = append(traits, "early:NoSchedule")
	case "not ready":
		ready.Status = corev1.ConditionFalse
	case "unreachable":
		ready.Status = corev1.ConditionUnknown
	}
	if n.trait != "early taint" {
		traits = append(traits, gpuoperator.UpgradeStateLabel+"="+state)
	}
	o := nodeObject(t, n.name, traits...)
	o.Set(n.trait == "cordoned" || n.trait == "failed", "spec", "unschedulable")
	o.Set("8", "status", "allocatable", "nvidia.com/gpu")
	o.Set(values.From([]corev1.NodeCondition{ready}), "status", "conditions")
	return o
}

func (c *cluster) putPod(pod *corev1.Pod, status corev1.PodStatus) {
	require.NoError(c.t, c.ctrl.Create(c.t.Context(), pod))
	pod.Status = status
	require.NoError(c.t, c.ctrl.Status().Update(c.t.Context(), pod))
}

// changeDrivers writes the change to the operator's resources, as Helm would, until the test ends. aicr has no part in it.
func (c *cluster) changeDrivers(s seededCluster) {
	for _, before := range slices.Concat(c.list(gpuoperator.ClusterPolicy, ""), c.list(gpuoperator.NVIDIADriver, "")) {
		after := before.Copy()
		driver := after.Map("spec")
		placement := driver
		if after.Kind() == gpuoperator.ClusterPolicy.Kind {
			driver = after.Map("spec", "driver")
			placement = after.Map("spec", "daemonsets")
		}
		pool := s.pools[after.Text("spec", "nodeSelector", "pool")]
		driver["version"] = pool.version
		driver["upgradePolicy"] = pool.policy.spelled("podDeletion")
		if s.tolerates != "" {
			toleration := values.Map{"key": s.tolerates, "operator": "Exists", "effect": "NoSchedule"}
			placement["tolerations"] = append(values.At[[]any](placement, "tolerations"), toleration)
		}
		setSpec := func(spec any) {
			patch := values.JSON([]any{values.Map{"op": "replace", "path": "/spec", "value": spec}})
			target := &unstructured.Unstructured{Object: before.Copy()}
			require.NoError(c.t, c.ctrl.Patch(context.Background(), target, client.RawPatch(types.JSONPatchType, patch)))
		}
		setSpec(after["spec"])
		c.t.Cleanup(func() { setSpec(before["spec"]) })
	}
}

// outdatedDrivers names the nodes whose driver pod is not of its DaemonSet's newest revision, in the order of the pods' names.
func (c *cluster) outdatedDrivers() (nodes []string) {
	var revisions appsv1.ControllerRevisionList
	require.NoError(c.t, c.ctrl.List(c.t.Context(), &revisions))
	slices.SortFunc(revisions.Items, func(a, b appsv1.ControllerRevision) int { return int(a.Revision - b.Revision) })
	newest := map[string]string{}
	for _, revision := range revisions.Items {
		newest[revision.OwnerReferences[0].Name] = revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	}
	for _, pod := range c.list(object.Pod, driverPods) {
		if meta := pod.Meta(); meta.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] != newest[meta.OwnerReferences[0].Name] {
			nodes = append(nodes, pod.Text("spec", "nodeName"))
		}
	}
	return nodes
}

// endAwaitedJobs lets each Job finish that the operator would wait for without limit.
func (c *cluster) endAwaitedJobs(s seededCluster) {
	for _, n := range s.nodes {
		wait := s.pools[n.pool].policy.wait
		for i, p := range n.pods {
			awaited := wait["podSelector"] != "" && wait["timeoutSeconds"] == 0 && p.labels["job"] == "long"
			if awaited && p.owner == "Job" && p.state != "Failed" {
				pod := c.get(object.Pod.In("default", fmt.Sprint(n.name, "-", i)))
				require.NoError(c.t, c.setStatus(c.t.Context(), pod, values.Map{"phase": "Succeeded"}))
			}
		}
	}
}
