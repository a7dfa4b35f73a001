package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/testenv"
)

func TestReleasesThatPlainHelmInstalled(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.addNode("system")
	build(t, "bundle", "")
	helm := func(name string, flags ...string) {
		args := words("install " + name + " gpu-operator --version v26.7.0 -n gpu-operator --create-namespace --repo " + c.repository)
		testenv.Run(t, "helm", append(args, flags...)...)
	}
	helm("gpu-old", "-n", "elsewhere")
	c.refuses("install", "the Helm release gpu-old in elsewhere already runs the chart gpu-operator")
	c.refuses("install --adopt", "namespace: elsewhere in the recipe", "every GPU node loses its driver")

	testenv.Run(t, "helm", "uninstall", "gpu-old", "-n", "elsewhere")
	helm("gpu-operator", "--set", "driver.version=570.0.1,registry.password=hunter2hunter2")
	c.refuses("install", `driver.version  - "570.0.1"`, `registry.password  - "(hidden)"`, "add --adopt")
	c.refuses("install --adopt --yes", "gpu-operator:registry.password")
	build(t, "bundle", "", "--dynamic", "gpu-operator:registry.password")
	assert.Contains(t, aicr(t, "install --adopt --set gpu-operator:registry.password=null").Stderr, "570.0.1")
	testenv.Eventually(t, func() error {
		if n := c.revisions("gpu-operator"); n != 2 {
			return fmt.Errorf("%d revisions", n)
		}
		return nil
	})
}
