package cli_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

const healthDaemon = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: health, namespace: mon},
  spec: {template: {spec: {nodeSelector: {keep: me}}}}}`

const trainerOnOld = `{apiVersion: v1, kind: Pod, metadata: {name: trainer, namespace: ml}, status: {phase: Running},
  spec: {nodeName: old, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}`

var healthRef = object.DaemonSet.In("mon", "health")

func isExcluded(cluster *fakeapi.Server, name string) bool {
	return cluster.Get(object.Node.In("", name)).Label(gpuoperator.OperandsLabel) == "false"
}

func isClient(cluster *fakeapi.Server) bool {
	return cluster.Get(healthRef).Text("spec", "template", "spec", "nodeSelector", gpuoperator.ClientLabel) == "true"
}

// clusterToLabel has the GPU nodes old and new, and a workload that can become a GPU client.
func clusterToLabel(t *testing.T) *fakeapi.Server {
	cluster := fakeCluster(t, "old pool=old "+enginetest.GPU, "new "+enginetest.GPU)
	cluster.Add("{apiVersion: v1, kind: Namespace, metadata: {name: mon}}")
	cluster.Add(healthDaemon)
	return cluster
}

func TestLabelSetsAndUndoesBeforeAnExportIsApplied(t *testing.T) {
	for _, name := range deployer.Names() {
		t.Run(name, func(t *testing.T) {
			cluster := clusterToLabel(t)
			cluster.Forbid("helmreleases", "configmaps")
			clitest.Run(t, 0, "install --export out --exclude-nodes pool=old --gpu-client ds/mon/health --deployer "+name)
			assert.Contains(t, clitest.Run(t, 0, "label out --dry-run").Out, "old")
			assert.Empty(t, cluster.TakeWrites())

			clitest.Run(t, 0, "label out")
			assert.True(t, isExcluded(cluster, "old"))
			assert.False(t, isExcluded(cluster, "new"))
			assert.True(t, isClient(cluster))
			cluster.TakeWrites()
			clitest.Run(t, 0, "label out")
			assert.Empty(t, cluster.TakeWrites())

			clitest.Run(t, 0, "install --export out --exclude-nodes pool=old- --gpu-client ds/mon/health-")
			clitest.Run(t, 0, "label out")
			assert.False(t, isExcluded(cluster, "old"))
			assert.False(t, isClient(cluster))
		})
	}
}

func TestLabelGoesByTheRecordOfAnExport(t *testing.T) {
	cluster := clusterToLabel(t)
	clitest.Run(t, 2, "label")
	clitest.Run(t, 0, "install --export out --deployer argocd -n apps --exclude-nodes pool=old --gpu-client ds/mon/health")
	cluster.Add(testenv.Read(t, "out/aicr-record.yaml"))
	fix := regexp.MustCompile(`fix: aicr (label.*)`).FindStringSubmatch(clitest.Run(t, 1, "status -n apps --request-timeout 9s").Out)
	require.NotNil(t, fix)
	assert.Equal(t, "label --request-timeout 9s -n apps", fix[1])
	clitest.Run(t, 0, fix[1])
	assert.True(t, isExcluded(cluster, "old"))
	assert.True(t, isClient(cluster))

	clitest.Run(t, 0, "install --export out --exclude-nodes pool=old- --gpu-client ds/mon/health-")
	cluster.Add(testenv.Read(t, "out/aicr-record.yaml"))
	clitest.Run(t, 0, fix[1])
	assert.False(t, isExcluded(cluster, "old"))
	assert.False(t, isClient(cluster))
}

func TestLabelAsksBeforeItTakesTheDriverOffABusyNode(t *testing.T) {
	cluster := clusterToLabel(t)
	cluster.Add(trainerOnOld)
	clitest.Run(t, 0, "install --export out --exclude-nodes pool=old --yes")
	assert.Contains(t, clitest.Run(t, 2, "label out").Stderr, "ml/trainer")
	assert.Empty(t, cluster.TakeWrites())

	asked := clitest.Findings(t, clitest.Run(t, 0, "label out --yes --format json"), finding.Warning)
	require.Len(t, asked, 1)
	assert.True(t, asked[0].NeedsConsent)
	assert.Equal(t, []string{"old"}, asked[0].Nodes)
	assert.True(t, isExcluded(cluster, "old"))
}

func TestLabelAsksBeforeItLiftsAnExclusionThatTheFolderNeverHad(t *testing.T) {
	cluster := clusterToLabel(t)
	clitest.Run(t, 0, "install --export east --exclude-nodes pool=old")
	clitest.Run(t, 0, "install --export west")
	clitest.Run(t, 0, "label east")
	clitest.Run(t, 2, "label west")
	assert.True(t, isExcluded(cluster, "old"))
	clitest.Run(t, 0, "label west --yes")
	assert.False(t, isExcluded(cluster, "old"))
}

func TestLabelExits1WhereLabelsWait(t *testing.T) {
	cluster := clusterToLabel(t)
	cluster.Patch(object.Node.In("", "new"), "metadata: {labels: {pool: old, "+gpuoperator.UpgradeStateLabel+": drain-required}}")
	clitest.Run(t, 0, "install --export out --exclude-nodes pool=old")
	waiting := clitest.Errors(t, clitest.Run(t, 1, "label out --format json"))
	require.Len(t, waiting, 1)
	assert.Equal(t, plan.LabelsPending, waiting[0].Kind)
	assert.Equal(t, []string{"new"}, waiting[0].Nodes)
	assert.True(t, isExcluded(cluster, "old"))
}

func TestUninstallUndoesAClientThatLabelPatched(t *testing.T) {
	cluster := fakeCluster(t, "a nvidia.com/gpu.present=true")
	cluster.Add("{apiVersion: v1, kind: Namespace, metadata: {name: mon}}")
	cluster.Add(healthDaemon)
	clitest.Exec(t, "install", "--gpu-client", "ds/mon/health")
	require.False(t, isClient(cluster))
	cluster.Patch(object.Node.In("", "a"), "metadata: {labels: {"+gpuoperator.ClientLabel+": 'true'}}")
	clitest.Run(t, 0, "label")
	require.True(t, isClient(cluster))
	clitest.Run(t, 0, "uninstall --yes")
	assert.False(t, isClient(cluster))
}

func TestLabelRefuses(t *testing.T) {
	cluster := clusterToLabel(t)
	clitest.Run(t, 0, "install --export out --exclude-nodes pool=old")
	clitest.Run(t, 0, "bundle -o other", clitest.Fixture()...)
	require.NoError(t, os.Remove("out/aicr-record.yaml"))
	for _, c := range []struct{ line, want string }{
		{"label bundle", "holds no export"},
		{"label out", "--bundle"},
		{"label out --bundle other", "--bundle"},
		{"label out -n other", "--namespace"},
		{"label --bundle bundle", "EXPORT-DIR"},
	} {
		assert.Contains(t, clitest.Run(t, 2, c.line).Stderr, c.want, c.line)
	}
	assert.Empty(t, cluster.TakeWrites())
	clitest.Run(t, 0, "label out --bundle bundle")
	assert.True(t, isExcluded(cluster, "old"))
}

func TestAnExportRemovesTheLabelScriptOfAStoredOne(t *testing.T) {
	for _, version := range []string{"v1", "v1-extended"} {
		t.Run(version, func(t *testing.T) {
			fakeCluster(t)
			require.NoError(t, os.CopyFS("out", os.DirFS(testenv.Path("testdata", "formats", version, "export"))))
			stored := testenv.Path("testdata", "formats", version, "bundle.tgz")
			assert.Less(t, clitest.Exec(t, "label", "out", "--dry-run", "--bundle", stored).Status, 2)
			require.FileExists(t, "out/label-cluster.sh")
			clitest.Run(t, 0, "install --export out --yes", stored)
			assert.NoFileExists(t, "out/label-cluster.sh")
		})
	}
}

func TestLabelAsksAboutTheDriverThatRunsThoughTheExportHasNone(t *testing.T) {
	cluster := clusterToLabel(t)
	cluster.Add(trainerOnOld)
	clitest.Run(t, 0, "bundle --from bundle --set gpu-operator:driver.enabled=false --output without")
	clitest.Run(t, 0, "install without --export out --exclude-nodes pool=old")
	assert.Empty(t, clitest.Findings(t, clitest.Run(t, 0, "label out --dry-run --format json"), finding.Warning), "the driver is the host's")

	cluster.Add("{apiVersion: v1, kind: Namespace, metadata: {name: gpu-operator}}")
	cluster.Add(`{apiVersion: v1, kind: Pod, spec: {nodeName: old},
      metadata: {name: driver, namespace: gpu-operator, labels: {app.kubernetes.io/component: nvidia-driver}}}`)
	assert.Contains(t, clitest.Run(t, 2, "label out").Stderr, "ml/trainer")
	assert.False(t, isExcluded(cluster, "old"))
}

func TestLabelWritesNothingWhereTheJudgementRefuses(t *testing.T) {
	cluster := fakeCluster(t, "old pool=old "+enginetest.GPU, "both pool=a team=x "+enginetest.GPU)
	cluster.Add(trainerOnOld)
	clitest.Run(t, 0, "bundle --from bundle --dynamic drivers --output pools")
	clitest.Run(t, 0, "install pools --export out --exclude-nodes pool=old --driver pool=a:580.1.0 --driver team=x:580.2.0")
	assert.Contains(t, clitest.Run(t, 2, "label out").Stderr, "overlap on both")
	assert.Empty(t, cluster.TakeWrites())
}
