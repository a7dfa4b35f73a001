package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func saveGPUNode(t *testing.T, labels, kubelet, system string) {
	testenv.Write(t, "nodes.yaml", fmt.Sprintf(`items:
- metadata: {name: a, labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, pool: a, accelerator: nvidia, %s}}
  spec: {providerID: "aws:///zone/i-1"}
  status: {nodeInfo: {kubeletVersion: %s, osImage: %q, kernelVersion: 6.8.0-90-generic}}`, labels, kubelet, system))
}

func TestThePrintedFixOfADriverOrAPlatformMakesCheckPassStrictly(t *testing.T) {
	charts := testenv.RealCharts(t)
	const (
		noble   = "Ubuntu 24.04.3 LTS"
		plain   = "v1.34.1"
		machine = "node.kubernetes.io/instance-type: "
		version = "--set gpu-operator:driver.version="
	)
	for _, c := range []struct {
		name, components, bundle, labels, kubelet, system string
		kind                                              finding.Kind
	}{
		{name: "no image for the system", bundle: version + "535.309.01", kubelet: plain, system: noble, kind: compat.NoDriverImage},
		{
			name: "a precompiled whole version", bundle: "--set gpu-operator:driver.usePrecompiled=true", kubelet: plain, system: noble,
			kind: compat.NoDriverImage,
		},
		{name: "a V100", labels: machine + "p3.2xlarge", kubelet: plain, system: noble, kind: compat.DriverTooNew},
		{
			name: "a B300", bundle: version + "570.211.01", labels: machine + "p6-b300.48xlarge", kubelet: plain, system: noble,
			kind: compat.DriverTooOld,
		},
		{
			name: "the DRA driver", components: ", {name: dra-driver-nvidia-gpu}", bundle: version + "550.163.01", kubelet: plain, system: noble,
			kind: compat.DriverUnfitForComponent,
		},
		{name: "k3s", kubelet: plain + "+k3s1", system: noble, kind: compat.UnnamedPlatform},
		{name: "k0s", components: ", {name: dra-driver-nvidia-gpu}", kubelet: "v1.36.1+k0s", system: noble, kind: compat.UnnamedPlatform},
		{name: "EKS Auto Mode", kubelet: plain + "-eks-1", system: "Bottlerocket (EKS Auto, Nvidia) 2026.4.23", kind: compat.UnnamedPlatform},
	} {
		t.Run(c.name, func(t *testing.T) {
			clitest.Workspace(t, charts)
			saveGPUNode(t, c.labels, c.kubelet, c.system)
			testenv.Write(t, "recipe.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator}"+c.components+"]}")
			clitest.Run(t, 0, "bundle --recipe recipe.yaml "+c.bundle)
			found := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json"))
			at := slices.IndexFunc(found, func(f wording.Printed) bool { return f.Kind == c.kind })
			require.GreaterOrEqual(t, at, 0, kindsAndNodes(found))
			fix := found[at].Fix
			clitest.Run(t, 0, "", shellWords(t, fix.BundleCommand)[1:]...)
			clitest.Run(t, 0, "check --strict --nodes nodes.yaml", shellWords(t, fix.Command)[2:]...)
		})
	}
}

func TestTheDRADriverAloneFindsTheDriverOfItsPlatform(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	saveGPUNode(t, "cloud.google.com/gke-os-distribution: cos", "v1.35.1-gke.1", "Container-Optimized OS from Google")
	testenv.Write(t, "recipe.yaml", `{apiVersion: aicr/v1, kind: Recipe, name: r,
  components: [{name: node-feature-discovery}, {name: dra-driver-nvidia-gpu}]}`)
	clitest.Run(t, 0, "bundle --recipe recipe.yaml --dynamic platform")
	found := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json"))
	require.Equal(t, []string{"unnamed-platform a"}, kindsAndNodes(found))
	clitest.Run(t, 0, "check --nodes nodes.yaml", found[0].Fix.InstallFlags...)

	clitest.Run(t, 0, "bundle --recipe recipe.yaml --platform gke-cos --output baked")
	assert.Contains(t, testenv.Read(t, "baked/dra-driver-nvidia-gpu/helmrelease.yaml"), "nvidiaDriverRoot: /home/kubernetes/bin/nvidia")
}

func TestOnK0sNoPodNeedsTheUsualKubeletFolder(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	clitest.Run(t, 0, "bundle --recipe training --dynamic all")
	for site, collects := range map[string]bool{
		"":              true,
		"platform: k0s": false,
		"platform: k0s\nvalues: {gpu-operator: {hostPaths: {kubeletRootDir: /var/lib/kubelet}}}": true,
	} {
		testenv.Write(t, "site.yaml", fixture.SiteFile(site))
		images := clitest.Run(t, 0, "inspect --images --site site.yaml").Out
		assert.Equal(t, collects, strings.Contains(images, "nvsentinel/metadata-collector"), site)
	}
}
