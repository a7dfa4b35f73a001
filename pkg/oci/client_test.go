package oci_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

func TestBadSettingsAreNamed(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	t.Chdir(t.TempDir())
	testenv.Write(t, "garbage", "neither PEM nor JSON")
	for _, tc := range []struct {
		want   string
		client *oci.Client
	}{
		{"--ca-file: open absent", &oci.Client{CAFile: "absent"}},
		{"holds no certificate", &oci.Client{CAFile: "garbage"}},
		{"cannot read absent", &oci.Client{RegistryConfig: "absent"}},
		{"cannot read garbage", &oci.Client{RegistryConfig: "garbage"}},
		{"cannot read ./garbage", &oci.Client{MoreConfigs: []string{"./garbage"}}},
		{"add --plain-http", &oci.Client{PlainHTTP: new(false)}},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := tc.client.PullChart(t.Context(), host(server)+"/a:1")
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestARegistryThatIsDownGivesAHint(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	_, err := new(oci.Client).PullChart(t.Context(), host(server)+"/a:1")
	assert.ErrorContains(t, err, "check the registry's address")
	assert.NotContains(t, hint.Cause(err), "\n")
}
