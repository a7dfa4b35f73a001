package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

func TestAGuardedUpgradeSurvivesKills(t *testing.T) {
	t.Parallel()
	const wanted, killsInARow = 30, 20
	g := startGuardedCluster(t, false, twoAtOnce, fourNodes...)
	w := g.wire()
	d := dice{rand.New(rand.NewPCG(1, 2))}
	kills := 0
	// finish runs a command again after each kill, until it ends by itself.
	finish := func(status int, line string) {
		t.Helper()
		for range killsInARow {
			r := w.runUntilKilled(t, d, line)
			if r.Status >= 0 {
				require.Equal(t, status, r.Status, "aicr %s\n%s", line, r)
				return
			}
			kills++
		}
		g.says(status, line)
	}

	for round := 0; kills < wanted; round++ {
		good := []string{"580.95.05", "580.105.08"}[round%2]
		h := g.watch(func() { finish(0, "install --yes --wait"+idleLimit+siteTest(t)+g.bundleWith(good)) })
		assert.LessOrEqual(t, h.mostAtOnce, atOnce)
		assert.GreaterOrEqual(t, len(h.tested), 2)
		g.isFinished(good)
		require.False(t, t.Failed())
		if round > 0 {
			continue
		}

		const bad = "580.82.07"
		g.kubelet.Fail(simulator.Failure{Driver: bad, Container: "cuda-validation", Restarts: 5})
		unlimited := g
		unlimited.policy += allAtOnce
		h = g.watch(func() {
			finish(1, "install --yes --wait"+idleLimit+unlimited.bundleWith(bad))
			finish(0, "rollout undo --yes"+idleLimit)
		})
		h.stayedOnCanaries(t, bad)
		assert.LessOrEqual(t, h.mostAtOnce, atOnce)
		g.isFinished(good)
		require.False(t, t.Failed())
	}
}

// runUntilKilled sends aicr a SIGKILL, at one of its first writes or after a while. The status of a run that was killed is -1.
func (w *wire) runUntilKilled(t testing.TB, d dice, line string) clitest.Result {
	limit := d.IntN(10)
	delay := time.Hour
	if d.oneIn(3) {
		limit = -1
		delay = time.Duration(100+d.IntN(2000)) * time.Millisecond
	}
	ctx, kill := context.WithTimeout(t.Context(), delay)
	defer kill()
	w.mu.Lock()
	w.writes = nil
	w.limit = limit
	w.cut = kill
	w.mu.Unlock()

	var out strings.Builder
	cmd := testenv.Command(ctx, t, "aicr", append(words(line), "--kubeconfig", w.kubeconfig)...)
	cmd.Stdout = &out
	cmd.Stderr = &out
	_ = cmd.Run() // the status tells
	w.idle.Lock() // a write outlives the process that sent it
	defer w.idle.Unlock()
	t.Logf("aicr %s: exit %d after the writes %v", line, cmd.ProcessState.ExitCode(), w.writes)
	return clitest.Result{Status: cmd.ProcessState.ExitCode(), Out: out.String()}
}

// inBackground starts aicr, and returns what waits for its end.
func inBackground(t testing.TB, line string) (wait func() clitest.Result) {
	done := make(chan clitest.Result, 1)
	go func() { done <- clitest.Exec(t, words(line)...) }()
	return func() clitest.Result {
		r := <-done
		t.Logf("aicr %s\n%s", line, r)
		return r
	}
}

func TestAGuardedUpgradeSurvivesCompany(t *testing.T) {
	t.Parallel()
	g := startGuardedCluster(t, false, twoAtOnce, "a1", "a2", "a3", "a4")

	g.step("a second aicr", func(t *testing.T, g guardedCluster) {
		const driver = "580.82.07"
		install := "install --yes --wait" + idleLimit + siteTest(t) + g.bundleWith(driver)
		h := g.watch(func() {
			cure := g.kubelet.Fail(simulator.Failure{Driver: driver, Container: "nvidia-driver-ctr", Mode: simulator.Hang})
			first := inBackground(t, install)
			second := inBackground(t, install)
			g.awaitCanary(driver)
			third := inBackground(t, "rollout resume"+idleLimit)
			cure()
			statuses := []int{first().Status, second().Status, third().Status}
			assert.Contains(t, statuses[:2], 0)
			assert.NotContains(t, statuses, 1, "no run takes another's work for a failure")
			g.says(0, install)
		})
		assert.LessOrEqual(t, h.mostAtOnce, atOnce)
		untested := slices.DeleteFunc(slices.Clone(g.nodes), func(node string) bool { return len(h.testedBefore[node]) > 0 })
		assert.Len(t, untested, 1, "the nodes that began before any test had passed")
		g.isFinished(driver)
	})

	g.step("nodes join and leave", func(t *testing.T, g guardedCluster) {
		const driver = "580.95.05"
		install := "install --yes --wait" + idleLimit + g.bundleWith(driver)
		h := g.watch(func() {
			cure := g.kubelet.Fail(simulator.Failure{Driver: driver, Container: "nvidia-driver-ctr", Mode: simulator.Hang})
			wait := inBackground(t, install)
			canary := g.awaitCanary(driver)
			others := slices.DeleteFunc(slices.Clone(g.nodes), func(node string) bool { return node == canary })
			g.addGPUNode("a5")
			g.removeNode(others[0])
			g.removeNode(canary)
			g.nodes = append(others[1:], "a5")
			cure()
			assert.Equal(t, 0, wait().Status)
			g.awaitPod(validatorPods, "a5", podIsReady)
			g.says(0, install)
		})
		assert.LessOrEqual(t, h.mostAtOnce, atOnce)
		assert.NotEmpty(t, h.tested.Intersection(sets.New(g.nodes...)), "another node has taken the canary's place")
		g.isFinished(driver)
	})
}

// awaitCanary returns the first node that gets a pod of a driver.
func (g guardedCluster) awaitCanary(driver string) (node string) {
	g.t.Helper()
	testenv.Eventually(g.t, func() error {
		for _, pod := range g.list(object.Pod, driverPods) {
			node = pod.Text("spec", "nodeName")
			if node != "" && strings.Contains(pod.Items("spec", "containers")[0].Text("image"), driver) {
				return nil
			}
		}
		return fmt.Errorf("no node has the driver %s", driver)
	})
	return node
}

// removeNode also does the part of Kubernetes' garbage collector for pods.
func (c *cluster) removeNode(name string) {
	c.kubectl("delete", "node", name)
	c.kubectl("delete", "pods", "--all-namespaces", "--field-selector", "spec.nodeName="+name, "--force")
}
