package site_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestImages(t *testing.T) {
	t.Parallel()
	const both = "images: {mirror: oci://m.io/p/, pullSecret: s}\n"
	open := fixture.Bundle(t, fixture.Agent, fixture.Open("all", "gpu-operator:driver"))
	filled, err := site.Fill(open, fixture.Site(t, both+"values: {gpu-operator: {driver: {repository: own.io/x, imagePullSecrets: [ngc]}}}\n"+
		"drivers: [{nodes: a=b, version: 1.2.3, spec: {repository: pool.io}}]"))
	require.NoError(t, err)
	operator := filled.Components[1].SiteValues
	assert.Equal(t, "m.io/p/nvcr.io/nvidia/k8s", values.At[string](operator, "toolkit", "repository"))
	assert.Equal(t, "m.io/p/own.io/x", values.At[string](operator, "driver", "repository"))
	assert.Equal(t, []any{"ngc", "s"}, values.At[[]any](operator, "driver", "imagePullSecrets"))
	assert.Contains(t, fmt.Sprint(operator["extraObjects"]), "m.io/p/pool.io")
	assert.NotContains(t, values.At[values.Map](operator, "vgpuManager"), "repository", "the chart has none there")
	assert.Equal(t, []any{values.Map{"name": "s"}}, filled.Components[2].Values["imagePullSecrets"])

	baked := fixture.Bundle(t, "", fixture.Open())
	_, err = site.Fill(baked, fixture.Site(t, both))
	var refusal *bundlefiles.BakedError
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, []bundlefiles.Opening{{Name: "--dynamic", Value: "images"}}, refusal.Openings)
	reopened, err := bundler.Reopen(baked, bundler.Options{Dynamic: []string{"images"}})
	require.NoError(t, err)
	assert.Equal(t, fixture.Bundle(t, "", fixture.Open("images")).Identity(), reopened.Bundle.Identity())
}

func TestASiteRefusesBadImagesAndSigners(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ fields, want string }{
		{"images: {mirror: 'https://m.io'}", "not the start of an image's name"},
		{"images: {pullSecret: 'A b'}", "not a Secret's name"},
		{"verify: {key: cosign.pub}", "not one public key"},
		{"verify: {issuer: x}", "needs an issuer, and either"},
		{"verify: {identity: a, identityRegexp: b, issuer: x}", "needs an issuer, and either"},
		{"verify: {key: k, identity: a}", "one or the other"},
		{"verify: {identityRegexp: '(', issuer: x}", "regexp"},
	} {
		t.Run(tc.fields, func(t *testing.T) {
			t.Parallel()
			_, err := site.Parse("site.yaml", []byte(fixture.SiteFile(tc.fields)))
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
