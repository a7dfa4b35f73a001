package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// installBaseline installs the default recipe from ./bundle on one GPU node, with the toleration reserved-by:NoSchedule.
func (c *cluster) installBaseline() {
	c.t.Helper()
	c.addNode("gpu-1", labelled...)
	aicr(c.t, "bundle --dynamic gpu-operator:daemonsets.tolerations")
	aicr(c.t, "install --toleration reserved-by:NoSchedule")
}

func TestAFirstInstallWritesInOrder(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.addNode("gpu-1", labelled...)
	aicr(t, "bundle --dynamic gpu-operator:daemonsets.tolerations")

	w := c.wire()
	preview := w.run(t, -1, "install --toleration reserved-by:NoSchedule --dry-run=server")
	assert.Contains(t, preview.Out, "HelmRelease/flux-system/gpu-operator")
	assert.Empty(t, w.writes)

	r := w.run(t, -1, "install --toleration reserved-by:NoSchedule")
	require.Equal(t, 0, r.Status, r)
	order := strings.Join(w.writes, "\n")
	assert.Regexp(t,
		`(?s)^POST \S+/configmaps\n.*namespaces/gpu-operator\n.*resourcequotas.*gpu-operator-site.*helmreleases/gpu-operator`, order)
	assert.NotContains(t, c.release("gpu-operator").Items("spec", "valuesFrom")[1], "optional")
}

func TestInstallingAgain(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.subtest("the same flags write nothing", func(t *testing.T, c *cluster) {
		c.installBaseline()
		c.writesNothing("install --toleration reserved-by:NoSchedule")
	})
	c.subtest("what is previewed is what was applied", func(t *testing.T, c *cluster) {
		c.installBaseline()
		testenv.Write(t, "preview.yaml", aicr(t, "install --dry-run=client").Out)
		assert.Contains(t, testenv.Read(t, "preview.yaml"), "key: reserved-by", "the preview has the recorded site")
		c.kubectl("diff", "--server-side", "-f", "preview.yaml")
	})
	c.subtest("a bundle that was not named never upgrades by accident", func(t *testing.T, c *cluster) {
		c.installBaseline()
		testenv.Chdir(t, t.TempDir())
		aicr(t, "install --toleration second:NoSchedule")
		assert.Regexp(t, `(?s)reserved-by.*second`, c.siteValues("gpu-operator"))
		aicr(t, "bundle --dynamic-tolerations all")
		c.refuses("install --toleration third:NoSchedule", "two bundles could be meant")
	})
	c.subtest("a removal can be repeated", func(t *testing.T, c *cluster) {
		c.installBaseline()
		aicr(t, "install --toleration second:NoSchedule")
		aicr(t, "install --toleration second:NoSchedule-")
		assert.NotContains(t, c.siteValues("gpu-operator"), "second")
		c.writesNothing("install --toleration second:NoSchedule-")
	})
	c.subtest("the printed site is the recorded one", func(t *testing.T, c *cluster) {
		c.installBaseline()
		testenv.Write(t, "printed.yaml", aicr(t, "status --print-site").Out)
		c.writesNothing("install --site printed.yaml")
	})
	c.subtest("installs at the same time lose nothing", func(t *testing.T, c *cluster) {
		c.installBaseline()
		var runs sync.WaitGroup
		for i := range 4 {
			runs.Go(func() {
				r := clitest.Exec(t, "install", "--toleration", fmt.Sprintf("racer-%d:NoSchedule", i))
				assert.Equal(t, 0, r.Status, r)
			})
		}
		runs.Wait()
		assert.Regexp(t, `(?s)racer-0.*racer-1.*racer-2.*racer-3`, c.siteValues("gpu-operator"))
		c.writesNothing("install")
	})
	c.subtest("a record in the format v1 opens", func(t *testing.T, c *cluster) {
		c.apply(testenv.Read(t, testenv.Path("testdata", "formats", "v1", "record.yaml")))
		frozenSite := testenv.Read(t, testenv.Path("testdata", "formats", "v1", "export", "site.yaml"))
		assert.Equal(t, frozenSite, aicr(t, "status --print-site").Out)
		aicr(t, "install --dry-run=server")
		assert.Contains(t, aicr(t, "install --dry-run=client").Out, "key: reserved-by")
	})
}
