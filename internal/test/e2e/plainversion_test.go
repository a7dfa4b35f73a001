package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// serveLabelledChart packages the chart that puts its version in a label into ./served, and returns that repository's address.
func serveLabelledChart(t *testing.T, versions ...string) string {
	for _, version := range versions {
		testenv.Run(t, "helm", "package", testenv.Path("testdata", "charts", "labelled"), "--version", version, "--destination", "served")
	}
	testenv.Run(t, "helm", "repo", "index", "served")
	server := httptest.NewServer(http.FileServer(http.Dir(testenv.Abs(t, "served"))))
	t.Cleanup(server.Close)
	return server.URL
}

// bundleLabelledChart builds a locked bundle in a folder that is named after the version.
func bundleLabelledChart(t *testing.T, repository, version string, plainVersion bool) {
	testenv.Write(t, "registry.yaml", fmt.Sprintf("{apiVersion: aicr/v1, kind: ComponentRegistry, components: [{name: labelled, "+
		"helm: {defaultRepository: '%s', defaultVersion: %s}, plainVersion: %t}]}", repository, version, plainVersion))
	testenv.Write(t, "recipe.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: labelled, components: [{name: labelled}]}")
	aicr(t, "recipe lock --registry registry.yaml --recipe recipe.yaml")
	aicr(t, "bundle --registry registry.yaml --recipe recipe.yaml --output "+version)
}

func TestAChartWithItsVersionInALabelInstallsDirectlyAndFromAMirror(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	hasRealFlux := os.Getenv("AICR_FLUX_DIR") != ""
	public := testenv.StartRegistry(t, true)
	for _, variable := range public.ServeAs(t, "charts.example.com") { // Flux wants TLS of any registry but a mirror
		name, value, _ := strings.Cut(variable, "=")
		testenv.Setenv(t, name, value)
	}
	c.startKubernetes()
	c.startFlux()
	c.addNode("system")

	const registry = "oci://charts.example.com/stable"
	repository := serveLabelledChart(t, "1.0.0", "1.1.0", "1.2.0", "1.3.0")
	for _, archive := range []string{"served/labelled-1.0.0.tgz", "served/labelled-1.1.0.tgz"} {
		testenv.Run(t, "helm", "push", archive, "oci://"+public.Host+"/charts.example.com/stable", "--plain-http")
	}
	runs := func(version, url string) {
		t.Helper()
		assert.Equal(t, version, c.get(object.ConfigMap.In("labelled", "labelled")).Label("app.kubernetes.io/version"))
		assert.Equal(t, url, c.get(flux.HelmRepository.In(flux.DefaultNamespace, "labelled")).Text("spec", "url"))
		if status := aicr(t, "status").Out; hasRealFlux { // the simulated one makes no HelmChart
			assert.NotContains(t, status, "lock")
		}
	}
	const wait = " --yes --wait --timeout 1m"

	bundleLabelledChart(t, registry, "1.0.0", false)
	exits(t, 1, words("check 1.0.0"), "invalid label", "plainVersion")
	if hasRealFlux {
		refused := clitest.Exec(t, words("install 1.0.0"+wait)...)
		require.Contains(t, refused.Stderr, "Invalid value")
	} else {
		aicr(t, "install 1.0.0"+wait)
	}

	bundleLabelledChart(t, registry, "1.1.0", true)
	aicr(t, "check 1.1.0")
	aicr(t, "install 1.1.0"+wait)
	runs("1.1.0", registry)
	testenv.Eventually(t, func() error {
		if left := c.list(flux.OCIRepository, ""); len(left) > 0 {
			return fmt.Errorf("%s is still there", left[0].Ref())
		}
		return nil
	})

	bundleLabelledChart(t, repository, "1.2.0", true)
	aicr(t, "install 1.2.0"+wait)
	runs("1.2.0", repository)

	bundleLabelledChart(t, repository, "1.3.0", true)
	private := testenv.StartRegistry(t, false)
	mirror := "oci://" + private.Host + "/mirror"
	testenv.Setenv(t, "HELM_REGISTRY_CONFIG", private.Config) // for the simulated helm-controller
	testenv.Write(t, testenv.Abs(t, "docker/config.json"), testenv.Read(t, private.Config))
	testenv.Setenv(t, "DOCKER_CONFIG", testenv.Abs(t, "docker"))
	aicr(t, "mirror 1.3.0 "+mirror)
	require.NoError(t, os.RemoveAll(testenv.Abs(t, "served")))
	c.kubectl("create", "secret", "docker-registry", "mirror-pull", "-n", flux.DefaultNamespace,
		"--from-file", ".dockerconfigjson="+private.Config)
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {insecure: true, secretRef: mirror-pull, chartMirror: '"+mirror+"'}"))
	aicr(t, "install 1.3.0 --site site.yaml"+wait)
	runs("1.3.0", mirror)

	if hasRealFlux {
		chart := c.get(flux.HelmChart.In(flux.DefaultNamespace, "flux-system-labelled"))
		require.NotEmpty(t, chart.Annotation(flux.RequestedAt))
		assert.Equal(t, chart.Annotation(flux.RequestedAt), flux.Read(chart).Status.LastHandledReconcileAt)
	}
}

func TestAChartWithItsVersionInALabelComesFromAMirrorUnderGitOps(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's controllers")
	g := gitOps{liveCluster(t), testenv.StartRegistry(t, true).Host}
	g.addNode("system")
	bundleLabelledChart(t, serveLabelledChart(t, "1.0.0"), "1.0.0", true)
	mirror := "oci://" + g.host + "/mirror"
	reference := field(t, aicr(t, "mirror 1.0.0 --format json "+mirror), "reference")
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {insecure: true, chartMirror: '"+mirror+"'}"))
	aicr(t, "install --site site.yaml --export git --yes "+reference)
	g.commit()
	assert.NotContains(t, g.statusSays(0, "labelled 1.0.0 Ready"), "lock")
	assert.Equal(t, mirror, g.get(flux.HelmRepository.In(flux.DefaultNamespace, "labelled")).Text("spec", "url"))
}
