package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// lockedDownCluster has a Flux that acts as an account without permissions, unless an object names another.
// site.yaml names one that has them.
func lockedDownCluster(t *testing.T) *cluster {
	dir := testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	c := quietCluster(t)
	c.startKubernetes()
	c.startRealFlux(dir, "--default-service-account=nobody")
	c.addScenarioOneNodes()
	c.kubectl("create", "serviceaccount", "gpu-stack", "-n", flux.DefaultNamespace)
	c.kubectl("create", "clusterrolebinding", "gpu-stack", "--clusterrole=cluster-admin", "--serviceaccount=flux-system:gpu-stack")
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {runAs: gpu-stack}\n"))
	return c
}

// reaches waits until the Ready condition of a Flux object has text in its status or its message.
func (c *cluster) reaches(ref object.Ref, text string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		ready := c.get(ref).Condition("Ready")
		if ready.Text("status") != text && !strings.Contains(ready.Text("message"), text) {
			return fmt.Errorf("%s: %v", ref, ready)
		}
		return nil
	})
}

func TestRunAsUnderADefaultServiceAccount(t *testing.T) {
	t.Parallel()
	release := flux.HelmRelease.In(flux.DefaultNamespace, "skyhook-operator")
	const refused = "system:serviceaccount:flux-system:nobody"

	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		c := lockedDownCluster(t)
		build(t, "bundle", fixture.NoOperator)
		aicr(t, "install")
		c.reaches(release, refused)
		aicr(t, "install --site site.yaml --wait")
		c.reaches(release, "True")
		testenv.Write(t, "site.yaml", fixture.SiteFile(""))
		aicr(t, "install --site site.yaml --yes")
		assert.NotContains(t, c.get(release).Map("spec"), "serviceAccountName")
	})
	t.Run("an export of a pushed bundle", func(t *testing.T) {
		t.Parallel()
		c := lockedDownCluster(t)
		tag := "oci://" + testenv.StartRegistry(t, true).Host + "/gpu/stack:1"
		build(t, tag, fixture.NoOperator+","+withTuning)
		aicr(t, "install --export git "+tag)
		c.kubectl("apply", "--server-side", "-k", "git")
		c.reaches(flux.Kustomization.In(flux.DefaultNamespace, "aicr-bundle"), refused)
		aicr(t, "install --site site.yaml --export git "+tag)
		c.kubectl("apply", "--server-side", "-k", "git")
		c.reaches(release, "True")
		c.reaches(flux.Kustomization.In(flux.DefaultNamespace, "tuning-manifests"), "True")
	})
	t.Run("an export of a folder", func(t *testing.T) {
		t.Parallel()
		c := lockedDownCluster(t)
		build(t, "bundle", fixture.NoOperator)
		aicr(t, "install --site site.yaml --export git")
		c.kubectl("apply", "--server-side", "-k", "git")
		c.reaches(release, "True")
	})
}
