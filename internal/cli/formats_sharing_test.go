package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

// Nodes hold a pool's key in a label, so a later release has to arrive at the same one.
func TestTheFrozenSharingOpensWhole(t *testing.T) {
	t.Parallel()
	frozen := func(name string) string {
		return testenv.Read(t, testenv.Path("testdata", "formats", "v1-sharing", name))
	}
	written, err := site.Parse("site.yaml", []byte(frozen("site.yaml")))
	require.NoError(t, err)
	recorded, err := record.Decode(enginetest.Object(t, frozen("record.yaml")))
	require.NoError(t, err)
	assert.Equal(t, []site.Share{{Nodes: "pool=a100", MIG: "all-balanced"}, {Nodes: "pool=l4", TimeSlicing: 4}}, written.Sharing)
	assert.Equal(t, written.Sharing, recorded.Site.Sharing)
	assert.Contains(t, recorded.Requires, "sharing")

	stack, err := recorded.Stack()
	require.NoError(t, err)
	operator := stack.Component("gpu-operator")
	stored := enginetest.Object(t, frozen("site-values.yaml")).Text("data", operator.ValuesKey)
	require.NotEmpty(t, stored)
	assert.Equal(t, stored, operator.SiteMap.Text("data", operator.ValuesKey))

	undone := map[string]string{}
	var marks []gpuoperator.Mark
	for _, item := range enginetest.Object(t, frozen("nodes.yaml")).Items("items") {
		n := node.From(new(enginetest.As[corev1.Node](t, item)))
		assert.True(t, stack.Operator.PlanNode(n.Labels, n.Annotations, stack.NodeRules()).Empty(), n.Name)
		undone[n.Name] = stack.Operator.PlanNode(n.Labels, n.Annotations, nil).Describe()
		marks = append(marks, n.Mark)
	}
	assert.Equal(t, map[string]string{"l4": "+ nvidia.com/device-plugin.config=mine", "a100": "+ nvidia.com/mig.config=all-1g.10gb"}, undone)
	assert.Contains(t, marks, gpuoperator.Mark{Step: gpuoperator.Canary, GPUs: 32, Sharing: "all-balanced", Tried: true})
}
