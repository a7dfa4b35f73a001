package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/lint"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

func TestTheRegistryIsCleanOnTheRealCharts(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	report := clitest.JSON[lint.Report](t, clitest.Run(t, 0, "recipe lint --strict --format json"))
	assert.Len(t, report.Checked, 18)
	t.Logf("%d paths proven", report.Paths)
	for _, version := range []string{"v24.6.2", "v24.9.0", "v25.10.1", "v26.3.3"} {
		clitest.Run(t, 0, "recipe lint --strict", atVersion(t, version))
	}
	// NVIDIA's recipes name this version.
	clitest.Run(t, 0, "recipe lint --strict --recipe", testenv.Write(t, "older.yaml",
		"{apiVersion: aicr/v1, kind: Recipe, name: older, components: [{name: k8s-ephemeral-storage-metrics, version: 1.19.2}]}"))
}

// The registry gives these tags, so a new chart version would otherwise run the old images.
func TestTheSlurmOperatorsImageTagsAreItsChartsVersion(t *testing.T) {
	builtin, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	alone, err := builtin.Alone("slurm-operator")
	require.NoError(t, err)
	slurm := alone.Components[0]
	for _, path := range []string{"operator.image.tag", "webhook.image.tag"} {
		tag, _ := values.Get(slurm.Values, values.MustPath(path))
		assert.Equal(t, slurm.Chart.Version, tag, path)
	}
}

func TestLintRebuildsTheBuiltinEntriesFromTheRealCharts(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	builtin, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	// No rendering shows what the pods need that these operators start later.
	unseenHostAccess, unseenPriority := "skyhook-operator", "network-operator"
	otherwise := map[string][]string{
		// Nothing in the chart says that its instance types are those with GPUs.
		"aws-efa-k8s-device-plugin": {"tolerations all-nodes []"},
		// One global selector reaches the pods for which the built-in entry lists three.
		"nvsentinel": {
			"global.tolerations all-nodes", "global.systemNodeTolerations system []",
			"global.nodeSelector accelerated", "global.systemNodeSelector system",
		},
	}
	for _, name := range builtin.Names() {
		t.Run(name, func(t *testing.T) {
			alone, err := builtin.Alone(name)
			require.NoError(t, err)
			want := alone.Components[0]
			entry := fmt.Sprintf("  - name: %s\n    helm: {defaultRepository: %q, defaultChart: %s, defaultVersion: %s}\n",
				name, want.Chart.Repository, want.Chart.Name, want.Chart.Version)
			if name == "dra-driver-nvidia-gpu" { // its chart does not render without a choice
				entry += "    values: {resources: {gpus: {enabled: false}}}\n"
			}
			got := finishEntry(t, name, entry)
			assert.Equal(t, want.Chart, got.Chart)
			assert.Equal(t, want.Traits.HostAccess && name != unseenHostAccess, got.Traits.HostAccess)
			assert.Equal(t, want.Traits.CriticalPriority && name != unseenPriority, got.Traits.CriticalPriority)
			active := want.Traits.Active(want.Values, nil)
			if lines, differs := otherwise[name]; differs {
				assert.ElementsMatch(t, lines, describePaths(got.Traits.Rules))
			} else {
				assert.ElementsMatch(t, describePaths(active), describePaths(got.Traits.Rules))
			}
		})
	}
}
