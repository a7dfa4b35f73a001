package e2e

import (
	"fmt"
	"testing"

	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestAClusterWithoutCurrentFlux(t *testing.T) {
	t.Parallel()
	crds := fluxCRDs(t)
	c := bareCluster(t)
	aicr(t, "bundle --dynamic gpu-operator:daemonsets.tolerations")
	c.refuses("install", "this cluster has no Flux")

	c.installCRDs(crds)
	c.refuses("install", "the namespace flux-system does not exist")

	// Flux 2.6 serves the same API version, without the retry strategy.
	c.kubectl("create", "namespace", "flux-system")
	c.kubectl("patch", "crd", "helmreleases.helm.toolkit.fluxcd.io", "--type=json", "-p",
		`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/install/properties/strategy"}]`)
	testenv.Eventually(t, func() error {
		if r := clitest.Exec(t, "install", "--dry-run=server"); r.Status == 0 {
			return fmt.Errorf("the old schema is not served yet")
		}
		return nil
	})
	c.refuses("install", "Flux is too old", "2.7")
}

func TestInstallRefuses(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.subtest("flags that cannot hold", func(t *testing.T, c *cluster) {
		c.installBaseline()
		c.refuses("install --toleration skyhook.nvidia.com:NoSchedule", "passes the gate")
		c.refuses("install --system-toleration pool:NoSchedule", "has nowhere to go")
		c.refuses("install --toleration typo:NoSchedule-", "removes nothing", "it has: reserved-by:NoSchedule")
		c.refuses("install --timeout 1m", "--timeout has no effect")
	})
	c.subtest("a site file that drops an entry", func(t *testing.T, c *cluster) {
		c.installBaseline()
		testenv.Write(t, "empty.yaml", "apiVersion: aicr/v1\nkind: Site\n")
		c.refuses("install --site empty.yaml", "drops from the recorded site: --toleration reserved-by:NoSchedule", "--yes")
	})
	c.subtest("a chart mirror in a folder", func(t *testing.T, c *cluster) {
		c.installBaseline()
		testenv.Write(t, "folder.yaml", "apiVersion: aicr/v1\nkind: Site\nflux: {chartMirror: ./carry}\n")
		c.refuses("install --site folder.yaml --yes", "aicr mirror ./carry oci://")
	})
	c.subtest("a bundle without a placeholder that the site needs", func(t *testing.T, c *cluster) {
		c.installBaseline()
		aicr(t, "bundle --output closed")
		c.refuses("install closed", "this bundle has no accelerated toleration placeholder",
			"aicr bundle --from closed --dynamic gpu-operator:daemonsets.tolerations")
	})
	c.subtest("a release that a Kustomization applies", func(t *testing.T, c *cluster) {
		c.installBaseline()
		c.kubectl("label", "-n", "flux-system", "helmrelease", "gpu-operator", flux.OwnerLabel+"=apps", flux.OwnerNamespace+"=flux-system")
		c.refuses("install", "belongs to the Flux Kustomization flux-system/apps", "--export DIR")
	})
	c.subtest("an object that it did not make", func(t *testing.T, c *cluster) {
		c.installBaseline()
		c.kubectl("create", "namespace", "other")
		c.kubectl("create", "configmap", "-n", "other", "gpu-operator-site")
		c.refuses("install -n other", "ConfigMap/other/gpu-operator-site exists, and aicr did not make it")
	})
}
