package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/recipes"
)

const voltaNodes = `items:
- metadata: {name: v100, labels: {kubernetes.io/os: linux, pool: old, nvidia.com/gpu.present: "true", nvidia.com/gpu.family: volta}}
  status: {nodeInfo: {osImage: Ubuntu 22.04.5 LTS, kubeletVersion: v1.34.1}}
- metadata: {name: fresh, labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, accelerator: nvidia}}
  status: {nodeInfo: {osImage: Ubuntu 24.04.1 LTS, kubeletVersion: v1.34.1}}
`

func kindsAndNodes(findings []wording.Printed) (lines []string) {
	for _, f := range findings {
		lines = append(lines, strings.Join(append([]string{string(f.Kind)}, f.Nodes...), " "))
	}
	return lines
}

func TestCheckFindsWhatDoesNotSuitAndItsFixPassesStrictly(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	clitest.Run(t, 0, "bundle")
	testenv.Write(t, "nodes.yaml", voltaNodes)
	found := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json"))
	require.Equal(t, []string{"driver-too-new v100", "mixed-systems v100 fresh"}, kindsAndNodes(found))

	clitest.Run(t, 0, strings.TrimPrefix(found[0].Fix.BundleCommand, "aicr "))
	fixed := clitest.Run(t, 0, strings.Replace(found[0].Fix.Command, "aicr install", "check --strict --nodes nodes.yaml", 1))
	assert.Regexp(t, `(?s)Notes.*whether the driver suits the GPU was not checked.*nodes: fresh`, fixed.Out)
}

func TestCheckGoesByTheKubeletsUnlessToldAVersion(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle")
	testenv.Write(t, "nodes.yaml", `items:
- metadata: {name: al, labels: {kubernetes.io/os: linux, node.kubernetes.io/instance-type: p5.48xlarge}}
  status: {nodeInfo: {osImage: Amazon Linux 2023.6.20241010, kubeletVersion: v1.30.4-eks-a737599}}`)
	checked := clitest.Run(t, 1, "check --nodes nodes.yaml --format json")
	assert.Contains(t, kindsAndNodes(clitest.Errors(t, checked)), "no-driver-image al")
	assert.Contains(t, kindsAndNodes(clitest.Findings(t, checked, finding.Warning)), "unsupported-kubernetes al")
	assert.NotContains(t, clitest.Run(t, 1, "check --nodes nodes.yaml --kube-version 1.35.0").Out, "on Kubernetes 1.33")
}

func TestWhatCannotBeCheckedIsSaidAndPassesStrictly(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle")
	testenv.Write(t, "nodes.yaml", "items: [{metadata: {name: a, labels: {kubernetes.io/os: linux, accelerator: nvidia}}}]")
	assert.Contains(t, clitest.Run(t, 0, "check --strict --nodes nodes.yaml").Out, "whether the driver suits the GPU was not checked")
}

func TestDiffOpensWithALostDriver(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle --output old --set gpu-operator:driver.version=580.173.02")
	clitest.Run(t, 0, "bundle --output new")
	testenv.Write(t, "nodes.yaml", voltaNodes)

	out := clitest.Run(t, 1, "diff old new --nodes nodes.yaml").Out
	assert.Regexp(t, `^Findings\n.*takes a working driver from v100`, out)
	assert.Contains(t, out, "fix: aicr bundle --from new --dynamic drivers")
	found := clitest.Errors(t, clitest.Run(t, 1, "diff old new --nodes nodes.yaml --format json"))
	assert.Equal(t, []string{"breaks-driver v100", "mixed-systems v100 fresh"}, kindsAndNodes(found))

	assert.Contains(t, clitest.Run(t, 1, "diff old new").Out, "was not checked: name them with --nodes FILE")
	assert.Regexp(t, `(?s)does not run Volta.*No changes`, clitest.Run(t, 0, "diff new new --nodes nodes.yaml").Out)
	assert.Contains(t, clitest.Run(t, 2, "diff old new --nodes missing.yaml").Stderr, "missing.yaml")
}

func TestInstallAsksBeforeItBreaksAWorkingDriver(t *testing.T) {
	cluster := fakeCluster(t, "v100 pool=old nvidia.com/gpu.family=volta "+enginetest.GPU)
	clitest.Run(t, 0, "bundle --output old", atVersion(t, "v25.10.1"))
	clitest.Run(t, 0, "install old")
	cluster.TakeWrites()

	assert.Contains(t, clitest.Run(t, 2, "install bundle").Stderr, "takes a working driver from v100")
	assert.Empty(t, cluster.TakeWrites())
	planned := clitest.Run(t, 0, "install bundle --dry-run=server --format json")
	assert.Equal(t, []string{"breaks-driver v100"}, kindsAndNodes(clitest.Errors(t, planned)))
	assert.Contains(t, kindsAndNodes(clitest.Findings(t, planned, finding.Warning)), "skips-release")
	assert.Contains(t, clitest.Run(t, 1, "check bundle").Out, "first install a bundle with v26.3.3")

	clitest.Run(t, 0, "bundle --output next", atVersion(t, "v26.3.3"))
	assert.NotContains(t, clitest.Run(t, 0, "install next --yes").Stderr, "working driver")
	assert.Contains(t, clitest.Run(t, 1, "diff bundle").Out, "takes a working driver from v100")
	cluster.Forbid("nodes")
	assert.Contains(t, clitest.Run(t, 1, "diff bundle").Out, "name them with --nodes FILE")
}

func TestDefaultDriversAreThoseOfTheRealCharts(t *testing.T) {
	finder := &chart.Finder{Offline: true, Dirs: []string{testenv.RealCharts(t)}}
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	r, err := registry.Alone("gpu-operator")
	require.NoError(t, err)
	operator := r.Components[0]
	require.NotEmpty(t, operator.Traits.ProvenVersions)
	for _, version := range append(operator.Traits.ProvenVersions, "v25.3.4") {
		ref := operator.Chart
		ref.Version = version
		found, err := finder.Find(t.Context(), ref)
		require.NoError(t, err)
		defaults, err := found.Defaults(values.Map{})
		require.NoError(t, err)
		assert.Equal(t, values.At[string](defaults, "driver", "version"), compat.DefaultDriver(version), version)
	}
}

func TestTheDefaultsOfADriverPodAreThoseOfTheRealChart(t *testing.T) {
	t.Parallel()
	finder := &chart.Finder{Offline: true, Dirs: []string{testenv.RealCharts(t)}}
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	r, err := registry.Alone("gpu-operator")
	require.NoError(t, err)
	found, err := finder.Find(t.Context(), r.Components[0].Chart)
	require.NoError(t, err)
	defaults, err := found.Defaults(values.Map{})
	require.NoError(t, err)

	data, err := recipes.Files.ReadFile("nodes/pods.yaml")
	require.NoError(t, err)
	table := enginetest.Object(t, string(data)).Map("defaults")
	require.NotEmpty(t, table)
	for _, leaf := range values.Leaves(table) {
		want, _ := values.Get(defaults, leaf)
		got, _ := values.Get(table, leaf)
		assert.JSONEq(t, string(values.JSON(want)), string(values.JSON(got)), leaf.String())
	}
}
