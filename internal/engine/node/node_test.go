package node_test

import (
	"cmp"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/recipes"
)

func TestWhichNodesHaveAGPU(t *testing.T) {
	t.Parallel()
	const kind = "node.kubernetes.io/instance-type="
	for _, tc := range []struct {
		want         string
		descriptions []string
	}{
		{"yes", []string{
			kind + "p5.48xlarge", kind + "g4dn.xlarge", kind + "p6e-gb200.36xlarge", kind + "Standard_ND96isr_H100_v5",
			kind + "Standard_NV6ads_A10_v5", kind + "a3-megagpu-8g", kind + "BM.GPU.H100.8", "beta.kubernetes.io/instance-type=p3.2xlarge",
			kind + "n1-standard-8 cloud.google.com/gke-accelerator=nvidia-tesla-t4",
			"feature.node.kubernetes.io/pci-10de_2330.present=true", "nvidia.com/gpu:NoSchedule", kind + "p9.huge nvidia.com/gpu=true",
			"feature.node.kubernetes.io/pci-0302_10de.present=true nvidia.com/gpu.present=false",
		}},
		{"guessed", []string{"nvidia.com/gpu:NoSchedule feature.node.kubernetes.io/pci-1002.present=true"}},
		{"unknown", []string{"", kind + "n1-standard-8", kind + "p9.huge", kind + "k3s", kind + "h100-80gb-sxm-ib.8x", kind + "c2-gpu"}},
		{"no", []string{
			kind + "m6i.large", kind + "m6i.large nvidia.com/gpu:NoSchedule", kind + "g4ad.xlarge", kind + "inf2.xlarge",
			kind + "Standard_ND96isr_MI300X_v5", kind + "Standard_NV8as_v4", kind + "Standard_D4s_v5", kind + "BM.GPU.MI300X.8",
			"eks.amazonaws.com/compute-type=fargate", "kubernetes.io/os=windows " + kind + "g5.xlarge",
			"feature.node.kubernetes.io/pci-1002.present=true",
		}},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			for _, description := range tc.descriptions {
				n := enginetest.Nodes(t, "a "+description)[0]
				got := map[[3]bool]string{{true}: "yes", {true, true}: "guessed", {2: true}: "unknown", {}: "no"}
				assert.Equal(t, tc.want, got[[3]bool{n.HasGPU, n.GPUIsGuess, n.MayHaveGPU()}], description)
			}
		})
	}
}

func TestWhichTaintsAreTransient(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ key, want string }{
		{"node.kubernetes.io/not-ready", "transient"},
		{"startup-taint.cluster-autoscaler.kubernetes.io/mine", "transient"},
		{"node.cilium.io/agent-not-ready", "transient"},
		{"karpenter.sh/disrupted", "transient leaving"},
		{"new.csi.example.com/agent-not-ready", "transient guessed"},
		{"node.kubernetes.io/gpu", ""},
		{"karpenter.sh/capacity-type", ""},
		{"node.cluster.x-k8s.io/pool", ""},
	} {
		t.Run(tc.key, func(t *testing.T) {
			t.Parallel()
			var got []string
			for word, is := range map[string]func(corev1.Taint) bool{
				"transient": node.IsTransient, "leaving": node.IsLeaving, "guessed": node.IsGuessedTransient,
			} {
				if is(corev1.Taint{Key: tc.key}) {
					got = append(got, word)
				}
			}
			assert.ElementsMatch(t, strings.Fields(tc.want), got)
		})
	}
}

func TestEveryPatternInTheTablesIsValid(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"taints", "machines"} {
		data, err := recipes.Files.ReadFile("nodes/" + name + ".yaml")
		require.NoError(t, err)
		values.MapStrings(values.Map(enginetest.Object(t, string(data))), func(text string) string {
			_, err := path.Match(text, "")
			assert.NoError(t, err, text)
			return text
		})
	}
}

func TestHowNFDLabelsAGPU(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ chart, config, want string }{
		{"gpu-operator", "{}", "pci-10de.present"},
		{"node-feature-discovery", "{}", "pci-0302_10de.present"},
		{"gpu-operator", "{sources: {pci: {deviceLabelFields: [device, vendor]}}}", "pci-10de_DEVICE.present"},
		{"gpu-operator", "{sources: {pci: {deviceLabelFields: [colour]}}}", "pci-0302_10de.present"},
		{"gpu-operator", "{sources: {pci: {deviceClassWhitelist: ['02']}}}", "sources.pci.deviceClassWhitelist"},
		{"gpu-operator", "{core: {labelSources: [all, -pci]}}", "core.labelSources"},
		{"gpu-operator", "{core: {labelSources: [cpu]}}", "core.labelSources"},
		{"gpu-operator", "{core: {labelWhiteList: ^cpu}}", "core.labelWhiteList"},
		{"gpu-operator", "{core: {noPublish: true}}", "core.noPublish"},
	} {
		label, setting := node.ReadWorkerConfig(c.chart, enginetest.Object(t, c.config)).GPULabel()
		assert.Equal(t, c.want, cmp.Or(strings.TrimPrefix(label, node.NFDPrefix), setting), c.config)
	}
}
