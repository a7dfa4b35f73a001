package node

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestModel(t *testing.T) {
	t.Parallel()
	const machine = corev1.LabelInstanceTypeStable + "="
	for _, tc := range []struct{ label, want string }{
		{ProductLabel + "=Tesla-V100-SXM2-16GB", "Volta"},
		{ProductLabel + "=NVIDIA-GB200", "Blackwell"},
		{ProductLabel + "=NVIDIA-B300-SXM6-AC", "B300 and GB300"},
		{ProductLabel + "=NVIDIA-A10-24Q-SHARED", "vGPU"},
		{ProductLabel + "=GRID-V100-4C", "vGPU"},
		{ProductLabel + "=NVIDIA-A100-SXM4-40GB", "Turing to Ada"},
		{machine + "Standard_NV18ads_A10_v5", "vGPU"},
		{machine + "gr6f.4xlarge", "vGPU"},
		{machine + "g4-standard-24", "vGPU"},
		{machine + "g4-standard-48", "RTX PRO 6000"},
		{machine + "p6e-gb300r.36xlarge", "B300 and GB300"},
		{ProductLabel + "=NVIDIA-RTX-PRO-6000-Blackwell-Server", "RTX PRO 6000"},
		{FamilyLabel + "=undefined", ""},
		{machine + "Standard_NC6s_v3", "Volta"},
		{machine + "Standard_NC24rs_v3", "Volta"},
		{machine + "Standard_NC4as_T4_v3", "Turing to Ada"},
		{machine + "Standard_NV12s_v3", "Maxwell"},
		{machine + "n1-standard-8", ""},
		{"cloud.google.com/gke-accelerator=nvidia-tesla-p100", "Pascal"},
		{"cloud.google.com/gke-accelerator=nvidia-gb200", "Blackwell"},
		{"karpenter.k8s.aws/instance-gpu-manufacturer=nvidia", ""},
	} {
		t.Run(tc.label, func(t *testing.T) {
			t.Parallel()
			key, value, _ := strings.Cut(tc.label, "=")
			model, guessedFrom := Node{Labels: map[string]string{key: value}}.Model()
			assert.Equal(t, tc.want, model.Name)
			assert.Equal(t, tc.want != "" && key != ProductLabel, guessedFrom == key)
		})
	}
}

func TestTheTablesOfGPUsAndSystemsAreWellFormed(t *testing.T) {
	t.Parallel()
	for _, row := range models().GPUs {
		assert.Contains(t, []string{"", "open", "proprietary"}, row.Modules)
		for _, pattern := range slices.Concat(row.Families, row.Products, row.InstanceTypes, row.Accelerators) {
			matchesNoLabel, err := path.Match(pattern, "")
			assert.NoError(t, err, pattern)
			assert.False(t, matchesNoLabel, pattern)
		}
	}
	for _, pattern := range osImagePatterns() {
		assert.Equal(t, 1, pattern.NumSubexp(), pattern)
	}
}

func TestACloudsInstanceTypesHoldOnlyForItsNodes(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		providerID, instanceType, model string
		isGuess, isKnown                bool
	}{
		{"aws:///us-east-1a/i-1", "p3.2xlarge", "Volta", false, true},
		{"", "p3.2xlarge", "Volta", true, true},
		{"openstack:///1", "p3.2xlarge", "", false, false},
		{"aws:///us-east-1a/i-1", "m5.large", "", false, true},
		{"openstack:///1", "m5.large", "", false, false},
		{"ocid1.instance.oc1", "BM.GPU3.8", "Volta", false, true},
	} {
		t.Run(tc.providerID+" "+tc.instanceType, func(t *testing.T) {
			t.Parallel()
			whole := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: tc.providerID}}
			whole.Labels = map[string]string{corev1.LabelInstanceTypeStable: tc.instanceType}
			n := From(whole)
			model, guessedFrom := n.Model()
			assert.Equal(t, tc.model, model.Name)
			assert.Equal(t, tc.isGuess, guessedFrom != "")
			assert.Equal(t, tc.isKnown, !n.MayHaveGPU())
		})
	}
}
