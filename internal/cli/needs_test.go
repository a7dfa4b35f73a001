package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// findingsAbout runs a command, and returns its findings about one subject.
func findingsAbout(t *testing.T, line, subject string) (about []wording.Printed) {
	t.Helper()
	for _, f := range findingsOf(t, line) {
		if len(f.Subjects) > 0 && f.Subjects[0] == subject {
			about = append(about, f)
		}
	}
	return about
}

func severitiesAbout(t *testing.T, line, subject string) (severities []finding.Severity) {
	t.Helper()
	for _, f := range findingsAbout(t, line, subject) {
		severities = append(severities, f.Severity)
	}
	return severities
}

func clusterWithAStack(t *testing.T) *fakeapi.Server {
	clitest.Workspace(t, testenv.Charts(t))
	cluster := fakeapi.Start(t)
	cluster.Add("{apiVersion: v1, kind: Node, metadata: {name: system, labels: {kubernetes.io/os: linux}}}")
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	clitest.Run(t, 0, "install")
	return cluster
}

func TestTheClusterIsAskedForWhatPodsName(t *testing.T) {
	const repos = "ConfigMap/gpu-operator/repos"
	cluster := clusterWithAStack(t)
	saveNodes(t, "system kubernetes.io/arch=amd64")
	clitest.Run(t, 0, "bundle --set gpu-operator:driver.repoConfig.configMapName=repos", clitest.Fixture()...)
	commands := []string{"check bundle", "diff bundle"}

	for _, command := range commands {
		assert.Equal(t, []finding.Severity{finding.Error}, severitiesAbout(t, command, repos), command)
	}
	assert.Equal(t, []finding.Severity{finding.Note}, severitiesAbout(t, "check bundle --nodes nodes.yaml", repos))
	cluster.Forbid("repos")
	for _, command := range commands {
		assert.Equal(t, []finding.Severity{finding.Note}, severitiesAbout(t, command, repos), command)
	}
	cluster.Fail(nil)
	cluster.Add("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gpu-operator, name: repos}}")
	for _, command := range commands {
		assert.Empty(t, findingsAbout(t, command, repos), command)
	}
}

func TestCheckAndDiffAgreeOnAValueThatCannotWork(t *testing.T) {
	clusterWithAStack(t)
	clitest.Run(t, 0, "bundle --dynamic drivers --set gpu-operator:driver.livenessProbe.periodSeconds=5", clitest.Fixture()...)
	for _, command := range []string{"check bundle", "diff bundle"} {
		assert.Contains(t, severitiesAbout(t, command, "driver.livenessProbe"), finding.Error, command)
		assert.NotContains(t, severitiesAbout(t, command+" --driver pool=a:580.173.02", "driver.livenessProbe"), finding.Error, command)
	}
}

func TestTheRealChartsNameTheOperatorsRuntimeClass(t *testing.T) {
	const class = "RuntimeClass/nvidia"
	clitest.Workspace(t, testenv.RealCharts(t))
	saveNodes(t, "system kubernetes.io/arch=amd64")
	clitest.Run(t, 0, "bundle --recipe training --dynamic gpu-operator:operator.runtimeClass --dynamic gpu-operator:cdi")

	for _, site := range []string{"--set gpu-operator:operator.runtimeClass=gpu", "--set gpu-operator:cdi.nriPluginEnabled=true"} {
		found := findingsAbout(t, "check bundle --nodes nodes.yaml "+site, class)
		require.Len(t, found, 1, site)
		f := found[0]
		assert.Equal(t, []any{compat.MissingObject, finding.Error, "nvsentinel"}, []any{f.Kind, f.Severity, f.Component})
		if f.Fix.BundleCommand != "" {
			clitest.Run(t, 0, "", shellWords(t, f.Fix.BundleCommand)[1:]...)
		}
		fixed := "check --nodes nodes.yaml" + strings.TrimPrefix(f.Fix.Command, "aicr install")
		assert.Empty(t, findingsAbout(t, fixed, class), site)
	}
}

func TestWhatTheRealChartRefusesIsAFinding(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	saveNodes(t, "system kubernetes.io/arch=amd64")
	for _, set := range []string{
		"cdi.nriPluginEnabled=true,cdi.enabled=false", "cdi.nriPluginEnabled=true,toolkit.enabled=false",
		"devicePlugin.config.create=true,devicePlugin.config.name=a", "devicePlugin.config.create=true,devicePlugin.config.data.a=b",
		"gpuCluster.deployCR=true,driver.enabled=false", "gpuCluster.deployCR=true,clusterPolicy.deployCR=false",
	} {
		t.Run(set, func(t *testing.T) {
			clitest.Run(t, 0, "bundle --set gpu-operator:"+strings.ReplaceAll(set, ",", " --set gpu-operator:"))
			r := clitest.Run(t, 1, "check --nodes nodes.yaml --format json")
			found := clitest.Errors(t, r)
			require.Len(t, found, 1)
			assert.Equal(t, compat.UnworkableValue, found[0].Kind)
			assert.Contains(t, r.Out, "its chart refuses")
		})
	}
}

func TestInstallRefusesWhatCannotWork(t *testing.T) {
	cluster := clusterWithAStack(t)
	for _, value := range []string{"livenessProbe.periodSeconds=5", "certConfig.name=absent"} {
		clitest.Run(t, 0, "bundle --set gpu-operator:driver."+value, clitest.Fixture()...)
		cluster.TakeWrites()
		assert.Contains(t, clitest.Run(t, 2, "install bundle --yes").Stderr, "fix:", value)
		assert.Empty(t, cluster.TakeWrites(), value)
	}
}

func TestTheFixesForValuesThatCannotWork(t *testing.T) {
	const (
		probe = "gpu-operator:driver.livenessProbe"
		nri   = "--set gpu-operator:cdi.nriPluginEnabled=true --set gpu-operator:cdi.enabled=false"
	)
	testFixes(t, []fixCase{
		{name: "a baked probe", kind: compat.UnworkableValue, command: "check", bundle: "--set " + probe + ".periodSeconds=5",
			wantFix: "--set " + probe + "=null"},
		{name: "a site's probe", kind: compat.UnworkableValue, command: "check", bundle: "--dynamic " + probe,
			site: "--set " + probe + ".periodSeconds=5"},
		{name: "a baked switch", kind: compat.UnworkableValue, command: "check", bundle: nri, wantFix: "cdi.nriPluginEnabled=false"},
		{name: "a pace", kind: compat.UnworkableValue, command: "check", bundle: "--dynamic gpu-operator:driver.upgradePolicy",
			site: "--set gpu-operator:driver.upgradePolicy.maxUnavailable=half", wantFix: "maxUnavailable=25%"},
	})
}
