package node_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestAGuardsCountHoldsOnlyUnderTheSameSharing(t *testing.T) {
	t.Parallel()
	n := node.Node{Labels: map[string]string{gpuoperator.MIGConfigLabel: "all-1g.10gb"}}
	n.Mark = gpuoperator.Mark{GPUs: 56, Sharing: gpuoperator.SharingOf(n.Labels)}
	assert.EqualValues(t, 56, n.MarkedGPUs())
	n.Labels[gpuoperator.MIGConfigLabel] = gpuoperator.NoMIG
	assert.Zero(t, n.MarkedGPUs())
	n.Mark = gpuoperator.Mark{GPUs: 8}
	assert.EqualValues(t, 8, n.MarkedGPUs())
	n.Labels[gpuoperator.PluginConfigLabel] = "four"
	assert.Zero(t, n.MarkedGPUs())
}
