package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

const (
	doesNotCompile finding.Kind = "driver-does-not-compile"
	// tooLong is the --timeout of a wait that has to end by itself, and givenUpAfter when the test stops it.
	tooLong      = " --timeout 10m"
	givenUpAfter = 3 * time.Minute
)

// clusterWithABadDriver has a GPU node on which the driver 580.65.06 does not compile. The bundle "bad" has that one, and "good" another.
func clusterWithABadDriver(t *testing.T, restarts int32) (c *cluster, stopOperator func()) {
	c = liveCluster(t)
	stopOperator = c.startSimulatedOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu", "kubernetes.io/hostname=gpu-1")
	c.kubelet.Fail(simulator.Failure{
		Container: gpuoperator.DriverContainer, Driver: "580.65.06", Restarts: restarts,
		Log: driverBegins + "\n" + compileError + "\n" + driverGivesUp + "\n",
	})
	for name, version := range map[string]string{"bad": "580.65.06", "good": "580.82.07"} {
		build(t, name, "{name: skyhook-operator, enabled: false}, {name: gpu-operator, values: {driver: {version: "+version+"}}}")
	}
	return c, stopOperator
}

// endsWithAFault runs a command that must not wait for its timeout.
func endsWithAFault(t *testing.T, line string) clitest.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), givenUpAfter)
	defer cancel()
	r := clitest.ExecContext(ctx, t, words(line+tooLong+" --format json")...)
	require.NoError(t, ctx.Err(), "it was still waiting: %s", r)
	require.Equal(t, 1, r.Status, r)
	return r
}

// follow runs a command that has to succeed before its timeout, and hands each line of its progress to react.
func follow(t *testing.T, line string, react func(line string)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), givenUpAfter)
	defer cancel()
	var out, said strings.Builder
	command := testenv.Command(ctx, t, "aicr", words(line+tooLong)...)
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		react(lines.Text())
	}
	require.NoError(t, command.Wait(), "%s%s", &said, &out)
}

// assertDoesNotCompile checks that this is the only error.
func assertDoesNotCompile(t *testing.T, r clitest.Result, nodes ...string) {
	t.Helper()
	errs := clitest.Errors(t, r)
	require.Len(t, errs, 1)
	assert.Equal(t, doesNotCompile, errs[0].Kind)
	assert.Equal(t, nodes, errs[0].Nodes)
	assert.Equal(t, []string{compileError}, errs[0].Evidence.Lines)
}

func TestTheWaitEndsWithACauseButNotWithOneThatTheChangeCures(t *testing.T) {
	t.Parallel()
	for _, restarts := range []int32{1, 11} { // above 10, the operator gives a driver up during an upgrade
		t.Run(fmt.Sprint(restarts, " restarts"), func(t *testing.T) {
			t.Parallel()
			c, stopOperator := clusterWithABadDriver(t, restarts)

			assertDoesNotCompile(t, endsWithAFault(t, "install bad --wait"), "gpu-1")
			assertDoesNotCompile(t, endsWithAFault(t, "install bad --wait"), "gpu-1") // with nothing to change

			stopOperator() // until the wait has seen the old pod beside the new policy
			resume := sync.OnceFunc(func() { c.simulator.StartOperator() })
			follow(t, "install good --yes --wait", func(line string) {
				if strings.Contains(line, "the operator has not updated the driver's DaemonSet yet") {
					resume()
				}
			})
			aicr(t, "status")
		})
	}
}

func TestAFleetNamesACauseOnce(t *testing.T) {
	t.Parallel()
	east, _ := clusterWithABadDriver(t, 1)
	west, _ := clusterWithABadDriver(t, 1)
	testenv.Write(t, "fleet.yaml", fmt.Sprintf(`apiVersion: aicr/v1
kind: Fleet
clusters: [{name: east, kubeconfig: %q, labels: {stage: canary}}, {name: west, kubeconfig: %q}]
waves: [{name: canary, select: stage=canary}, {name: rest}]
`, east.Kubeconfig, west.Kubeconfig))

	r := endsWithAFault(t, "fleet install bad --yes")

	assertDoesNotCompile(t, r, "gpu-1")
	clusters := clitest.JSON[fleet.Rollout](t, r).Clusters
	require.Len(t, clusters, 2)
	assert.Equal(t, "east failed, west not-started", fmt.Sprintf("%s %s, %s %s",
		clusters[0].Name, clusters[0].State, clusters[1].Name, clusters[1].State))
	assert.Contains(t, clusters[0].Detail, "the driver does not compile")

	endsWithAFault(t, "install bad --wait --kubeconfig "+west.Kubeconfig)
	testenv.Eventually(t, func() error { // a wait that ends at a cause leaves the releases as they are
		if errs := clitest.Errors(t, clitest.Run(t, 1, "fleet status --format json")); len(errs) != 1 {
			return fmt.Errorf("the errors are %+v", errs)
		}
		return nil
	})
	assertDoesNotCompile(t, clitest.Run(t, 1, "fleet status --format json"), "east/gpu-1", "west/gpu-1")
}

func TestTheWaitDoesNotListInEachRound(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu")
	cure := c.kubelet.Fail(simulator.Failure{Container: gpuoperator.DriverContainer, Mode: simulator.Hang})
	build(t, "bundle", "{name: skyhook-operator, enabled: false}")
	tap := c.tapLists(testenv.AdminToken)
	lists := func() []int {
		return []int{
			len(tap.listsOf("/api/v1/nodes")), len(tap.listsOf("/api/v1/pods")) + len(tap.listsOf("/api/v1/namespaces/gpu-operator/pods")),
		}
	}

	// Each time that the wait has seen a node's driver pod, another node comes. So each takes at least one more round.
	const rounds = 5
	var counts [][]int
	follow(t, "install --wait --kubeconfig "+testenv.Kubeconfig(t, tap.URL, testenv.AdminToken), func(line string) {
		if nodes := len(counts) + 1; nodes > rounds || !strings.Contains(line, fmt.Sprintf(" of %d updated", nodes)) {
			return
		}
		if counts = append(counts, lists()); len(counts) < rounds {
			c.addNode(fmt.Sprint("gpu-", len(counts)+1), "gpu")
		} else {
			cure()
		}
	})

	require.Len(t, counts, rounds)
	assert.Positive(t, slices.Min(counts[0]))
	assert.Equal(t, counts[0][0], counts[rounds-1][0], "lists of nodes")
	assert.InDelta(t, counts[0][1], counts[rounds-1][1], 1, "lists of pods; the first that is not scheduled starts one more watch")
	t.Log("lists of nodes, and of pods, in the first round and in all:", counts[0], lists())
}
