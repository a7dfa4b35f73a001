package gpuoperator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseNodeSelectorRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"a in":                       "is not a label selector",
		" ":                          "matches every node",
		DeployPrefix + "driver=true": "selects on a deploy label",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := ParseNodeSelector(text)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestOperandWrittenKey(t *testing.T) {
	const product = "nvidia.com/gpu.product"
	for _, c := range []struct {
		selector, operand string
		deploy            bool
		want              string
	}{
		{"pool=a," + product, "", false, product},
		{product, "gpu-feature-discovery", false, product},
		{product, "gpu-feature-discovery", true, ""},
		{product, "dcgm", false, ""},
		{"pool=a", "", false, ""},
	} {
		selector, err := ParseNodeSelector(c.selector)
		require.NoError(t, err)
		rule := NodeRule{Selector: selector, Operand: c.operand, Deploy: c.deploy}
		key, found := rule.OperandWrittenKey()
		assert.Equal(t, c.want, key, rule)
		assert.Equal(t, c.want != "", found, rule)
	}
}
