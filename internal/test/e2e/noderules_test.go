package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// addPools adds the GPU nodes dra-1 and other, and dra-new, which the operator has not labelled. It builds a bundle with the agent.
func (c *cluster) addPools() {
	c.t.Helper()
	c.addNode("dra-1", append(labelled, "pool=dra")...)
	c.addNode("dra-new", "gpu", "pool=dra")
	c.addNode("other", labelled...)
	build(c.t, "bundle", withAgent)
}

func TestNodeRules(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	const plugin = gpuoperator.DeployPrefix + "device-plugin"
	c.subtest("a dry run shows a label and does not set it", func(t *testing.T, c *cluster) {
		c.addPools()
		r := aicr(t, "install --deploy-label pool=dra:device-plugin=false --dry-run=server")
		assert.Regexp(t, `1 node: dra-1 +\+ `+plugin+"=false", r.Out)
		assert.Equal(t, "true", c.nodeLabels("dra-1")[plugin])
	})
	c.subtest("a node that the operator has not labelled waits", func(t *testing.T, c *cluster) {
		c.addPools()
		assert.Contains(t, aicr(t, "install --deploy-label pool=dra:device-plugin=false").Stderr, "dra-new are left for a later run")
		assert.NotContains(t, c.nodeLabels("dra-new"), plugin)
	})
	c.subtest("a node without a GPU does not wait", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		assert.NotContains(t, aicr(t, "install --deploy-label !pool:dcgm=false").Stderr, "left for a later run", "NFD found no GPU on cpu")
	})
	c.subtest("a label that was reset is set again", func(t *testing.T, c *cluster) {
		c.addPools()
		aicr(t, "install --deploy-label pool=dra:device-plugin=false")
		c.kubectl("label", "node", "dra-1", "--overwrite", plugin+"=true")
		c.kubectl("label", "node", "dra-new", gpuoperator.PresentLabel+"=true", plugin+"=true")
		exits(t, 1, words("status"), "dra-1, dra-new: a label was reset")
		aicr(t, "install")
		assert.Equal(t, []any{"false", "false"}, []any{c.nodeLabels("dra-1")[plugin], c.nodeLabels("dra-new")[plugin]})
	})
	c.subtest("an exclusion of no node or of all is warned of", func(t *testing.T, c *cluster) {
		c.addPools()
		aicr(t, "install")
		c.kubectl("label", "node", "dra-new", gpuoperator.PresentLabel+"=true")
		assert.Contains(t, aicr(t, "install --exclude-nodes legacy-gpu=true").Stderr, "matches no node")
		assert.Contains(t, aicr(t, "install --dry-run=server --exclude-nodes kubernetes.io/os=linux").Stderr, "matches every GPU node")
	})
	c.subtest("exclusions that cover every node together are warned of", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		r := aicr(t, "install --dry-run=server --exclude-nodes pool=a --exclude-nodes "+productLabel)
		assert.Contains(t, r.Stderr, "together, the exclusions match every GPU node")
	})
	c.subtest("a node that joins is excluded by the next install", func(t *testing.T, c *cluster) {
		c.addPools()
		aicr(t, "install --exclude-nodes legacy-gpu=true")
		c.addNode("late", append(labelled, "legacy-gpu=true")...)
		exits(t, 1, words("status"), "late: an exclusion covers the node")
		exits(t, 1, words("check"), "the site excludes these nodes", "fix: aicr install\n")
		aicr(t, "install")
		aicr(t, "check")
	})
	c.subtest("an exclusion whose label vanishes does not undo itself", func(t *testing.T, c *cluster) {
		c.installOnBusyNodes()
		assert.Contains(t, aicr(t, "install --exclude-nodes "+productLabel+"=Tesla-T4").Stderr, "a label of your own is safer")
		c.kubectl("label", "node", "old", productLabel+"-")
		exits(t, 1, words("status"), "old: no rule of the site matches its labels any more")
		c.refuses("install --system-toleration infra:NoSchedule", "lets the driver back onto old")
		aicr(t, "install --exclude-nodes "+productLabel+"=Tesla-T4-")
		assert.NotContains(t, c.nodeLabels("old"), gpuoperator.OperandsLabel)
	})
	c.subtest("uninstall restores a node whose upgrade has stalled", func(t *testing.T, c *cluster) {
		c.addPools()
		c.addNode("late", append(labelled, "legacy-gpu=true")...)
		aicr(t, "install --exclude-nodes legacy-gpu=true")
		require.Contains(t, c.nodeLabels("late"), gpuoperator.OperandsLabel)
		// With the operator gone, an upgrade that had stalled will never finish.
		c.kubectl("label", "node", "late", gpuoperator.UpgradeStateLabel+"=drain-required")
		c.kubectl("cordon", "late")
		c.refuses("uninstall", "this leaves late cordoned", "--yes")
		aicr(t, "uninstall --yes")
		assert.NotContains(t, c.nodeLabels("late"), gpuoperator.OperandsLabel)
	})
}

func TestLabellingAThousandNodes(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	var nodes []object.Object
	for i := range 1100 {
		nodes = append(nodes, nodeObject(t, fmt.Sprint("gpu-", i), append(labelled, fmt.Sprint("legacy-gpu=", i < 1000))...))
	}
	c.create(nodes)
	build(t, "bundle", "")
	w := c.wire()
	count := func(lines []string, prefix string) int {
		return len(lines) - len(slices.DeleteFunc(slices.Clone(lines), hasPrefix(prefix)))
	}
	const command = "install --exclude-nodes legacy-gpu=true"

	require.Contains(t, w.run(t, 500, command).Stderr, "interrupted")
	patched := count(w.writes, "PATCH /api/v1/nodes/")
	require.InDelta(t, 500, patched, 10)
	require.Equal(t, 0, w.run(t, -1, command).Status)
	assert.Equal(t, 1000-patched+1, count(w.requests, "PATCH /api/v1/nodes/"), "one for each node that is left, and one dry run")
	assert.Equal(t, 3, count(w.requests, "GET /api/v1/nodes"), "one list of three pages")
	assert.Len(t, c.list(object.Node, gpuoperator.OperandsLabel+"=false"), 1000)
	c.writesNothing(command)
}
