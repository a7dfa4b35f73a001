package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const generatedName = "gpu-operator-1700"

// quickStart is a cluster on which helm install --generate-name has put the GPU Operator.
func quickStart(t *testing.T, config string, nodes ...string) *fakeapi.Server {
	cluster := fakeCluster(t, nodes...)
	addOperatorRelease(t, cluster, generatedName, "v26.7.0", config)
	return cluster
}

func TestAReleaseIsAdoptedUnderItsOwnNameAndKeepsIt(t *testing.T) {
	cluster := quickStart(t, "", "a "+enginetest.GPU)
	assert.Contains(t, clitest.Run(t, 0, "import").Out, "releaseNames:\n  gpu-operator: "+generatedName)
	assert.NotContains(t, clitest.Run(t, 1, "diff bundle").Out, "gpu-operator:")
	assert.Contains(t, clitest.Run(t, 2, "install").Stderr, "add --adopt")

	adopted := clitest.JSON[command.Applied](t, clitest.Run(t, 0, "install --adopt --format json"))
	assert.Empty(t, slices.Concat(adopted.Drivers.Restarts, adopted.Drivers.Lost))
	assert.Contains(t, cluster.Get(record.Ref("flux-system")).Text("data", "record.yaml"), "releaseNames", "an earlier aicr would drop it")

	testenv.Write(t, "site.yaml", fixture.SiteFile("system: {tolerations: [infra:NoSchedule]}"))
	clitest.Run(t, 0, "install --site site.yaml")
	assert.Equal(t, generatedName, cluster.Get(operatorRelease).Text("spec", "releaseName"))
	becomeReady(cluster)
	cluster.Add(`{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1}, metadata: {name: gpu-operator, namespace: gpu-operator,
		annotations: {meta.helm.sh/release-name: ` + generatedName + `, meta.helm.sh/release-namespace: gpu-operator}}}`)
	assert.Contains(t, clitest.Run(t, 1, "status").Out, "Deployment/gpu-operator has no pod that is ready")

	testenv.Write(t, "site.yaml", fixture.SiteFile("releaseNames: {gpuoperator: other}"))
	assert.Regexp(t, "(?s)all at once.*uninstalls gpu-operator.*add --yes", clitest.Run(t, 2, "install --site site.yaml").Stderr)

	testenv.Write(t, "without.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: skyhook-operator}]}")
	clitest.Run(t, 0, "bundle --recipe without.yaml --dynamic-tolerations all -o without")
	clitest.Run(t, 0, "install without --dry-run=server")
}

func TestAnExportIsForecastUnderTheNameThatItsSiteHas(t *testing.T) {
	addDriverPod(quickStart(t, "", "a"+withDriver), "a")
	clitest.Run(t, 0, "snapshot -o east.json")
	for _, c := range []struct {
		export, fields string
		lost           int
	}{{"", "", 0}, {"git", "", 1}, {"git", "releaseNames: {gpu-operator: " + generatedName + "}", 0}} {
		site := testenv.Write(t, "site.yaml", fixture.SiteFile(c.fields))
		writeFleet(t, []fleetfile.Cluster{{Name: "east", Snapshot: "east.json", Export: c.export, Sites: []string{site}}})
		totals := clitest.JSON[fleet.Forecast](t, clitest.Run(t, 1, "fleet diff bundle --format json")).Totals
		assert.Equal(t, c.lost, totals.Lost.Total+totals.Restarts.Total, c)
	}
}

func TestEveryDeployerKeepsAReleasesName(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle --dynamic all")
	pushed := clitest.Registry(t) + "/stack:1"
	clitest.Run(t, 0, "push bundle "+pushed)
	frozen := testenv.Path("testdata", "formats", "v1-fleet", "site.yaml")
	testenv.Write(t, "empty.yaml", fixture.SiteFile(""))
	for _, c := range []struct{ line, file, want string }{
		{"bundle --export flux", "flux/gpu-operator/helmrelease.yaml", "releaseName: " + generatedName},
		{pushed + " --export fetched", "fetched/sync.yaml", generatedName},
		{"bundle --deployer argocd --export argo", "argo/gpu-operator/application.yaml", "releaseName: " + generatedName},
		{"bundle --deployer helm --export helm", "helm/install.sh", "called " + generatedName + "\nrelease gpu-operator "},
	} {
		for _, site := range []string{frozen, "empty.yaml"} {
			clitest.Run(t, 0, "install "+c.line+" --site", site)
			assert.Contains(t, testenv.Read(t, c.file), c.want, site)
		}
	}
}

func TestReleaseNamesThatCannotWork(t *testing.T) {
	clitest.Workspace(t, "")
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	for names, want := range map[string]string{
		"gpu-operator: Upper":                      "not a Helm release's name",
		"gpu-operator: ''":                         "not a Helm release's name",
		"gpu-operator: " + strings.Repeat("a", 54): "up to 53",
		"kueue: old":                               "no such component with a chart",
		"tuning: old":                              "no such component with a chart",
	} {
		testenv.Write(t, "site.yaml", fixture.SiteFile("releaseNames: {"+names+"}"))
		assert.Contains(t, clitest.Run(t, 2, "install --dry-run=client --site site.yaml").Stderr, want)
	}
}

func TestCheckSaysThatItLacksTheValuesWhichPlainHelmRuns(t *testing.T) {
	quickStart(t, tolerantValues, "a team=x:NoSchedule "+enginetest.GPU)
	first := clitest.Errors(t, clitest.Run(t, 1, "check --format json"))[0]
	assert.Equal(t, check.NotImported, first.Kind)
	assert.Equal(t, []string{generatedName}, first.Subjects)
	assert.Contains(t, first.Fix.Advice, "aicr import")

	testenv.Write(t, "site.yaml", clitest.Run(t, 0, "import").Out)
	for _, f := range findingsOf(t, "check --site site.yaml") {
		assert.NotEqual(t, check.NotImported, f.Kind)
	}
}
