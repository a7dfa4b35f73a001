package desired_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
)

// lockedStack has one locked chart. settings are the site's under flux.
func lockedStack(t *testing.T, repository string, plainVersion bool, settings string) *desired.Stack {
	t.Helper()
	registry, err := recipe.LoadRegistry(testenv.Write(t, filepath.Join(t.TempDir(), "registry.yaml"), fmt.Sprintf(
		"{apiVersion: aicr/v1, kind: ComponentRegistry, components: [{name: a, helm: {defaultRepository: '%s', defaultVersion: 1.0.0}, "+
			"plainVersion: %t}]}", repository, plainVersion)))
	require.NoError(t, err)
	r, err := registry.Alone("a")
	require.NoError(t, err)
	lock := componentspec.LockOf([]byte("chart"))
	lock.Manifest = lock.Digest
	r.Components[0].Chart = r.Components[0].Chart.WithLock(lock)
	built, err := bundler.Build(r, bundler.Options{})
	require.NoError(t, err)
	st, err := desired.New(built.Bundle, fixture.Site(t, "flux: {"+settings+"}"), "")
	require.NoError(t, err)
	return st
}

func TestEachChartGetsItsSource(t *testing.T) {
	t.Parallel()
	const (
		mirror   = "chartMirror: 'oci://m/', secretRef: login, certSecretRef: ca, provider: aws, insecure: true"
		mirrored = "{type: oci, url: 'oci://m', secretRef: {name: login}, certSecretRef: {name: ca}, provider: aws, insecure: true}"
	)
	for _, c := range []struct {
		name, repository string
		plainVersion     bool
		settings         string
		// wantSpec is a HelmRepository's. Without one, an OCIRepository pins the chart.
		wantSpec string
	}{
		{"a registry", "oci://r", false, "", ""},
		{"a mirror of a repository", "https://r", false, mirror, ""},
		{"a repository", "https://r", false, "", "{url: 'https://r'}"},
		{"plain from a repository", "https://r", true, "", "{url: 'https://r'}"},
		{"plain from a registry", "oci://r", true, "", "{type: oci, url: 'oci://r'}"},
		{"plain with a login", "oci://r", true, "chartSecrets: {a: own}", "{type: oci, url: 'oci://r', secretRef: {name: own}}"},
		{"plain from a mirror of a registry", "oci://r", true, mirror, mirrored},
		{"plain from a mirror of a repository", "https://r", true, mirror, mirrored},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			got := lockedStack(t, c.repository, c.plainVersion, c.settings).Components[0]
			source := got.Filled.Source
			isPinned := c.wantSpec == ""
			assert.Equal(t, isPinned, deployer.Direct.Pins(got.Chart))
			assert.Equal(t, isPinned, source.Text("spec", "ref", "digest") != "")
			assert.Equal(t, []object.Ref{source.Ref()}, flux.SourcesOf(got.Filled.Release))
			assert.Equal(t, isPinned, flux.ChartOf(got.Filled.Release, source, componentspec.Chart{}).UsesOCIRepository())
			if !isPinned {
				want := values.Merge(enginetest.Object(t, c.wantSpec), values.Map{"interval": "1h0m0s"})
				assert.Equal(t, flux.HelmRepository.Kind, source.Kind())
				assert.JSONEq(t, string(values.JSON(want)), string(values.JSON(source["spec"])))
			}
		})
	}
}

func TestACorrectedLoginHasFluxTryAPlainChartAgain(t *testing.T) {
	t.Parallel()
	request := func(repository, secret string) string {
		release := lockedStack(t, repository, true, "chartSecrets: {a: "+secret+"}").Components[0].Filled.Release
		return release.Text("spec", "chart", "metadata", "annotations", flux.RequestedAt)
	}
	assert.Equal(t, request("oci://r", "wrong"), request("oci://r", "wrong"))
	assert.NotEqual(t, request("oci://r", "wrong"), request("oci://r", "right"))
	assert.Empty(t, request("https://r", "right"), "source-controller follows that kind by itself")
}

func TestAServiceAccountCannotLogInForAPlainChart(t *testing.T) {
	t.Parallel()
	const mirror = "chartMirror: 'oci://m', "
	for _, c := range []struct {
		settings     string
		plainVersion bool
		wantRefusal  bool
	}{
		{settings: mirror + "serviceAccountName: a", plainVersion: true, wantRefusal: true},
		{settings: mirror + "serviceAccountName: a"},
		{settings: mirror + "serviceAccountName: a, secretRef: b", plainVersion: true},
		{settings: mirror + "provider: aws", plainVersion: true},
		{settings: "serviceAccountName: a", plainVersion: true},
	} {
		t.Run(fmt.Sprint(c.settings, " ", c.plainVersion), func(t *testing.T) {
			t.Parallel()
			err := lockedStack(t, "oci://r", c.plainVersion, c.settings).CheckFluxSettings(deployer.FluxFromRegistry)
			assert.Equal(t, c.wantRefusal, err != nil, "%v", err)
		})
	}
}
