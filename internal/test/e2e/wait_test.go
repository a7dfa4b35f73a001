package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
)

func TestWaitIgnoresAStaleReady(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.installBaseline()
	for _, release := range c.list(flux.HelmRelease, "") {
		c.setCondition(release, "Ready", "UpgradeSucceeded", "ok")
	}
	assert.NotContains(t, exits(t, 2, words("install --wait --timeout 1s"), "the cluster has no ClusterPolicy").Stderr, "Progressing")
	generation := c.release("gpu-operator").Int("metadata", "generation")
	exits(t, 2, words("install --toleration pool=blue:NoSchedule --wait --timeout 1s"),
		"gave up waiting", "gpu-operator: Progressing: Flux has not handled the latest change yet")
	assert.Equal(t, generation, c.release("gpu-operator").Int("metadata", "generation"))
}

func TestWaitWantsTheDriversNewImage(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	stopOperator := c.startSimulatedOperator()
	c.addNode("gpu-1", labelled...)
	build(t, "bundle", "")
	aicr(t, "install --wait")
	stopOperator() // from here on, the cluster looks as if the operator had yet to act
	containers := []any{values.Map{"name": "main", "image": "old.example.com/driver:580.1.0"}}
	stale := values.Map{"spec": values.Map{"template": values.Map{"spec": values.Map{"containers": containers}}}}
	require.NoError(t, c.api.Patch(t.Context(), object.DaemonSet.In("gpu-operator", "nvidia-driver-daemonset"), stale))
	exits(t, 2, words("install --wait --timeout 3s"), "the operator has not updated the driver's DaemonSet yet")
}
