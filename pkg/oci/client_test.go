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
	for want, client := range map[string]*oci.Client{
		"--ca-file: open absent": {CAFile: "absent"},
		"holds no certificate":   {CAFile: "garbage"},
		"cannot read absent":     {RegistryConfig: "absent"},
		"cannot read garbage":    {RegistryConfig: "garbage"},
		"cannot read ./garbage":  {MoreConfigs: []string{"./garbage"}},
		"add --plain-http":       {PlainHTTP: new(false)},
	} {
		_, err := client.PullChart(t.Context(), host(server)+"/a:1")
		assert.ErrorContains(t, err, want)
	}
}

func TestARegistryThatIsDownGivesAHint(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	_, err := new(oci.Client).PullChart(t.Context(), host(server)+"/a:1")
	assert.ErrorContains(t, err, "check the registry's address")
	assert.NotContains(t, hint.Cause(err), "\n")
}
