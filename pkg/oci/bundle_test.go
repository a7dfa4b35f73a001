package oci_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
)

var quiet = log.New(io.Discard, "", 0)

// TestMain keeps the user's own credentials out of the tests.
func TestMain(m *testing.M) {
	if err := os.Setenv("DOCKER_CONFIG", filepath.Join("testdata", "absent")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func sample(text string) *bundle.Bundle {
	return bundle.New(bundle.Index{Name: "sample"}, map[string][]byte{"one.yaml": []byte(text)})
}

func host(server *httptest.Server) string {
	return "oci://localhost" + server.URL[strings.LastIndex(server.URL, ":"):]
}

func ExampleClient_Push() {
	server := httptest.NewServer(registry.New(registry.Logger(quiet)))
	defer server.Close()

	var client oci.Client
	pushed, err := client.Push(context.Background(), sample("a: 1"), host(server)+"/gpu/stack:1.0.0", oci.PushOptions{})
	if err != nil {
		log.Fatal(err)
	}
	b, _, err := client.Pull(context.Background(), pushed.Reference())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Name)
	// Output: sample
}

func TestTagsAndDigests(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(registry.New(registry.Logger(quiet)))
	defer server.Close()
	var warnings []string
	client := &oci.Client{Warn: func(s string) { warnings = append(warnings, s) }}
	push := func(text, tag string, opts oci.PushOptions) (string, error) {
		artifact, err := client.Push(t.Context(), sample(text), host(server)+"/gpu:"+tag, opts)
		return artifact.Digest, err
	}
	first, err := push("a", "1", oci.PushOptions{})
	require.NoError(t, err)
	for _, opts := range []oci.PushOptions{{}, {Revision: "later"}} {
		again, err := push("a", "1", opts)
		require.NoError(t, err)
		assert.Equal(t, first, again)
	}
	assert.Len(t, warnings, 1)

	_, err = push("b", "1", oci.PushOptions{})
	require.ErrorContains(t, err, "--force")
	_, err = push("b", "1", oci.PushOptions{Force: true})
	require.NoError(t, err)
	b, _, err := client.Pull(t.Context(), host(server)+"/gpu@"+first)
	require.NoError(t, err)
	assert.Equal(t, "a", string(b.File("one.yaml")))

	moment := time.Unix(1_700_000_000, 0)
	east, _ := push("a", "east", oci.PushOptions{Created: moment.In(time.FixedZone("east", 9*3600))})
	west, _ := push("a", "west", oci.PushOptions{Created: moment.In(time.FixedZone("west", -8*3600))})
	assert.Equal(t, east, west)

	require.NoError(t, client.PushChart(t.Context(), []byte("chart"), []byte("{}"), host(server)+"/chart:1", false))
	for _, tc := range []struct{ reference, want string }{
		{"/chart:1", "it is not a bundle"},
		{"/gpu:absent", "check the name and the tag"},
		{"/gpu", "has no tag or digest"},
	} {
		t.Run(tc.reference, func(t *testing.T) {
			_, _, err := client.Pull(t.Context(), host(server)+tc.reference)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
