package e2e

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// Each of these is a story in steps on one cluster. With AICR_GPU_OPERATOR, the operator is the real one.

const scratchVolume = "[{name: shm, emptyDir: {}}]"

func TestAGuardedUpgradeGetsPastWhatStallsTheOperator(t *testing.T) {
	t.Parallel()
	onEachRoute(t, func(g guardedCluster) {
		g.step("a late taint", aLateTaint)
		g.step("a policy that allows no node", aPolicyThatAllowsNoNode)
		g.step("pods that cannot be evicted", podsThatCannotBeEvicted)
		g.step("an eviction that failed without a guard", anEvictionThatFailed)
		g.step("someone else's hold and cordons", holdsAndCordonsOfOthers)
	})
}

func aLateTaint(t *testing.T, g guardedCluster) {
	const driver = "580.82.07"
	g.kubectl("taint", "node", "a2", "team=x:NoSchedule")
	var out string
	h := g.watch(func() { out = g.roll(1, driver, "") })
	assert.Empty(t, h.cordoned)
	assert.Empty(t, h.reached[driver])
	assert.Contains(t, out, "--toleration team=x:NoSchedule")

	h = g.watch(func() { g.roll(0, driver, "--toleration team=x:NoSchedule") })
	assert.LessOrEqual(t, h.mostAtOnce, atOnce)
	g.isFinished(driver)
	g.kubectl("taint", "node", "a2", "team-")
}

func aPolicyThatAllowsNoNode(t *testing.T, g guardedCluster) {
	const driver = "580.173.02"
	g.policy += ",driver.upgradePolicy.maxUnavailable=0%"
	h := g.watch(func() { assert.Contains(t, g.roll(1, driver, ""), "maxUnavailable") })
	assert.Empty(t, h.cordoned)
	assert.Empty(t, h.reached[driver])
}

func podsThatCannotBeEvicted(t *testing.T, g guardedCluster) {
	const driver = "580.95.05"
	g.addWorkload("scratch", "a1", scratchVolume)
	g.apply(`{apiVersion: v1, kind: Pod, metadata: {name: notebook, namespace: default, labels: {notebook: a2}},
  spec: {nodeName: a2, containers: [{name: main, image: registry.example.com/job, resources: {limits: {nvidia.com/gpu: 1}}}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: serving, namespace: default},
  spec: {maxUnavailable: 0, selector: {matchLabels: {train: b1}}}}`)
	g.kubectl("wait", "pdb/serving", "--for=jsonpath={.status.currentHealthy}=1", "--timeout=2m")
	pods := func() (uids []string) {
		for _, pod := range [][2]string{{"scratch", "a1"}, {"train", "a1"}, {"notebook", "a2"}, {"train", "a2"}, {"train", "b1"}} {
			uids = append(uids, string(g.awaitPod(pod[0], pod[1], podIsReady).UID))
		}
		return uids
	}
	before := pods()

	var out string
	h := g.watch(func() { out = g.roll(1, driver, "") })
	assert.Equal(t, sets.New("b2"), h.cordoned)
	assert.Equal(t, []string{"b2"}, g.nodesWith(driver))
	assert.Equal(t, before, pods())
	for _, culprit := range []string{"default/scratch-a1", "default/notebook", "default/serving"} {
		assert.Contains(t, out, culprit)
	}
	assert.Contains(t, clitest.Exec(t, "status").Out, "aicr rollout resume", "status shows the holds")

	g.kubectl("delete", "replicaset/scratch-a1", "pod/notebook", "pdb/serving")
	g.awaitCount(object.Pod, "scratch", 0)
	h = g.watch(func() { g.resume(0) })
	assert.Equal(t, sets.New("a1", "a2", "b1"), h.cordoned)
	assert.LessOrEqual(t, h.mostAtOnce, atOnce)
	g.isFinished(driver)
}

func anEvictionThatFailed(t *testing.T, g guardedCluster) {
	const driver = "580.105.08"
	for _, node := range g.nodes { // whichever the operator takes first
		g.addWorkload("scratch", node, scratchVolume)
	}
	g.deliver(driver, "")
	g.awaitCount(object.Node, gpuoperator.UpgradeStateLabel+"="+gpuoperator.UpgradeFailed, atOnce)
	g.statusSays(1, "emptyDir", "aicr rollout resume")
	assert.Contains(t, g.resume(1), "emptyDir")

	g.kubectl("delete", "replicaset", "scratch-a1", "scratch-a2", "scratch-b1", "scratch-b2")
	g.awaitCount(object.Pod, "scratch", 0)
	h := g.watch(func() { g.resume(0) })
	assert.LessOrEqual(t, h.mostAtOnce, atOnce)
	g.isFinished(driver)
}

func holdsAndCordonsOfOthers(t *testing.T, g guardedCluster) {
	const driver = "580.126.09"
	g.kubectl("label", "node", "a1", gpuoperator.SkipLabel+"=true")
	g.kubectl("cordon", "a2")
	aicr(t, "rollout pause")
	g.deliver(driver, "")
	g.whileTimePasses(func() {
		g.awaitCount(object.Node, gpuoperator.UpgradeStateLabel+"="+gpuoperator.UpgradeRequired, len(g.nodes))
	})
	g.kubectl("cordon", "b1") // too late for the operator to notice

	assert.Regexp(t, `a1.*`+gpuoperator.SkipLabel, g.resume(1))
	assert.Equal(t, []string{"a2", "b1", "b2"}, g.nodesWith(driver))
	assert.ElementsMatch(t, []string{"a1 has skip=true", "a1 is upgrade-required", "a2 is cordoned", "b1 is cordoned"}, g.leftovers())

	g.kubectl("uncordon", "a2", "b1")
	g.kubectl("label", "node", "a1", gpuoperator.SkipLabel+"-")
	g.resume(0)
	g.isFinished(driver)
}

func TestABadDriverStopsAtItsCanaries(t *testing.T) {
	t.Parallel()
	onEachRoute(t, func(g guardedCluster) {
		g.step("it fails validation", func(t *testing.T, g guardedCluster) {
			failure := simulator.Failure{Driver: "580.82.07", Container: "cuda-validation", Restarts: 5, Log: "no CUDA-capable device\n"}
			// The second canary is still being emptied when the first one fails.
			letGo := g.delayEviction("train in (b1,b2)")
			aBadDriver(t, g, failure, func(canary, out string) {
				assert.Regexp(t, "has stopped at a.; aicr holds a., b.; the operator has already begun on b.", out)
				letGo()
				g.awaitCount(object.Node, gpuoperator.UpgradeStateLabel+"="+gpuoperator.ValidationRequired, 2)
				// The operator gives up on the validator after ten minutes, and then takes the node for done.
				const since = "nvidia.com/gpu-driver-upgrade-validation-start-time"
				testenv.Eventually(t, func() error {
					if g.get(object.Node.In("", canary)).Annotation(since) == "" {
						return errors.New("the operator has not begun to wait for the validator")
					}
					return nil
				})
				g.kubectl("annotate", "node", canary, "--overwrite", since+"=1")
				g.awaitLabel(canary, gpuoperator.UpgradeStateLabel, gpuoperator.UpgradeDone)
			})
		})
		g.step("it crashes", func(t *testing.T, g guardedCluster) {
			failure := simulator.Failure{Driver: "580.95.05", Container: "nvidia-driver-ctr", Restarts: 11, Log: "the module does not load\n"}
			aBadDriver(t, g, failure, func(canary, _ string) { g.awaitLabel(canary, gpuoperator.UpgradeStateLabel, gpuoperator.UpgradeFailed) })
		})
		g.step("it fails the site's test", aFailingSiteTest)
		if g.git == nil {
			g.step("uninstall", uninstallRemovesHolds)
		}
	})
}

// aBadDriver leaves the operator alone with a canary, for as long as later takes, before it goes back. out is what aicr has printed.
func aBadDriver(t *testing.T, g guardedCluster, failure simulator.Failure, later func(canary, out string)) {
	g.policy += allAtOnce
	defer g.kubelet.Fail(failure)()
	var notHeld []string
	h := g.watch(func() {
		var out string
		canaries := sets.List(g.watch(func() { out = g.roll(1, failure.Driver, "") }).reached[failure.Driver])
		require.NotEmpty(t, canaries)
		assert.Contains(t, out, failure.Log)
		assert.Contains(t, out, "aicr rollout undo")
		g.whileTimePasses(func() { later(canaries[0], out) })
		for _, n := range g.list(object.Node, "pool,"+gpuoperator.SkipLabel+"!=true") {
			notHeld = append(notHeld, n.Name())
		}

		out += g.statusSays(1, "aicr rollout undo")
		out += g.undo()
		out += g.statusSays(0)
		assert.NotRegexp(t, `aicr (install|rollout).*`+regexp.QuoteMeta(failure.Driver), out, "no way back names the bad bundle")
	})
	h.stayedOnCanaries(t, failure.Driver)
	assert.Subset(t, sets.List(h.cordoned), notHeld, "the nodes that had not begun stay held")
	assert.LessOrEqual(t, len(h.cordoned), 2, "the nodes that kept their driver are left alone")
	g.isFinished(firstDriver)
}

func aFailingSiteTest(t *testing.T, g guardedCluster) {
	const driver = "580.105.08"
	const log = "vectorAdd: result verification failed\n"
	g.policy += allAtOnce
	cure := g.kubelet.Fail(simulator.Failure{Container: siteTestContainer, Log: log})
	defer cure()
	h := g.watch(func() { assert.Contains(t, g.roll(1, driver, siteTest(t)), log) })
	h.stayedOnCanaries(t, driver)
	assert.Empty(t, g.jobs())
	canaries := sets.List(h.reached[driver])

	cure()
	h = g.watch(func() { g.resume(0) })
	assert.Len(t, h.tested, 2, "one node of each kind")
	assert.Subset(t, sets.List(h.tested), canaries)
	for _, node := range slices.DeleteFunc(slices.Clone(g.nodes), h.tested.Has) {
		assert.Equal(t, sets.List(h.tested), h.testedBefore[node], "the tests that had passed before %s began", node)
	}
	g.isFinished(driver)
	g.awaitCount(object.Pod, "batch.kubernetes.io/job-name", 0)
}

func uninstallRemovesHolds(t *testing.T, g guardedCluster) {
	g.kubectl("label", "node", "a1", gpuoperator.SkipLabel+"=true")
	aicr(t, "rollout pause")
	require.Contains(t, g.leftovers(), "b1 has skip=true")
	aicr(t, "uninstall --yes")
	assert.Equal(t, []string{"a1 has skip=true"}, g.leftovers())
}
