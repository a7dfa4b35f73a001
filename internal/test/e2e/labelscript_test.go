package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// The exported script has the node rules a second time, in awk. Both must do the same.
func TestTheExportedScriptLabelsAsInstallDoes(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	build(t, "bundle", "")
	health := daemonSet("default", "gpu-health", values.Map{"nodeSelector": values.Map{"keep": "me"}})
	reset := func() {
		c.kubectl("delete", "nodes", "--all")
		for _, pool := range []string{"pool=old", "pool=image", "pool=other"} {
			for name, traits := range map[string][]string{
				"plain":     labelled,
				"new":       {"gpu"},
				"own":       append(slices.Clone(labelled), gpuoperator.DeployPrefix+"dcgm=false", gpuoperator.DeployPrefix+"driver=pre-installed"),
				"paused":    append(slices.Clone(labelled), gpuoperator.DeployPrefix+"dcgm=paused-for-driver-upgrade"),
				"draining":  append(slices.Clone(labelled), gpuoperator.UpgradeStateLabel+"=drain-required"),
				"by-a-user": append(slices.Clone(labelled), gpuoperator.OperandsLabel+"=false"),
			} {
				c.addNode(pool[5:]+"-"+name, append(slices.Clone(traits), pool)...)
			}
		}
	}
	state := func() map[string]string {
		out := map[string]string{"gpu-health": fmt.Sprint(c.selectorOf(health.Ref()))}
		for _, n := range c.list(object.Node, "") {
			out[n.Name()] = fmt.Sprint(n.Map("metadata", "labels"), n.Map("metadata", "annotations"))
		}
		return out
	}
	steps := [][]string{
		{"--exclude-nodes", "pool in (old, older)", "--deploy-label", "pool=image:driver=false",
			"--deploy-label", "pool=image:dcgm=true", "--gpu-client", "ds/default/gpu-health"},
		{"--exclude-nodes", "pool in (old, older)-", "--deploy-label", "pool=old:driver=false"},
		{"--deploy-label", "pool=old:driver-", "--deploy-label", "pool=image:driver-",
			"--deploy-label", "pool=image:dcgm-", "--gpu-client", "ds/default/gpu-health-"},
	}
	c.apply(string(values.JSON(health)))
	reset()
	start := state()
	var want []map[string]string
	for _, flags := range steps {
		aicr(t, "install", flags...)
		want = append(want, state())
	}
	require.Equal(t, start, want[len(want)-1], "removing every rule restores every node")
	require.NotEqual(t, start, want[0])

	for i, flags := range steps {
		assert.Contains(t, aicr(t, "install --export git", flags...).Out, "run git/label-cluster.sh")
		for range 2 {
			testenv.Run(t, "sh", "git/label-cluster.sh")
			have := state()
			for name := range maps.Keys(have) {
				assert.Equal(t, want[i][name], have[name], "step %d, %s", i, name)
			}
		}
		testenv.Run(t, "shellcheck", "git/label-cluster.sh")
	}
}
