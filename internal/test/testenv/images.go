package testenv

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"
)

// PushImage pushes an index with a small random image for each architecture, and returns its digest.
func PushImage(t testing.TB, image string, architectures ...string) string {
	t.Helper()
	var index v1.ImageIndex = empty.Index
	for _, architecture := range architectures {
		entry, err := random.Image(1024, 1)
		require.NoError(t, err)
		platform := v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: entry, Descriptor: platform})
	}
	ref, err := name.ParseReference(image)
	require.NoError(t, err)
	require.NoError(t, remote.WriteIndex(ref, index))
	digest, err := index.Digest()
	require.NoError(t, err)
	return digest.String()
}

// ServeAs makes a registry answer under the names of real ones, for programs that are started with the returned variables.
// Their HOST/PATH is its own /HOST/PATH. The proxy in between ends every connection itself, so nothing leaves loopback.
func (r Registry) ServeAs(t testing.TB, hosts ...string) (env []string) {
	t.Helper()
	certificate, key := selfSigned(t, hosts...)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.Out.URL.Scheme = "http"
		p.Out.URL.Host = r.Host
		if p.In.URL.Path == "/v2/" { // Flux asks this first
			return
		}
		p.Out.URL.Path = strings.Replace(p.In.URL.Path, "/v2/", "/v2/"+strings.TrimPrefix(p.In.Host, "registry-1.")+"/", 1)
	}})
	front.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	front.StartTLS()
	t.Cleanup(front.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", front.Listener.Addr().String())
		if err != nil {
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }() // either side may hang up
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	trusted := Write(t, filepath.Join(t.TempDir(), "ca.pem"), string(certificate))
	return []string{"HTTPS_PROXY=" + proxy.URL, "https_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy=", "SSL_CERT_FILE=" + trusted}
}
