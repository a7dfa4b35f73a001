package cli_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestASitesTolerationReachesTheRealClusterPolicy(t *testing.T) {
	charts := testenv.RealCharts(t)
	clitest.Workspace(t, charts)
	for _, version := range []string{"v26.7.0", "v25.10.1"} {
		clitest.Run(t, 0, "bundle --dynamic gpu-operator:daemonsets.tolerations --accelerated-node-toleration dedicated=gpu:NoSchedule",
			atVersion(t, version))
		clitest.Run(t, 0, "install bundle --toleration reserved-by:NoSchedule --deployer helm --export out --yes")
		archives, err := filepath.Glob(filepath.Join(charts, "gpu-operator-"+version+"*"))
		require.NoError(t, err)
		manifest := testenv.Run(t, "helm", "template", archives[0], "--values", "out/gpu-operator/values.yaml")
		rendered := objects(t, testenv.Write(t, "rendered.yaml", manifest))
		policy := rendered[slices.IndexFunc(rendered, func(o object.Object) bool { return o.Kind() == "ClusterPolicy" })]
		assert.JSONEq(t, `[
			{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"},
			{"key": "dedicated", "operator": "Equal", "value": "gpu", "effect": "NoSchedule"},
			{"key": "reserved-by", "operator": "Exists", "effect": "NoSchedule"}
		]`, string(values.JSON(policy.Map("spec", "daemonsets")["tolerations"])), version)
	}
}
