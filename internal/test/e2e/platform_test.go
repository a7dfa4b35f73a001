package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestAPlatformIsRecordedAndUndone(t *testing.T) {
	t.Parallel()
	const socket = "/var/snap/microk8s/common/run/containerd.sock"
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("gpu", append(discovered, "microk8s.io/cluster=true")...)
	toolkit := func() string {
		return testenv.Run(t, "kubectl", "get", "clusterpolicy", "cluster-policy", "--output", "jsonpath={.spec.toolkit}")
	}
	aicr(t, "bundle --registry registry.yaml --dynamic platform")
	assert.Contains(t, clitest.Run(t, 1, "install --wait --timeout 60s").Out, "--platform microk8s")
	assert.NotContains(t, toolkit(), socket)

	assert.NotContains(t, aicr(t, "install --wait --timeout 60s --yes --platform microk8s").Stderr, "shows the platform")
	aicr(t, "install --wait --timeout 60s")
	aicr(t, "status")
	assert.Contains(t, toolkit(), socket)

	clitest.Run(t, 1, "install --wait --timeout 60s --yes --platform microk8s-")
	assert.NotContains(t, toolkit(), socket)
}
