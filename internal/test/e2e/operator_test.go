package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// With AICR_GPU_OPERATOR, this runs against the real operator and its real chart.
func TestExcludedNodesAndGPUClients(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	installed := c.startOperator()
	c.addNode("k8s-gpu", "gpu")
	c.addNode("k8s-cluster", "gpu", "legacy-gpu=true")
	c.kubectl("create", "namespace", "monitoring")
	health := daemonSet("monitoring", "gpu-health", values.Map{"nodeSelector": values.Map{"kubernetes.io/os": "linux"}})
	c.apply(string(values.JSON(health)))
	build(t, "bundle", "")

	w := c.wire()
	r := w.run(t, -1, "install --exclude-nodes legacy-gpu=true --gpu-client ds/monitoring/gpu-health")
	require.Equal(t, 0, r.Status, r)
	assert.Regexp(t, `(?s)nodes/k8s-cluster.*helmreleases/gpu-operator`, strings.Join(w.writes, "\n"),
		"the exclusion comes before the operator")
	assert.NotContains(t, w.writes, "PATCH /api/v1/nodes/k8s-gpu")
	assert.Contains(t, r.Stderr, "daemonset/monitoring/gpu-health is left for a later run")
	c.runsOn([]string{"gpu-health"}, "k8s-cluster", "k8s-gpu")
	installed()
	c.awaitLabel("k8s-cluster", gpuoperator.PresentLabel, "true")
	c.runsOn(operands, "k8s-gpu")

	aicr(t, "install")
	assert.Equal(t, values.Map{"kubernetes.io/os": "linux", gpuoperator.ClientLabel: "true"}, c.selectorOf(health.Ref()))
	c.runsOn([]string{"gpu-health"}, "k8s-gpu")

	// This is what the driver manager does around a driver reload.
	c.kubectl("label", "node", "k8s-gpu", "--overwrite", gpuoperator.ClientLabel+"=paused-for-driver-upgrade")
	c.runsOn([]string{"gpu-health"})
	assert.Contains(t, aicr(t, "install --deploy-label !legacy-gpu:dcgm-exporter=false").Stderr, "in the middle of a driver upgrade")
	assert.Equal(t, "true", c.nodeLabels("k8s-gpu")[gpuoperator.DeployPrefix+"dcgm-exporter"])
	c.kubectl("label", "node", "k8s-gpu", "--overwrite", gpuoperator.ClientLabel+"=true")
	c.runsOn([]string{"gpu-health"}, "k8s-gpu")

	aicr(t, "install --exclude-nodes legacy-gpu=true- --deploy-label !legacy-gpu:dcgm-exporter-")
	c.runsOn(operands, "k8s-cluster", "k8s-gpu")

	// The operator strips a user's own label from an excluded node, and removing the exclusion gives it back.
	c.kubectl("label", "node", "k8s-cluster", "--overwrite", gpuoperator.DeployPrefix+"dcgm-exporter=false")
	testenv.Eventually(t, func() error {
		r := clitest.Exec(t, "install", "--exclude-nodes", "legacy-gpu=true")
		if c.nodeLabels("k8s-cluster")[gpuoperator.OperandsLabel] != "false" {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	c.awaitLabel("k8s-cluster", gpuoperator.DeployPrefix+"dcgm-exporter", nil)
	c.runsOn(operands, "k8s-gpu")
	testenv.Eventually(t, func() error {
		r := clitest.Exec(t, words("install --exclude-nodes legacy-gpu=true- --gpu-client ds/monitoring/gpu-health-")...)
		if c.nodeLabels("k8s-cluster")[gpuoperator.OperandsLabel] != nil {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	c.runsOn([]string{"nvidia-driver-daemonset", "gpu-health"}, "k8s-cluster", "k8s-gpu")
	c.runsOn([]string{"nvidia-dcgm-exporter"}, "k8s-gpu")
	assert.Equal(t, values.Map{"kubernetes.io/os": "linux"}, c.selectorOf(health.Ref()))
}
