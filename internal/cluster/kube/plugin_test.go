package kube_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"golang.org/x/term"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/test/testenv"
)

// TestMain makes the test program a credential plugin too. That sends its input to the address in PLUGIN, and prints the answer.
// With WRAPPED it is a script around such a plugin.
func TestMain(m *testing.M) {
	address := os.Getenv("PLUGIN")
	if address == "" {
		os.Exit(m.Run())
	}
	if os.Getenv("WRAPPED") != "" {
		inner := exec.Command(os.Args[0])
		inner.Env = append(os.Environ(), "WRAPPED=")
		inner.Stdout = os.Stdout
		_ = inner.Run()
		return
	}
	response, err := http.Post(address, "application/json", strings.NewReader(os.Getenv("KUBERNETES_EXEC_INFO")))
	if err != nil || response.StatusCode != http.StatusOK {
		os.Exit(3)
	}
	_, _ = io.Copy(os.Stdout, response.Body)
	response.Body.Close()
}

const apiVersion = "client.authentication.k8s.io/v1beta1"

// cluster is an API server whose version tells how the client has logged in, and the other end of its plugin.
type cluster struct {
	api    *httptest.Server
	plugin *httptest.Server

	mu     sync.Mutex
	inputs []string
}

func start(t *testing.T, plugin func(run int, w http.ResponseWriter, r *http.Request)) *cluster {
	c := &cluster{}
	c.api = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if len(r.TLS.PeerCertificates) > 0 {
			who = "certificate"
		}
		if who == "revoked" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"gitVersion": %q}`, who+r.Header.Get("Impersonate-User"))
	}))
	c.api.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	c.api.StartTLS()
	t.Cleanup(c.api.Close)
	c.plugin = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		input, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		c.inputs = append(c.inputs, string(input))
		run := len(c.inputs)
		c.mu.Unlock()
		plugin(run, w, r)
	}))
	t.Cleanup(c.plugin.Close)
	return c
}

// kubeconfig has the contexts a and b, with one user. It adds fields to that user's exec, and to the user.
func (c *cluster) kubeconfig(t *testing.T, env, exec, user string) string {
	return testenv.Write(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(`
current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}, {name: b, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster: {server: %q, insecure-skip-tls-verify: true, extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: gpu}}]}
users: [{name: u, user: {exec: {apiVersion: %s, command: %q, env: [{name: PLUGIN, value: %q}, %s], %s}, %s}}]
`, c.api.URL, apiVersion, os.Args[0], c.plugin.URL, env, exec, user))
}

func (c *cluster) runs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inputs
}

func printCredential(w io.Writer, status values.Map) {
	_, _ = w.Write(values.JSON(values.Map{"apiVersion": apiVersion, "kind": "ExecCredential", "status": status}))
}

func TestAPluginsCredentialIsUsedForAsLongAsItHolds(t *testing.T) {
	t.Parallel()
	const past, future = "2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z"
	for _, tc := range []struct {
		name, user, as string
		first          values.Map
		// want is whom the server sees in two requests, with "" for a refusal.
		want []string
		runs int
	}{
		{name: "no expiry", first: values.Map{"token": "first"}, want: []string{"first", "first"}, runs: 1},
		{name: "not expired", first: values.Map{"token": "first", "expirationTimestamp": future}, want: []string{"first", "first"}, runs: 1},
		{name: "expired", first: values.Map{"token": "first", "expirationTimestamp": past}, want: []string{"first", "second"}, runs: 2},
		{name: "revoked", first: values.Map{"token": "revoked"}, want: []string{"", "second"}, runs: 2},
		{name: "none", first: values.Map{}, want: []string{"", "second"}, runs: 2},
		{name: "a certificate", want: []string{"certificate", "certificate"}, runs: 1},
		{name: "impersonating", as: "-as-bob", first: values.Map{"token": "first"}, want: []string{"first-as-bob", "first-as-bob"}, runs: 1},
		{name: "a token beside it", user: "token: own", want: []string{"own", "own"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			var c *cluster
			c = start(t, func(run int, w http.ResponseWriter, _ *http.Request) {
				switch {
				case run > 1:
					printCredential(w, values.Map{"token": "second"})
				case tc.first != nil:
					printCredential(w, tc.first)
				default:
					key, err := x509.MarshalPKCS8PrivateKey(c.api.TLS.Certificates[0].PrivateKey)
					assert.NoError(t, err)
					printCredential(w, values.Map{
						"clientCertificateData": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.api.Certificate().Raw})),
						"clientKeyData":         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
					})
				}
			})
			client, err := kube.Connect(kube.Options{Kubeconfig: c.kubeconfig(t, "", "", tc.user), As: tc.as})
			require.NoError(t, err)
			for _, want := range tc.want {
				got, err := client.Version(t.Context())
				assert.Equal(t, want, got, err)
			}
			assert.Len(t, c.runs(), tc.runs)
		})
	}
}

func TestAPluginGetsWhatKubectlGivesIt(t *testing.T) {
	t.Parallel()
	c := start(t, func(_ int, w http.ResponseWriter, _ *http.Request) { printCredential(w, values.Map{"token": "x"}) })
	path := c.kubeconfig(t, "", "provideClusterInfo: true, interactiveMode: Never", "")
	client, err := kube.Connect(kube.Options{Kubeconfig: path})
	require.NoError(t, err)
	require.NoError(t, client.LogIn(t.Context(), 0))

	config, err := clientcmd.BuildConfigFromFlags("", path)
	require.NoError(t, err)
	_, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
	require.NoError(t, err)
	require.Len(t, c.runs(), 2)
	assert.JSONEq(t, c.runs()[1], c.runs()[0])
}

func TestContextsWithOneUserShareALogin(t *testing.T) {
	t.Parallel()
	c := start(t, func(_ int, w http.ResponseWriter, _ *http.Request) { printCredential(w, values.Map{"token": "x"}) })
	connector, path := kube.NewConnector(), c.kubeconfig(t, "", "", "")
	for _, name := range []string{"a", "b"} {
		client, err := connector.Connect(kube.Options{Kubeconfig: path, Context: name})
		require.NoError(t, err)
		require.NoError(t, client.LogIn(t.Context(), 0))
	}
	assert.Len(t, c.runs(), 1)
}

func TestAPluginThatHangsIsEnded(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, env string
		// Without a timeout, the request is interrupted.
		timeout time.Duration
	}{
		{name: "by the timeout", timeout: 2 * time.Second},
		{name: "by an interrupt"},
		{name: "with the program that it runs", env: "{name: WRAPPED, value: 'true'}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			if tc.env != "" && (term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))) {
				t.Skip("in a terminal, a plugin gets no process group")
			}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			c := start(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
				if tc.timeout == 0 {
					interrupt()
				}
				<-r.Context().Done()
			})
			client, err := kube.Connect(kube.Options{Kubeconfig: c.kubeconfig(t, tc.env, "", ""), RequestTimeout: tc.timeout})
			require.NoError(t, err)
			_, err = client.Version(ctx)
			require.Error(t, err)
			assert.Equal(t, tc.timeout == 0, errors.Is(err, context.Canceled), err)
			c.plugin.Close() // this returns only once the plugin's process has gone
		})
	}
}
