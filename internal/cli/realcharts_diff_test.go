package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

func TestNoRecipeDiffersFromItself(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	for _, name := range recipe.Builtin() {
		clitest.Run(t, 0, "bundle --dynamic-tolerations all --recipe "+name)
		assert.Equal(t, "No changes.\n", clitest.Run(t, 0, "diff bundle bundle").Out)
	}
}

func TestAGeneratedPasswordIsNoChange(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	// Grafana generates a password on each run, and a value that no template reads forces a rendering.
	clitest.Run(t, 0, "bundle --recipe inference --output a")
	clitest.Run(t, 0, "bundle --recipe inference --output b --set prometheus:unread=1")
	assert.Regexp(t, `^Values and site\n  kube-prometheus-stack: unread  \+ 1\n\nNotes\n.*\n$`, clitest.Run(t, 1, "diff a b").Out)
}

func TestDiffHidesValuesThatEndUpInSecrets(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	clitest.Run(t, 0, "bundle --recipe inference --output a")
	clitest.Run(t, 0, "bundle --recipe inference --output b",
		"--allow-secret", "prometheus:grafana.envRenderSecret", "--allow-secret", "prometheus:prometheus.extraSecret",
		"--set", "prometheus:grafana.envRenderSecret.DB=LEAK,prometheus.extraSecret.name=x,prometheus.extraSecret.data.auth=foo:LEAK")
	assert.NotContains(t, clitest.Run(t, 1, "diff a b").Out, "LEAK")
}

func TestDiffNamesOnlyTheOperandsThatRestart(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	clitest.Run(t, 0, "bundle --recipe inference --output a")
	clitest.Run(t, 0, "bundle --recipe inference --output b --set gpu-operator:mig.strategy=mixed,driver.upgradePolicy.maxParallelUpgrades=2")
	warnings, rest, _ := strings.Cut(clitest.Run(t, 1, "diff a b").Out, "\n\n")
	restarts, _, _ := strings.Cut(rest, "\n\n")
	assert.Contains(t, warnings, "changes the MIG strategy")
	assert.Contains(t, restarts, "nvidia-device-plugin-daemonset")
	assert.NotContains(t, restarts, "driver")
}

func TestTheOperatorBumpOnTheRealCharts(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	clitest.Run(t, 0, "bundle --output old", atVersion(t, "v24.6.2"))
	clitest.Run(t, 0, "bundle --output new", atVersion(t, "v24.9.0"))
	whole := clitest.Run(t, 1, "diff old new").Out
	opening := strings.Join(strings.Fields(strings.Join(strings.Split(whole, "\n")[:60], " ")), " ")
	for _, fact := range []string{
		`narrowed from the cluster to the namespace gpu-operator for: events, leases\S+ ` +
			`services [^:]*prometheusrules\S+ servicemonitors[^:]*controllerrevisions`,
		`gains in the namespace gpu-operator: endpoints, services/finalizers`,
		`gains in the namespace gpu-operator what it keeps across the cluster: pods, pods/eviction`,
		`new pre-upgrade hook: ClusterRole/\S+ ClusterRoleBinding/\S+ ` +
			`Job/gpu-operator-upgrade-crd, ServiceAccount/gpu-operator-upgrade-crd-hook-sa`,
		`Job/gpu-operator-upgrade-crd takes operator.tolerations, so a taint on system nodes .* can hang the upgrade`,
		`/driver 550.90.07 → 550.127.05`, `k8s-driver-manager v0.6.10 → v0.7.0`, `k8s-device-plugin v0.16.2-ubi8 → v0.17.0-ubi9`,
		`dcgm-exporter 3.3.7-3.5.0\S* → 3.3.8-3.6.0`, `k8s-mig-manager v0.8.0\S* → v0.10.0`,
	} {
		assert.Regexp(t, fact, opening)
	}
	assert.NotContains(t, whole, "helm.sh/chart")
	clitest.Run(t, 0, "bundle --output newer", atVersion(t, "v25.10.1"))
	assert.Regexp(t, `clusterpolicies.nvidia.com gains \d+ fields`, clitest.Run(t, 1, "diff new newer").Out)
}
