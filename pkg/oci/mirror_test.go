package oci_test

import (
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/google/go-containerregistry/pkg/registry"

	"aicr.example/aicr/pkg/oci"
)

func TestCopyCarriesSignaturesThroughAFolder(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	client := &oci.Client{}
	source := host(server) + "/source"
	site := host(server) + "/site"
	pushed, err := client.Push(t.Context(), sample("one"), source+":1", oci.PushOptions{})
	require.NoError(t, err)
	signature := ":" + strings.Replace(pushed.Digest, ":", "-", 1) + ".sig"
	require.NoError(t, client.PushChart(t.Context(), []byte("ours"), []byte("{}"), source+signature, false))

	inFolder, err := client.Copy(t.Context(), pushed, t.TempDir(), false)
	require.NoError(t, err)
	copied, err := client.Copy(t.Context(), inFolder, site+":1", false)
	require.NoError(t, err)
	assert.Equal(t, pushed.Digest, copied.Digest)
	arrived, err := client.PullChart(t.Context(), site+signature)
	require.NoError(t, err)
	assert.Equal(t, "ours", string(arrived))

	require.NoError(t, client.PushChart(t.Context(), []byte("the site's"), []byte("{}"), site+signature, true))
	for _, force := range []bool{false, true} {
		_, err = client.Copy(t.Context(), inFolder, site+":1", force)
		require.NoError(t, err)
		joined, err := client.Remote().Manifest(t.Context(), site+signature)
		require.NoError(t, err)
		assert.Len(t, joined.Layers, 2)
		assert.True(t, joined.HasLayer(digest.FromString("ours").String()))
		assert.True(t, joined.HasLayer(digest.FromString("the site's").String()))
	}
}

func TestCheckReference(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ reference, want string }{
		{"example.com/a:1", "is not a reference"},
		{"oci://example.com/A:1+b", "write: oci://example.com/a:1_b"},
		{"oci://example.com", "write oci://HOST/NAME:TAG or oci://HOST/NAME@sha256:DIGEST"},
		{"oci://example.com/a@sha256:" + strings.Repeat("0", 64), "push to a tag"},
	} {
		t.Run(tc.reference, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, oci.CheckReference(tc.reference), tc.want)
		})
	}
}

func TestCopyReplacesAnotherBundleOnlyByForce(t *testing.T) {
	t.Parallel()
	var client oci.Client
	one, err := client.Push(t.Context(), sample("one"), t.TempDir(), oci.PushOptions{})
	require.NoError(t, err)
	two, err := client.Push(t.Context(), sample("two"), t.TempDir(), oci.PushOptions{})
	require.NoError(t, err)

	_, err = client.Copy(t.Context(), one, two.Repository, false)
	require.ErrorContains(t, err, "the folder already holds another bundle")
	_, err = client.Copy(t.Context(), one, two.Repository, true)
	require.NoError(t, err)
	_, pulled, err := client.Pull(t.Context(), two.Repository)
	require.NoError(t, err)
	assert.Equal(t, one.Digest, pulled.Digest)
}
