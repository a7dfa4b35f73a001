package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// statusSays waits until status exits with code, and has text in its report.
func statusSays(t *testing.T, code int, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if r := clitest.Exec(t, "status"); r.Status != code || !strings.Contains(r.Out, text) {
			return fmt.Errorf("status should exit %d and say %q: %s", code, text, r)
		}
		return nil
	})
}

func TestStatusAndWaitGiveFluxsReason(t *testing.T) {
	t.Parallel()
	dir := testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	c := quietCluster(t)
	stop := c.startRealFlux(dir, "--default-service-account=nobody", "--http-retry=0") // or a download is tried for minutes
	c.addNode("system")
	bothSay := func(bundle, text string) {
		t.Helper()
		aicr(t, "install --yes "+bundle)
		statusSays(t, 1, text)
		exits(t, 2, words("install --wait --timeout 1s "+bundle), text)
	}

	build(t, "unpublished", fixture.NoOperator+", {name: skyhook-operator, version: v0.15.9}")
	bothSay("unpublished", "no 'skyhook-operator' chart with version matching 'v0.15.9' found")

	build(t, "published", fixture.NoOperator)
	bothSay("published", `User "system:serviceaccount:flux-system:nobody" cannot`)

	stop["source-controller"]()
	statusSays(t, 1, "Could not load chart")
	build(t, "next", fixture.NoOperator+", {name: skyhook-operator, version: v0.15.2}")
	bothSay("next", "source-controller has not handled HelmChart/flux-system/flux-system-skyhook-operator yet")
}

// The fixture agent stands in for the chart of kube-prometheus-stack, and its DaemonSet for the node exporter.
func TestAnUnreadyNodeExporterDoesNotHoldBackTheOperator(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("gpu-1", labelled...)
	c.kubelet.Fail(simulator.Failure{Node: "broken", Mode: simulator.Hang})
	c.addNode("broken")
	c.kubectl("cordon", "broken") // which only DaemonSets tolerate
	testenv.Write(t, "registry.yaml", strings.NewReplacer(
		"https://prometheus-community.github.io/helm-charts\n      defaultChart: kube-prometheus-stack\n      defaultVersion: 88.5.3",
		c.repository+"\n      defaultChart: agent\n      defaultVersion: 1.0.0",
	).Replace(testenv.Read(t, "registry.yaml")))
	build(t, "bundle", "{name: kube-prometheus-stack}, {name: gpu-operator, dependsOn: [kube-prometheus-stack]}")

	aicr(t, "install --wait --timeout 60s")
	c.runsOn([]string{"nvidia-driver-daemonset"}, "gpu-1")
	c.reaches(flux.HelmRelease.In(flux.DefaultNamespace, "kube-prometheus-stack"), "True")
	statusSays(t, 0, "DaemonSet/kube-prometheus-stack-node has 1 of 2 pods ready")
	assert.Contains(t, exits(t, 1, words("status --strict")).Out, "1 of 2 pods ready")

	// The broken node uses up maxUnavailable, so a change never reaches the other one.
	c.kubectl("rollout", "restart", "--namespace", "monitoring", "daemonset/kube-prometheus-stack-node")
	const stalled = "the rolling update of DaemonSet/kube-prometheus-stack-node has 1 pod left"
	statusSays(t, 1, stalled)
	exits(t, 2, words("install --wait --timeout 3s"), stalled)
}
