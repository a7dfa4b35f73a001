package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
)

func TestDrift(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.subtest("inline values of another writer never beat the site", func(t *testing.T, c *cluster) {
		const baked = "--accelerated-node-toleration dedicated=gpu:NoSchedule"
		aicr(t, "bundle --output static "+baked)
		aicr(t, "bundle --dynamic-tolerations all "+baked)
		c.kubectl("apply", "--server-side", "-k", "static")
		inline := func() string { return string(values.JSON(c.release("gpu-operator").Map("spec", "values"))) }
		require.Contains(t, inline(), "dedicated")

		aicr(t, "install --toleration reserved-by:NoSchedule")
		assert.NotContains(t, inline(), "olerations")
		c.writesNothing("install")

		c.kubectl("patch", "helmrelease", "gpu-operator", "-n", "flux-system", "--type=merge",
			"-p", `{"spec":{"values":{"daemonsets":{"tolerations":[{"operator":"Exists"}]}}}}`)
		exits(t, 1, words("status -n flux-system"), "HelmRelease/flux-system/gpu-operator was edited by hand",
			"fix: aicr install -n flux-system")
		assert.Contains(t, aicr(t, "diff bundle").Out, "the cluster differs from that in HelmRelease/flux-system/gpu-operator")
		aicr(t, "install")
		assert.NotContains(t, inline(), "olerations")
		assert.Nil(t, c.release("gpu-operator").Map("spec")["suspend"])
	})
	c.subtest("install undoes an edit by hand", func(t *testing.T, c *cluster) {
		c.installBaseline()
		ref := object.ConfigMap.In("flux-system", "gpu-operator-site")
		before := c.siteValues("gpu-operator")
		key := c.release("gpu-operator").Items("spec", "valuesFrom")[1].Text("valuesKey")
		require.NoError(t, c.api.Patch(t.Context(), ref, values.Map{"data": values.Map{key: "{}"}}))
		exits(t, 1, words("status"), "gpu-operator-site was edited by hand")
		require.NoError(t, c.api.Patch(t.Context(), ref, values.Map{"data": values.Map{key: nil}}))
		exits(t, 1, words("status"), "gpu-operator-site was computed for another bundle")
		aicr(t, "install")
		assert.Equal(t, before, c.siteValues("gpu-operator"))
	})
	c.subtest("a release that gave up is asked again", func(t *testing.T, c *cluster) {
		c.installBaseline()
		release := c.release("gpu-operator")
		c.setCondition(release, "Stalled", "RetriesExceeded", "gave up")
		exits(t, 1, words("status"), "gpu-operator is Failed: gave up")
		assert.Contains(t, aicr(t, "install").Out, "reconciled")
		after := c.release("gpu-operator")
		assert.NotEqual(t, release.Annotation(flux.RequestedAt), after.Annotation(flux.RequestedAt))
		assert.Equal(t, after.Annotation(flux.RequestedAt), after.Annotation(flux.ResetAt))
	})
}
