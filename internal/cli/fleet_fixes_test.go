package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// taintedInRepository is a cluster of a fleet whose node has got a taint under its driver. ./bundle is newer than the one that it runs.
func taintedInRepository(t *testing.T) *fakeapi.Server {
	cluster := fakeCluster(t)
	contextsOf(t, []string{"ctx-east"}, cluster)
	testenv.Write(t, "sites/shared.yaml", fixture.SiteFile(""))
	testenv.Write(t, "sites/east.yaml", fixture.SiteFile(""))
	writeFleet(t, []fleetfile.Cluster{{Name: "east", Context: "ctx-east", Sites: []string{"sites/shared.yaml", "sites/east.yaml"}}})
	keepReady(cluster)
	clitest.Run(t, 0, "fleet install bundle --yes --timeout 10s")
	addNodes(t, cluster, "a team=x:NoSchedule "+enginetest.GPU)
	addDriverPod(cluster, "a")
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:dcgmExporter.enabled=false", clitest.Fixture()...)
	return cluster
}

func taintFix(t *testing.T, line string) wording.PrintedFix {
	t.Helper()
	found := findingsOf(t, line)
	i := slices.IndexFunc(found, func(f wording.Printed) bool { return f.Taint != "" && f.Fix.Command != "" })
	require.GreaterOrEqual(t, i, 0, "%+v", found)
	return found[i].Fix
}

const teamLines = "accelerated:\n  tolerations:\n    - team=x:NoSchedule\n"

func TestTheTaintFixNamesTheBundleOnRecordAndARolloutKeepsIt(t *testing.T) {
	cluster := taintedInRepository(t)
	recorded := func() string { return cluster.Get(record.Ref("flux-system")).Text("binaryData", "bundle.tgz") }
	before := recorded()
	fix := taintFix(t, "status")
	assert.Regexp(t, `^aicr install sha256:\w{12} --toleration team=x:NoSchedule$`, fix.Command)
	assert.Equal(t, "in sites/east.yaml, merge in these lines", fix.SiteFile)
	assert.Equal(t, teamLines, fix.SiteLines)
	assert.Contains(t, clitest.Run(t, 2, "install --toleration team=x:NoSchedule").Stderr, strings.Fields(fix.Command)[2])
	assert.Contains(t, clitest.Run(t, 2, "install sha256:0123456789ab").Stderr, "and not sha256:0123456789ab")
	clitest.Run(t, 0, strings.TrimPrefix(fix.Command, "aicr "))
	assert.Equal(t, before, recorded())

	cluster.TakeWrites()
	refusal := clitest.Run(t, 2, "fleet install bundle --yes").Stderr
	assert.Regexp(t, `(?s)--yes does not drop.*in sites/east.yaml, merge in these lines:\s+accelerated:\s+tolerations:\s+- team=x`, refusal)
	assert.Empty(t, cluster.TakeWrites())
	assert.Regexp(t, `^Unsafe`, clitest.Run(t, 1, "fleet diff bundle").Out)

	for _, fields := range []string{teamLines, "excludeNodes: [kubernetes.io/os=linux]"} { // the two ways out that it names
		testenv.Write(t, "sites/east.yaml", fixture.SiteFile(fields))
		r := clitest.Try(t.Context(), strings.Fields("fleet install bundle --yes --timeout 1s")...)
		assert.Contains(t, r.Stderr, "east: installing")
	}
}

func TestAFleetsFixIsForTheSiteFile(t *testing.T) {
	taintedInRepository(t)
	assert.Equal(t, "aicr fleet install bundle -l name=east", taintFix(t, "fleet check bundle").Command)
	assert.Contains(t, clitest.Run(t, 1, "fleet check bundle --format markdown").Out,
		"in sites/east.yaml, merge in these lines:\n  ```\n  accelerated:\n    tolerations:\n      - team=x:NoSchedule\n  ```\n")

	fix := taintFix(t, "fleet status")
	assert.Regexp(t, `^aicr install sha256:\w{12} --context ctx-east --site sites/shared.yaml --site sites/east.yaml --wait$`, fix.Command)
	assert.Contains(t, clitest.Run(t, 1, "fleet status").Out, "then: "+fix.Command)
	testenv.Write(t, "sites/east.yaml", fixture.SiteFile(fix.SiteLines))
	clitest.Run(t, 0, strings.TrimSuffix(strings.TrimPrefix(fix.Command, "aicr "), "--wait")) // no operator runs here
	assert.Zero(t, clitest.JSON[fleet.Forecast](t, clitest.Run(t, 1, "fleet diff bundle --format json")).Totals.Asks)
	clitest.Run(t, 0, "fleet check bundle")
}

func TestAFleetsFixForAClosedPathIsForTheRecipe(t *testing.T) {
	taintedInRepository(t)
	testenv.Write(t, "sites/east.yaml", fixture.SiteFile(teamLines+"values: {gpu-operator: {dcgm: {enabled: true}}}"))
	assert.Contains(t, clitest.Run(t, 2, "fleet check bundle").Out, "fix: in the recipe, add to dynamic: gpu-operator:dcgm.enabled\n")
	testenv.Write(t, "own.yaml", `{apiVersion: aicr/v1, kind: Recipe, name: r, dynamic: [all, "gpu-operator:dcgm.enabled"],
		components: [{name: gpu-operator}]}`)
	clitest.Run(t, 0, "bundle --recipe own.yaml")
	clitest.Run(t, 0, "fleet check bundle")
}

func TestASiteWithASecretInAListIsForecastFromItsNodes(t *testing.T) {
	taintedInRepository(t)
	clitest.Run(t, 0, "bundle --dynamic all --dynamic gpu-operator:toolkit.env", clitest.Fixture()...)
	testenv.Write(t, "sites/east.yaml", fixture.SiteFile(teamLines+`allowSecrets: ["gpu-operator:toolkit.env"]
values: {gpu-operator: {toolkit: {env: [{name: HTTPS_PROXY, value: "http://me:opensesame@proxy"}]}}}`))
	clitest.Run(t, 0, "install bundle --context ctx-east --site sites/east.yaml --yes")
	entry := fleetfile.Cluster{Name: "east", Context: "ctx-east", Sites: []string{"sites/east.yaml"}, Snapshot: "east.json"}
	writeFleet(t, []fleetfile.Cluster{entry})
	clitest.Run(t, 0, "fleet snapshot")
	assert.Contains(t, clitest.Run(t, 2, "fleet check bundle").Out, "nodes in place of snapshot")

	entry.Snapshot, entry.Nodes = "", "nodes.json"
	writeFleet(t, []fleetfile.Cluster{entry})
	clitest.Run(t, 0, "fleet snapshot")
	clitest.Run(t, 0, "fleet check bundle")
	clitest.Run(t, 0, "fleet diff bundle bundle --base fleet.yaml")
}

func TestYesDropsNoTolerationWhereNothingShowsTheNodes(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle --dynamic all")
	testenv.Write(t, "far.yaml", fixture.SiteFile(teamLines))
	writeFleet(t, []fleetfile.Cluster{{Name: "far", Export: "far", Sites: []string{"far.yaml"}}})
	clitest.Run(t, 0, "fleet install bundle --yes")
	testenv.Write(t, "far.yaml", fixture.SiteFile(""))
	assert.Regexp(t, `(?s)may need the toleration team=x.*a snapshot or nodes`, clitest.Run(t, 2, "fleet install bundle --yes").Stderr)
	assert.Contains(t, testenv.Read(t, "far/site.yaml"), "team=x")
}

func TestAKubectlFixInAFleetsReportNamesItsCluster(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle --dynamic all")
	nodes := values.Map{"items": []object.Object{
		enginetest.NodeObject(t, "system"), enginetest.NodeObject(t, "old nvidia.com/gpu.product=Tesla-V100-SXM2-16GB "+enginetest.GPU),
		enginetest.NodeObject(t, "new nvidia.com/gpu.product=NVIDIA-H100 "+enginetest.GPU),
	}}
	entry := fleetfile.Cluster{
		Nodes: testenv.Write(t, "nodes.json", string(values.JSON(nodes))), Sites: []string{testenv.Write(t, "site.yaml", fixture.SiteFile(""))},
	}
	east, far := entry, entry
	east.Name, east.Context, far.Name = "east", "ctx-east", "far"
	writeFleet(t, []fleetfile.Cluster{east, far})
	label := regexp.MustCompile(`kubectl label nodes old \S+( --context [\w-]+)?`)
	commands := label.FindAllStringSubmatch(clitest.Run(t, 1, "fleet check bundle").Out, -1)
	require.Len(t, commands, 2)
	assert.Equal(t, []string{" --context ctx-east", " --context far"}, []string{commands[0][1], commands[1][1]})
}

func TestPushLeavesThePlaceholdersToItsJSON(t *testing.T) {
	clitest.Workspace(t, "")
	assert.Contains(t, clitest.Run(t, 0, "bundle --dynamic all").Out, "daemonsets.tolerations")
	push := "push bundle " + clitest.Registry(t) + "/stack:1"
	assert.NotContains(t, clitest.Run(t, 0, push).Out, "daemonsets.tolerations")
	assert.Contains(t, clitest.Run(t, 0, push+" --format json").Out, "daemonsets.tolerations")
}
