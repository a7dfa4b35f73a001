package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestMixedSystemsGetOneImageUntilThePrintedFix(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_GPU_OPERATOR", "the operator's binary")
	c := liveCluster(t)
	installed := c.startOperator()
	const kernel = node.NFDPrefix + "kernel-version.full=6.8.0"
	c.addNode("system")
	c.addNode("a", append(discovered, kernel, node.SystemIDLabel+"=ubuntu", node.SystemVersionLabel+"=24.04")...)
	c.addNode("b", append(discovered, kernel, node.SystemIDLabel+"=rhel",
		node.SystemVersionLabel+"=9.6", node.SystemVersionLabel+".major=9")...)
	build(t, "bundle", "{name: gpu-operator, values: {driver: {upgradePolicy: {maxParallelUpgrades: 2, maxUnavailable: 100%}}}}",
		"--dynamic", "drivers")
	exits(t, 1, words("install"), "there are several")
	installed()

	awaitTags := func(accept func(byNode map[string]string) bool) {
		testenv.Eventually(t, func() error {
			byNode := map[string]string{}
			for _, pod := range c.list(object.Pod, "app.kubernetes.io/component=nvidia-driver") {
				_, byNode[pod.Text("spec", "nodeName")], _ = strings.Cut(pod.Items("spec", "containers")[0].Text("image"), ":")
			}
			if !accept(byNode) {
				return fmt.Errorf("the drivers' tags are %v", byNode)
			}
			return nil
		})
	}
	awaitTags(func(tags map[string]string) bool { return tags["a"] != "" && tags["a"] == tags["b"] })
	found := clitest.Errors(t, clitest.Run(t, 1, "check --format json"))
	require.Len(t, found, 1)
	assert.Equal(t, compat.MixedSystems, found[0].Kind)

	aicr(t, "install --yes "+strings.Join(found[0].Fix.InstallFlags, " "))
	driver := compat.DefaultDriver("v26.7.0")
	awaitTags(func(tags map[string]string) bool {
		return maps.Equal(tags, map[string]string{"a": driver + "-ubuntu24.04", "b": driver + "-rhel9"})
	})
	aicr(t, "check")
}
