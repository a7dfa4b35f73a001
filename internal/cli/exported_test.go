package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// clusterWithExport has the record of an export for deployer, in that deployer's namespace.
func clusterWithExport(t *testing.T, deployer string) *fakeapi.Server {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install bundle --export out --deployer "+deployer)
	cluster.Add(testenv.Read(t, "out/aicr-record.yaml"))
	return cluster
}

func TestInstallLeavesAStackToArgoCD(t *testing.T) {
	cluster := clusterWithExport(t, "argocd")
	for _, command := range []string{"install", "install bundle", "install bundle --adopt"} {
		assert.Regexp(t, "(?s)argocd deploys this stack.*--export out", clitest.Run(t, 2, command).Stderr, command)
	}
	assert.Empty(t, cluster.TakeWrites())
}

func TestInstallTakesAHelmExportOnlyWithAdopt(t *testing.T) {
	cluster := clusterWithExport(t, "helm")
	assert.Regexp(t, "(?s)helm deploys this stack.*--adopt", clitest.Run(t, 2, "install bundle").Stderr)
	assert.Empty(t, cluster.TakeWrites())

	cluster.Add(helmSecret(t, "{name: agent, namespace: agent, chart: {metadata: {name: agent}}}"))
	adopted := clitest.Run(t, 0, "install bundle --adopt").Stderr
	assert.Contains(t, adopted, "Flux takes over the Helm release agent")
	assert.Contains(t, adopted, "kubectl delete configmap aicr-record -n kube-system")
	assert.NotNil(t, cluster.Get(record.Ref("flux-system")))
	clitest.Run(t, 0, "install")
}

func TestStatusLooksForTheApplicationThatAppliesAnExport(t *testing.T) {
	cluster := clusterWithExport(t, "argocd")
	assert.Contains(t, clitest.Run(t, 1, "status").Out, "could not check what applies the export")
	for name, want := range map[string]string{"apps": "Application/argocd/apps", "team_apps": "Application/team/apps"} {
		cluster.Patch(record.Ref("argocd"), "metadata: {annotations: {"+argo.TrackingAnnotation+": '"+name+":/ConfigMap:argocd/aicr-record'}}")
		assert.Contains(t, clitest.Run(t, 1, "status").Out, want+" is Missing")
	}
}
