package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
)

// driverSet is the driver's live DaemonSet, with a pod that is ready on each of nodes.
func driverSet(tolerations string, nodes ...string) string {
	text := fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nvidia-driver-daemonset, namespace: gpu-operator},
spec: {template: {spec: {tolerations: [%s], nodeSelector: {nvidia.com/gpu.deploy.driver: "true"}, containers: [{image: driver}]}}},
status: {observedGeneration: 9, desiredNumberScheduled: %d, updatedNumberScheduled: %[2]d, numberReady: %[2]d}}`, tolerations, len(nodes))
	for _, name := range nodes {
		text += fmt.Sprintf(`
---
{apiVersion: v1, kind: Pod, metadata: {name: driver-%s, namespace: gpu-operator, labels: {app: nvidia-driver-daemonset}},
spec: {nodeName: %[1]s}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, name)
	}
	return text
}

func TestStatusAndWaitNameTheSourceThatIsNotReady(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	bothSay := func(text string) {
		t.Helper()
		assert.Contains(t, strings.Join(strings.Fields(clitest.Run(t, 1, "status").Out), " "), text)
		assert.Contains(t, clitest.Run(t, 2, "install --wait --timeout 1ms").Stderr, text)
	}
	cluster.Patch(operatorRelease, `status: {observedGeneration: -1, helmChart: flux-system/chart,
conditions: [{type: Ready, status: "False", observedGeneration: 99, reason: SourceNotReady, message: no artifact}]}`)
	bothSay("Progressing: no artifact; source-controller has not handled HelmRepository/flux-system/gpu-operator yet")

	repository := flux.HelmRepository.In("flux-system", "gpu-operator")
	cluster.Patch(repository, `status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`)
	cluster.Add(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: chart, namespace: flux-system},
status: {conditions: [{type: Ready, status: "False", message: no such version}]}}`)
	bothSay("no artifact; HelmChart/flux-system/chart is not ready: no such version")

	cluster.Forbid("chart", "nvidiadrivers")
	bothSay("no artifact (without permission to get HelmChart/flux-system/chart, it was not checked)")

	becomeReady(cluster)
	clitest.Run(t, 0, "status --strict")
	cluster.Patch(repository, `status: {conditions: [{type: Ready, status: "False", message: unauthorized}]}`)
	assert.Contains(t, clitest.Run(t, 0, "status").Out, "gpu-operator runs, but HelmRepository/flux-system/gpu-operator is not ready")
	clitest.Run(t, 1, "status --strict")
}

func TestABlockedDriverIsNotReady(t *testing.T) {
	cluster := fakeCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	cluster.Add(driverSet(""))
	const why = "the driver is not ready on a: the taint team=x:NoSchedule keeps pods off GPU nodes"
	report := clitest.JSON[status.Report](t, clitest.Run(t, 1, "status --format json"))
	assert.Contains(t, clitest.Run(t, 1, "status").Out, why)
	assert.Equal(t, &status.Policy{Kind: "ClusterPolicy", State: "ready"}, report.Policy)
	assert.Equal(t, []string{"blocked a"}, kindsAndNodes(clitest.Errors(t, clitest.Run(t, 1, "install --wait --format json"))))
}

func TestStatusReportsDriversThatRunThanksToAHandPatch(t *testing.T) {
	cluster := fakeCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	clitest.Run(t, 0, "install --system-toleration infra:NoSchedule")
	becomeReady(cluster)
	cluster.Add(driverSet("{key: team, operator: Exists}", "a"))
	report := clitest.JSON[status.Report](t, clitest.Run(t, 1, "status --format json")) // the other DaemonSets have no such patch
	counts := health.Counts{Desired: 1, Updated: 1, Ready: 1}
	assert.True(t, report.Policy.Ready)
	assert.Equal(t, []health.Operand{{Name: "driver", DaemonSet: "nvidia-driver-daemonset", Counts: counts}}, report.Operands)
	assert.Equal(t, []health.Driver{{Kind: "ClusterPolicy", Name: "cluster-policy", State: "ready", Counts: counts}}, report.Drivers)
	assert.Equal(t, []status.SiteEntry{{Name: "system-toleration", Value: "infra:NoSchedule"}}, report.Site)
	for _, f := range clitest.Errors(t, clitest.Run(t, 1, "status --format json")) {
		assert.NotContains(t, f.Workloads, "DaemonSet/nvidia-driver-daemonset")
	}
}

func TestCheckAndStatusAgreeOnATaintedNodeInAnotherPool(t *testing.T) {
	cluster := fakeCluster(t, "a pool=a "+enginetest.GPU, "b pool=b team=x:NoSchedule "+enginetest.GPU)
	clitest.Run(t, 0, "install --node-selector pool=a")
	becomeReady(cluster)
	for _, command := range []string{"check", "status"} {
		assert.Contains(t, clitest.Run(t, 1, command).Out, "the taint team=x:NoSchedule keeps pods off GPU nodes", command)
	}
}

func TestStatusAndWaitReportWhatFluxDoesNotWaitFor(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	const metadata = "metadata: {name: x, namespace: agent, " +
		"annotations: {meta.helm.sh/release-name: agent, meta.helm.sh/release-namespace: agent}}"
	cluster.Add("{apiVersion: apps/v1, kind: DaemonSet, " + metadata + ", status: {desiredNumberScheduled: 2, numberReady: 1}}")
	assert.Contains(t, clitest.Run(t, 1, "status").Out, "DaemonSet/x has 1 of 2 pods ready")
	clitest.Run(t, 2, "install --wait --timeout 1ms")
	addNodes(t, cluster, "down node.kubernetes.io/unreachable:NoSchedule")
	assert.Contains(t, clitest.Run(t, 0, "status").Out, "DaemonSet/x has 1 of 2 pods ready")
	assert.Contains(t, clitest.Run(t, 0, "install --wait --timeout 1ms --format json").Out, "DaemonSet/x has 1 of 2 pods ready")

	const rolling = ", spec: {updateStrategy: {type: RollingUpdate}}, " +
		"status: {desiredNumberScheduled: 9, currentNumberScheduled: 9, updatedNumberScheduled: 1, numberReady: 8}}"
	cluster.Add("{apiVersion: apps/v1, kind: DaemonSet, " + strings.Replace(metadata, "name: x", "name: worker", 1) + rolling)
	assert.Contains(t, clitest.Run(t, 2, "install --wait --timeout 1ms").Stderr, "the rolling update of DaemonSet/worker has 8 pods left")

	cluster.Add("{apiVersion: apps/v1, kind: Deployment, " + metadata + ", spec: {replicas: 1}}")
	assert.Contains(t, clitest.Run(t, 1, "status").Out, "Deployment/x has no pod that is ready")
	assert.Contains(t, clitest.Run(t, 2, "install --wait --timeout 1ms").Stderr, "agent: Deployment/x has no pod that is ready")
}

func TestStatusAndInstallStayShortOnALargeCluster(t *testing.T) {
	cluster := fakeCluster(t)
	for i := range 3000 {
		cluster.Add(string(values.JSON(enginetest.NodeObject(t, fmt.Sprintf("n%d team-%d:NoSchedule %s", i, i%2000, enginetest.GPU)))))
	}
	short := func(r clitest.Result) string {
		t.Helper()
		assert.LessOrEqual(t, strings.Count(r.Out+r.Stderr, "\n"), 150)
		assert.Contains(t, r.Out+r.Stderr, "--format json has them all")
		return r.Out
	}
	short(clitest.Run(t, 0, "install"))
	becomeReady(cluster)
	short(clitest.Run(t, 1, "install --wait"))
	assert.True(t, strings.HasPrefix(short(clitest.Run(t, 1, "status")), "Findings\n"))
	assert.GreaterOrEqual(t, len(clitest.Errors(t, clitest.Run(t, 1, "status --format json"))), 2000)
}
