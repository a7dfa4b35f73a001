package cli_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestSharingByHandIsCheckedLiveAndFromASnapshot(t *testing.T) {
	const labels = enginetest.GPU + " " + gpuoperator.PluginConfigLabel
	cluster := fakeCluster(t, "a "+labels+"=four", "b "+labels+"=two")
	faults := func(line string) (messages []string) {
		t.Helper()
		for _, f := range findingsOf(t, line) {
			if f.Kind == compat.UnworkableSharing {
				messages = append(messages, f.Message)
			}
		}
		return messages
	}
	want := []string{
		"the label nvidia.com/device-plugin.config=two names a key that the device plugin's ConfigMap lacks, so it does not start on these nodes",
		"the device plugin ignores timeSlicing in its configuration four, as it is at the wrong level",
	}
	cluster.Add(`{apiVersion: v1, kind: ConfigMap, metadata: {name: mine, namespace: gpu-operator},
data: {four: "{version: v1, timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 4}]}}"}}`)
	cluster.Add(`{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy},
spec: {devicePlugin: {config: {name: mine}}}, status: {state: ready, namespace: gpu-operator}}`)
	clitest.Run(t, 0, "snapshot -o plain.yaml")
	assert.ElementsMatch(t, want, faults("status"), "without a record")
	assert.ElementsMatch(t, want, faults("status --snapshot plain.yaml"))

	cluster.Remove(gpuoperator.ClusterPolicy.In("", "cluster-policy"))
	clitest.Run(t, 0, "bundle --dynamic all", clitest.Fixture()...)
	const named = " --set gpu-operator:devicePlugin.config.name=mine"
	assert.ElementsMatch(t, want, faults("check bundle"+named))
	assert.Contains(t, clitest.Try(t.Context(), "install", "bundle", "--set", "gpu-operator:devicePlugin.config.name=mine").Stderr, want[1])
	assert.Nil(t, cluster.Get(operatorRelease), "install refuses it")

	cluster.Remove(object.ConfigMap.In("gpu-operator", "mine"))
	assert.Contains(t, clitest.Run(t, 1, "check bundle"+named).Out, "ConfigMap/gpu-operator/mine is needed by")
}

func TestLabelAsksBeforeItChangesAMIGProfile(t *testing.T) {
	cluster := fakeCluster(t, "a pool=a nvidia.com/gpu.product=NVIDIA-A30 "+enginetest.GPU)
	profile := func() string { return cluster.Get(object.Node.In("", "a")).Label(gpuoperator.MIGConfigLabel) }
	clitest.Run(t, 0, "install bundle --export git --share pool=a:mig=all-1g.6gb")
	assert.Contains(t, clitest.Run(t, 2, "label git").Stderr, "changes the MIG profile of a from all-disabled to all-1g.6gb")
	assert.Empty(t, profile())
	clitest.Run(t, 0, "label git --yes")
	assert.Equal(t, "all-1g.6gb", profile())

	clitest.Run(t, 0, "install --export git --share pool=a-")
	clitest.Run(t, 0, "label git --yes")
	assert.Equal(t, gpuoperator.NoMIG, profile())
}

func TestLabelWaitsForAPoolsConfiguration(t *testing.T) {
	cluster := fakeCluster(t, "a pool=a "+enginetest.GPU, "b pool=b nvidia.com/mig.capable=false "+enginetest.GPU)
	cluster.Add(`{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy},
spec: {devicePlugin: {config: {name: earlier}}}}`)
	clitest.Run(t, 0, "bundle --dynamic all", clitest.Fixture()...)
	clitest.Run(t, 0, "install bundle --export git --share pool=a:time-slicing=4")
	assert.Contains(t, clitest.Run(t, 1, "label git").Out, "only once the change is applied")
	assert.Empty(t, cluster.Get(object.Node.In("", "a")).Label(gpuoperator.PluginConfigLabel))

	name := regexp.MustCompile(`device-plugin-config-\w+`).FindString(testenv.Read(t, "git/gpu-operator/site-values.yaml"))
	cluster.Patch(gpuoperator.ClusterPolicy.In("", "cluster-policy"), "spec: {devicePlugin: {config: {name: "+name+"}}}")
	clitest.Run(t, 0, "label git")
	assert.NotEmpty(t, cluster.Get(object.Node.In("", "a")).Label(gpuoperator.PluginConfigLabel))

	clitest.Run(t, 0, "install --export git --share pool=b:mig=all-1g.6gb")
	assert.Contains(t, clitest.Run(t, 1, "label git --dry-run").Out, "have no MIG", "an export without nodes could not see that")
}

func TestUninstallLeavesTheProfileOfGPUsThatStayDivided(t *testing.T) {
	cluster := fakeCluster(t, "a pool=a nvidia.com/gpu.product=NVIDIA-A30 "+enginetest.GPU)
	clitest.Run(t, 0, "install --share pool=a:mig=all-1g.6gb --yes")
	assert.Contains(t, clitest.Run(t, 0, "uninstall --yes").Stderr, "the GPUs of a stay divided")
	left := cluster.Get(object.Node.In("", "a"))
	assert.Equal(t, "all-1g.6gb", left.Label(gpuoperator.MIGConfigLabel))
	assert.Empty(t, left.Meta().Annotations)
}
