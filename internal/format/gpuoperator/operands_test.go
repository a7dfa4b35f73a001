package gpuoperator

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

var gpuCluster = values.Map{"gpuCluster": values.Map{"deployCR": true}}

func TestTheOperandTableMatchesTheOperatorsSource(t *testing.T) {
	root := testenv.External(t, "AICR_OPERATOR_SOURCE", "a folder with the GPU Operator's source at each proven version")
	registry, err := recipe.LoadRegistry("")
	require.NoError(t, err)
	r, err := registry.Alone("gpu-operator")
	require.NoError(t, err)
	label := regexp.MustCompile(`nvidia\.com/gpu\.deploy\.([a-z-]+)(?:"|: "true")`)
	name := regexp.MustCompile(`(?m)^  name: "?([a-z-]+)"?$`)
	for _, version := range r.Components[0].Traits.ProvenVersions {
		policy := Operator{Version: version}
		ours := slices.Concat(policy.Labels(), Operator{Version: version, Values: gpuCluster}.Labels(), []string{"operands"})
		if policy.CheckClients() == nil {
			ours = append(ours, "client")
		}
		theirs := map[string]bool{}
		source := testenv.Read(t, filepath.Join(root, version, "controllers", "state_manager.go"))
		for _, match := range label.FindAllStringSubmatch(source, -1) {
			theirs[match[1]] = true
		}
		assert.Equal(t, slices.Sorted(maps.Keys(theirs)), slices.Compact(slices.Sorted(slices.Values(ours))), version)

		files, err := filepath.Glob(filepath.Join(root, version, "*s", "*", "*.y*ml"))
		require.NoError(t, err)
		selects := map[string]string{}
		for _, file := range files {
			if text := testenv.Read(t, file); strings.Contains(text, "kind: DaemonSet") && name.MatchString(text) {
				selects[name.FindStringSubmatch(text)[1]] = label.FindStringSubmatch(text)[1]
			}
		}
		known := map[string]string{"nvidia-kata-manager": "kata-manager"} // off by default, and never deployed in v26.7.0
		for _, operand := range table().Operands {
			if operand.DaemonSet != "" && policy.AtLeast(operand.Since) {
				known[operand.DaemonSet] = operand.Label
			}
		}
		assert.Equal(t, selects, known, version)
	}
}

// operator has the values that set gives, as with helm --set.
func operator(t *testing.T, version, set string) Operator {
	tree := values.Map{}
	find := func(string) (values.Map, error) { return tree, nil }
	if set != "" {
		require.NoError(t, values.Assignments{Typed: []string{"gpu-operator:" + set}}.Apply(find))
	}
	return Operator{Version: version, Values: tree}
}

func TestLabelNode(t *testing.T) {
	const sandbox = "sandboxWorkloads.enabled=true"
	// on is an operand that the node gets, and off one that it does not.
	for name, c := range map[string]struct{ set, key, value, on, off string }{
		"a plain node":     {"", "pool", "a", "driver", "mig-manager"},
		"a MIG product":    {"", "nvidia.com/gpu.product", "NVIDIA-H100", "mig-manager", "vfio-manager"},
		"an admin's label": {"", DeployPrefix + "dcgm", "false", "client", "dcgm"},
		"passthrough":      {sandbox, "nvidia.com/gpu.workload.config", "vm-passthrough", "vfio-manager", "driver"},
		"another mode's":   {sandbox + ",sandboxWorkloads.defaultWorkload=vm-vgpu", DeployPrefix + "driver", "true", "vgpu-manager", "driver"},
		"a GPUCluster":     {"gpuCluster.deployCR=true", OperandsLabel, "false", "dra-driver", "client"},
	} {
		t.Run(name, func(t *testing.T) {
			nodeLabels := map[string]string{c.key: c.value}
			operator(t, "v26.7.0", c.set).LabelNode(nodeLabels)
			assert.Equal(t, "true", nodeLabels[DeployPrefix+c.on])
			assert.NotEqual(t, "true", nodeLabels[DeployPrefix+c.off])
		})
	}
}

func TestLabelNodeStripsAnExcludedNode(t *testing.T) {
	nodeLabels := map[string]string{OperandsLabel: "false", DeployPrefix + "driver": "true", ClientLabel: "true"}
	operator(t, "v26.7.0", "").LabelNode(nodeLabels)
	assert.Equal(t, map[string]string{OperandsLabel: "false", PresentLabel: "true"}, nodeLabels)
}

func TestCheckLabel(t *testing.T) {
	old := operator(t, "v26.3.3", "")
	assert.NoError(t, old.CheckLabel("driver"))
	for name, want := range map[string]string{
		"operands":   "use --exclude-nodes",
		"client":     "use --gpu-client",
		"dra-driver": "never sets",
		"drivr":      "driver",
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorContains(t, old.CheckLabel(name), want)
		})
	}
}
