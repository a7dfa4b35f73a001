package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

func TestInstallScriptLabelsBeforeAnyRelease(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	require.NoError(t, installAicr())
	c.addNode("old", append([]string{"pool=old"}, labelled...)...)
	c.addNode("new", "gpu", "pool=image")
	health := daemonSet("default", "gpu-health", values.Map{"nodeSelector": values.Map{"keep": "me"}})
	c.apply(string(values.JSON(health)))
	c.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ml, namespace: default}}`)
	c.apply(`{apiVersion: v1, kind: Pod, metadata: {name: trainer, namespace: default},
      spec: {nodeName: old, serviceAccountName: ml, containers: [{name: main, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}`)
	c.kubectl("patch", "pod", "trainer", "--subresource", "status", "--patch", `{"status": {"phase": "Running"}}`)
	build(t, "bundle", "")
	aicr(t, "install --deployer helm --export out --exclude-nodes pool=old --deploy-label pool=image:driver=false "+
		"--gpu-client ds/default/gpu-health")
	testenv.Run(t, "shellcheck", "out/install.sh")

	_, err := testenv.Try(t, "env", "WAIT=false", "sh", "out/install.sh")
	require.ErrorContains(t, err, "default/trainer")
	assert.Zero(t, c.revisions("gpu-operator"))
	assert.NotContains(t, c.nodeLabels("old"), gpuoperator.OperandsLabel)

	// What waits for the operator's labels must not keep the operator from being installed.
	testenv.Run(t, "env", "WAIT=false", "sh", "out/install.sh", "--yes")
	assert.Equal(t, 1, c.revisions("gpu-operator"))
	assert.Equal(t, "false", c.nodeLabels("old")[gpuoperator.OperandsLabel])
	exits(t, 1, words("label"))

	c.kubectl("label", "node", "new", gpuoperator.PresentLabel+"=true", gpuoperator.ClientLabel+"=true")
	aicr(t, "label")
	assert.Equal(t, "false", c.nodeLabels("new")[gpuoperator.DeployPrefix+"driver"])
	assert.Contains(t, c.selectorOf(health.Ref()), gpuoperator.ClientLabel)
}
