package e2e

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/test/testenv"
)

func TestThePrintedCommandsCureABakedBundle(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("system")
	c.addNode("plain", append(discovered, "dedicated=gpu:NoSchedule")...)
	built := aicr(t, "bundle --registry registry.yaml --accelerated-node-toleration dedicated=gpu:NoSchedule "+
		"--set-string gpu-operator:driver.version=580.173.02")
	assert.Contains(t, built.Stderr, "leaves no toleration open")
	aicr(t, "install --wait")
	c.runsOn(operands, "plain")
	helmValues := func() (tree values.Map) {
		text := testenv.Run(t, "helm", "get", "values", "gpu-operator", "--namespace", "gpu-operator", "--output", "yaml")
		require.NoError(t, yamlfile.Reader{Name: "helm"}.Decode([]byte(text), &tree))
		return tree
	}
	before := helmValues()
	otherRelease := c.release("skyhook-operator")

	// The person on call has a kubeconfig and nothing else.
	require.NoError(t, os.RemoveAll(testenv.Abs(t, "bundle")))
	testenv.Chdir(t, t.TempDir())
	c.addNode("reserved", append(discovered, "dedicated=gpu:NoSchedule", "reserved-by=team-a:NoSchedule")...)
	fixes := regexp.MustCompile(`fix: (aicr .*)`).FindAllStringSubmatch(exits(t, 1, words("status")).Out, -1)
	require.Len(t, fixes, 2)
	assert.Equal(t, "aicr bundle --from-cluster --dynamic gpu-operator:daemonsets.tolerations --output bundle-open", fixes[0][1])
	assert.Contains(t, testenv.Run(t, "sh", "-c", fixes[0][1]+" 2>&1"), "a new, unsigned bundle")
	testenv.Run(t, "sh", "-c", fixes[1][1])

	c.runsOn(operands, "plain", "reserved")
	aicr(t, "install --wait")
	aicr(t, "status")
	after := helmValues()
	for _, path := range []values.Path{{"daemonsets", "tolerations"}, {"node-feature-discovery", "worker", "tolerations"}} {
		want := append(tolerationStrings(t, values.At[[]any](before, path...)), "reserved-by=team-a:NoSchedule")
		assert.Equal(t, want, tolerationStrings(t, values.At[[]any](after, path...)))
		values.Delete(before, path)
		values.Delete(after, path)
	}
	assert.Equal(t, "580.173.02", values.At[string](after, "driver", "version"))
	assert.Equal(t, before, after)
	assert.Equal(t, 2, c.revisions("gpu-operator"))
	assert.Equal(t, 1, c.revisions("skyhook-operator"))
	assert.Equal(t, otherRelease.Int("metadata", "generation"), c.release("skyhook-operator").Int("metadata", "generation"))
}
