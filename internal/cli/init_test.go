package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/command/scaffold"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// contextsOf points KUBECONFIG at a context for each server. The first is the current one.
func contextsOf(t *testing.T, names []string, servers ...*fakeapi.Server) {
	var files []string
	for i, server := range servers {
		file := testenv.Kubeconfig(t, server.URL, "none")
		files = append(files, testenv.Write(t, file, strings.ReplaceAll(testenv.Read(t, file), `"test"`, `"`+names[i]+`"`)))
	}
	t.Setenv("KUBECONFIG", strings.Join(files, string(os.PathListSeparator)))
}

// addOperatorRelease adds the GPU Operator as plain Helm has installed it.
func addOperatorRelease(t *testing.T, cluster *fakeapi.Server, name, version, config string) {
	const format = "{name: %s, namespace: gpu-operator, version: 1, info: {status: deployed}, " +
		"chart: {metadata: {name: gpu-operator, version: %s}}, config: {%s}}"
	cluster.Add(strings.Replace(helmSecret(t, fmt.Sprintf(format, name, version, config)), "namespace: agent", "namespace: gpu-operator", 1))
}

const (
	gpuToleration  = "{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}"
	teamToleration = "{key: team, operator: Exists, effect: NoSchedule}"
	tolerantValues = "daemonsets: {tolerations: [" + gpuToleration + ", " + teamToleration + "]}, " +
		"node-feature-discovery: {worker: {tolerations: [" + teamToleration + "]}}"
)

// runAll runs each of the printed commands, which must succeed.
func runAll(t *testing.T, commands []string) {
	for _, line := range commands {
		if strings.HasPrefix(line, "aicr fleet install") {
			line += " --yes --timeout 10s"
		}
		clitest.Run(t, 0, strings.TrimPrefix(line, "aicr "))
	}
}

func TestInitWritesARepositoryThatAdoptsWhatRuns(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	east, west := fakeapi.Start(t), fakeapi.Start(t)
	addNodes(t, east, "system", "a team=x:NoSchedule "+enginetest.GPU, "b "+enginetest.GPU)
	addNodes(t, west, "system", "a "+enginetest.GPU)
	addOperatorRelease(t, east, "gpu-operator-1700", "v26.7.0", "dcgm: {enabled: true}, driver: {version: 580.82.07}, "+tolerantValues)
	addOperatorRelease(t, west, "gpu-operator", "v26.7.0", "dcgm: {enabled: true}")
	const arn = "arn:aws:eks:us-east-1:1234:cluster/East"
	contextsOf(t, []string{arn, "west"}, east, west)

	written := clitest.JSON[scaffold.Report](t, clitest.Run(t, 0, "init --format json --context west --context "+arn))
	assert.Empty(t, slices.Concat(east.TakeWrites(), west.TakeWrites()))
	assert.Equal(t, []scaffold.Cluster{
		{Name: "west", Context: "west", Wave: "canary", GPUNodes: 1, Runs: []string{"gpu-operator v26.7.0"}},
		{Name: "east", Context: arn, Wave: "rest", GPUNodes: 2, Runs: []string{"gpu-operator v26.7.0"}},
	}, written.Clusters)
	assert.Contains(t, testenv.Read(t, "sites/shared.yaml"), "enabled: true")
	assert.NotContains(t, testenv.Read(t, "sites/east.yaml")+testenv.Read(t, "sites/west.yaml"), "dcgm")
	assert.Regexp(t, `(?s)580\.82\.07.*gpu-operator: gpu-operator-1700`, testenv.Read(t, "sites/east.yaml"))
	for _, file := range []string{"recipe.yaml", "fleet.yaml", "sites/east.yaml"} {
		schema := regexp.MustCompile(`^# yaml-language-server: \$schema=(\S+)`).FindStringSubmatch(testenv.Read(t, file))
		assert.FileExists(t, filepath.Join(filepath.Dir(file), schema[1]))
	}

	keepReady(east)
	keepReady(west)
	runAll(t, written.Next[:3])
	assert.Contains(t, clitest.Run(t, 2, "fleet install ./bundle --yes").Stderr, "add --adopt")
	runAll(t, written.Next[3:])
	assert.Equal(t, "gpu-operator-1700", east.Get(operatorRelease).Text("spec", "releaseName"))
	assert.Regexp(t, `^No changes`, clitest.Run(t, 0, "fleet diff ./bundle").Out)
	clitest.Run(t, 0, "fleet diff ./bundle --live")
}

func TestInitSaysWhatItCannotReproduceAndStoresNoSecret(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	east, west := fakeapi.Start(t), fakeapi.Start(t)
	addNodes(t, east, "a "+enginetest.GPU)
	addNodes(t, west, "a "+enginetest.GPU)
	addOperatorRelease(t, east, "gpu-operator", "v26.7.0", "registry: {password: hunter2hunter2}")
	addRelease(t, east, "agent", "1.0.0", "config: {}")
	addOperatorRelease(t, west, "gpu-operator", "v26.3.3", "")
	west.RemoveKind(flux.HelmRelease.Kind)
	contextsOf(t, []string{"east", "west"}, east, west)

	r := clitest.Run(t, 1, "init --context east --context west --format json --registry", testenv.Path("testdata", "registry.yaml"))
	said := map[string]string{}
	for _, f := range clitest.Findings(t, r) {
		said[f.Cluster] += f.Message + "\n"
	}
	assert.Contains(t, said["east"], "gpu-operator:registry.password")
	assert.Regexp(t, `(?s)no Flux.*runs chart version v26.3.3.*evicts`, said["west"])
	assert.Regexp(t, `(?s)gpu-operator:registry.password.*version: v26.7.0.*name: agent.*optional: true`, testenv.Read(t, "recipe.yaml"))
	assert.Contains(t, testenv.Read(t, "sites/west.yaml"), "disabled:\n  - agent")
	written := clitest.JSON[scaffold.Report](t, r)
	assert.NotContains(t, strings.Join(written.Next, "\n"), "--soak 0s", "drivers restart")
	for _, file := range written.Files {
		assert.NotContains(t, testenv.Read(t, file)+r.String(), "hunter2", file)
	}
	runAll(t, written.Next[:1])
}

func TestInitKeepsWhatAicrHasInstalled(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	cluster := fakeapi.Start(t)
	addNodes(t, cluster, "system", "a team=x:NoSchedule "+enginetest.GPU, "b pool=old "+enginetest.GPU)
	clitest.Run(t, 0, "bundle -o old --dynamic all --dynamic gpu-operator:dcgm --set gpu-operator:driver.version=580.82.07",
		"--accelerated-node-toleration", "team:NoSchedule")
	clitest.Run(t, 0, "install old --yes --exclude-nodes pool=old --set gpu-operator:dcgm.enabled=true")

	runAll(t, clitest.JSON[scaffold.Report](t, clitest.Run(t, 0, "init --format json")).Next[:2])
	forecast := clitest.JSON[fleet.Forecast](t, clitest.Run(t, 1, "fleet diff ./bundle --format json"))
	assert.Equal(t, fleet.DriverTotals{}, forecast.Totals.DriverTotals)
	assert.Empty(t, forecast.Clusters[0].Diff.Fields, "no object changes")
	assert.Zero(t, forecast.Totals.Asks)
}

func TestInitWithNoClusterWritesAnExampleThatPasses(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	next := clitest.JSON[scaffold.Report](t, clitest.Run(t, 0, "init --format json")).Next
	require.Len(t, next, 2)
	runAll(t, next)
}

func TestInitWritesAllOrNothing(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	cluster := fakeapi.Start(t)
	contextsOf(t, []string{"east", "again"}, cluster, cluster)
	testenv.Write(t, ".gitignore", "mine")
	testenv.Write(t, "sites/east.yaml", "mine")
	for line, want := range map[string]string{
		"init":                                "overwrites no file, and this folder has sites/east.yaml",
		"init --context east --context gone":  "the context gone",
		"init --context east --context east":  "given twice",
		"init --context east --context again": "the same cluster",
		"init --context=":                     "--context is empty",
		"init --kubeconfig missing":           "missing",
	} {
		assert.Contains(t, clitest.Run(t, 2, line).Stderr, want)
		assert.NoFileExists(t, "recipe.yaml")
	}
	assert.Equal(t, "mine", testenv.Read(t, "sites/east.yaml"))

	require.NoError(t, os.RemoveAll("sites"))
	testenv.Write(t, "snapshots", "a file in the way of a folder")
	clitest.Run(t, 2, "init")
	assert.NoFileExists(t, "recipe.yaml")

	require.NoError(t, os.Remove("snapshots"))
	clitest.Run(t, 0, "init")
	assert.Equal(t, "mine", testenv.Read(t, ".gitignore"))
}

func TestARecipeSaysWhatItsBundlesLeaveOpen(t *testing.T) {
	clitest.Workspace(t, "")
	testenv.Write(t, "base.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, extends: default, dynamic: [all]}")
	testenv.Write(t, "own.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, extends: base.yaml, dynamic: ['gpu-operator:mig']}")
	testenv.Write(t, "bare.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, extends: default}")
	assert.Equal(t, clitest.Run(t, 0, "bundle -r bare.yaml --dynamic all --dynamic gpu-operator:mig").Out,
		clitest.Run(t, 0, "bundle -r own.yaml").Out)
	testenv.Write(t, "own.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, extends: default, dynamic: ['kueue:a']}")
	assert.Contains(t, clitest.Run(t, 2, "bundle -r own.yaml").Stderr, "the recipe's dynamic has kueue:a")
}
