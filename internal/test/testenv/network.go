package testenv

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// LoopbackOnly returns the variables that send a program's requests for any host but loopback to a proxy, which refuses them at once.
func LoopbackOnly(t testing.TB) map[string]string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(proxy.Close)
	return map[string]string{
		"HTTPS_PROXY": proxy.URL, "https_proxy": proxy.URL, "HTTP_PROXY": proxy.URL, "http_proxy": proxy.URL,
		"NO_PROXY": loopback, "no_proxy": loopback,
	}
}

const loopback = "localhost,127.0.0.1,::1"

const isolatedVariable = "AICR_TEST_ISOLATED"

// Isolate is for a top-level test with a server that cannot be told to listen on loopback only. It runs the test again, in a
// process whose network has nothing but loopback, and returns true there. In the first process it returns false, and the test
// must then return.
func Isolate(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		Run(t, "ip", "link", "set", "lo", "up")
		return true
	}
	Tool(t, "ip")
	unshare := Tool(t, "unshare")
	flags := []string{"--map-root-user", "--net"}
	if _, err := Try(t, unshare, append(flags, "true")...); err != nil {
		t.Skipf("this machine gives the test no network namespace: %v", err)
	}
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), unshare, append(flags, self, "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")...)
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	if regexp.MustCompile(`(?m)^--- SKIP`).Match(out) {
		t.Skipf("%s", out)
	}
	t.Logf("%s", out)
	return false
}
