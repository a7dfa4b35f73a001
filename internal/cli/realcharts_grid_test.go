package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

// A platform is chosen by the site, or baked into the bundle. Neither may leave an object for the cluster to bring.
func TestEveryRecipeSuitsEveryPlatformOrIsRefused(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	for _, name := range recipe.Builtin() {
		clitest.Run(t, 0, "bundle --output open --dynamic all --recipe "+name)
		for _, platform := range recipe.BuiltinPlatforms().Platforms {
			t.Run(name+"/"+platform.Name, func(t *testing.T) {
				bake := fmt.Sprintf("bundle --output baked --recipe %s --platform %s", name, platform.Name)
				if platform.Unsupported != "" {
					refusal := clitest.Run(t, 2, bake).Stderr
					assert.Equal(t, 1, strings.Count(strings.Join(strings.Fields(refusal), " "), platform.Unsupported), refusal)
					return
				}
				n, known := platformNodes[platform.Name]
				require.True(t, known)
				testenv.Write(t, "nodes.yaml", fmt.Sprintf(`kind: Node
metadata:
  name: gpu
  labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, feature.node.kubernetes.io/pci-10de.present: "true", %s}
status: {nodeInfo: {kubeletVersion: %q, osImage: %q, containerRuntimeVersion: "containerd://2.2.1"}}`, n.label, n.kubelet, n.system))
				clitest.Run(t, 0, bake)
				for _, bundle := range []string{"baked", "open --platform " + platform.Name} {
					for _, f := range clitest.Findings(t, clitest.Run(t, 0, "check --strict --nodes nodes.yaml --format json "+bundle)) {
						assert.False(t, f.Kind == compat.NotChecked && len(f.Subjects) > 0, "%s: %s", bundle, f.Message)
					}
				}
			})
		}
	}
}
