package chart

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"helm.sh/helm/v3/pkg/repo"

	"aicr.example/aicr/internal/base/tgz"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

var agentArchive = tgz.Pack(map[string][]byte{"agent/Chart.yaml": []byte("apiVersion: v2\nname: agent\nversion: 1.0.0\n")})

// serveAgent answers as a repository whose index points at archiveURL. Only its version 1.0.0 is sound.
func serveAgent(archiveURL string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/stable/index.yaml" {
			_, _ = w.Write(agentArchive)
			return
		}
		fmt.Fprintf(w, `entries: {agent: [null, {urls: [none]}, {version: 1.0.0, digest: '%x', urls: [%[2]q]},
  {version: 1.1.0, digest: abc, urls: [%[2]q]}, {version: 1.2.0, urls: [%[2]q]}]}`, sha256.Sum256(agentArchive), archiveURL)
	}
}

// addRepository stores settings as helm repo add does, starts an empty cache, and returns the agent chart on that server.
func addRepository(t *testing.T, server *httptest.Server, settings string) componentspec.Chart {
	t.Cleanup(server.Close)
	config := filepath.Join(t.TempDir(), "repositories.yaml")
	if settings != "" {
		testenv.Write(t, config, fmt.Sprintf("repositories: [{name: a, url: '%s/stable/', %s}]", server.URL, settings))
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", config)
	t.Setenv("AICR_CACHE_DIR", t.TempDir())
	return componentspec.Chart{Repository: server.URL + "/stable", Name: "agent", Version: "1.0.0"}
}

func download(ctx context.Context, ref componentspec.Chart) error {
	_, err := (&Finder{Registry: &oci.Client{}}).Find(ctx, ref)
	return err
}

func TestADownloadFillsTheCache(t *testing.T) {
	ref := addRepository(t, httptest.NewServer(serveAgent("agent.tgz")), "")
	_, err := (&Finder{Offline: true}).Find(t.Context(), ref)
	require.ErrorIs(t, err, ErrUnavailable)

	require.NoError(t, download(t.Context(), ref))
	cached, err := (&Finder{Offline: true}).Find(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, agentArchive, cached.Archive())
}

func TestADownloadMustBeWhatWasAskedFor(t *testing.T) {
	ref := addRepository(t, httptest.NewServer(serveAgent("agent.tgz")), "")
	for _, tc := range []struct{ version, want string }{
		{"1.1.0", "does not match the digest"},
		{"1.2.0", "its Chart.yaml says agent 1.0.0"},
		{"9.0.0", "does not list it"},
	} {
		t.Run(tc.version, func(t *testing.T) {
			ref.Version = tc.version
			assert.ErrorContains(t, download(t.Context(), ref), tc.want)
		})
	}
}

func TestWhoGetsThePassword(t *testing.T) {
	const login = "username: ci, password: s3cret"
	for _, c := range []struct {
		name, settings, wantErr string
		otherHostGetsIt         bool
	}{
		{name: "no login", wantErr: "helm repo add"},
		{name: "only the repository", settings: login},
		{name: "pass-credentials", settings: login + ", pass_credentials_all: true", otherHostGetsIt: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, c.otherHostGetsIt, r.Header.Get("Authorization") != "")
				_, _ = w.Write(agentArchive)
			}))
			defer files.Close()
			index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != "s3cret" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				serveAgent(files.URL)(w, r)
			}))
			err := download(t.Context(), addRepository(t, index, c.settings))
			if c.wantErr == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.wantErr)
			}
		})
	}
}

func TestTLSSettings(t *testing.T) {
	for _, c := range []struct {
		name, settings, caFile string
		needsClientCert, works bool
	}{
		{name: "unknown CA"},
		{name: "--ca-file", caFile: "cert.pem", works: true},
		{name: "stored CA", settings: "caFile: cert.pem", works: true},
		{name: "stored CA is missing", settings: "caFile: absent.pem"},
		{name: "no verification", settings: "insecure_skip_tls_verify: true", works: true},
		{name: "no client certificate", caFile: "cert.pem", needsClientCert: true},
		{name: "client certificate", settings: "certFile: cert.pem, keyFile: key.pem", caFile: "cert.pem", needsClientCert: true, works: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			server := httptest.NewUnstartedServer(serveAgent("agent.tgz"))
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			if c.needsClientCert {
				server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
			}
			server.StartTLS()
			key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
			require.NoError(t, err)
			testenv.Write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
			testenv.Write(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))

			_, err = (&Finder{Registry: &oci.Client{CAFile: c.caFile}}).Find(t.Context(), addRepository(t, server, c.settings))
			assert.Equal(t, c.works, err == nil, "%v", err)
		})
	}
}

func TestAnInterruptEndsADownload(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		interrupt()
		<-r.Context().Done()
	}))
	assert.ErrorIs(t, download(ctx, addRepository(t, server, "")), context.Canceled)
}

func TestADownloadStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20+1)) }))
	defer server.Close()
	limited := repository{entry: &repo.Entry{URL: server.URL}, client: server.Client(), limit: 1 << 20}
	_, err := limited.get(t.Context(), "index.yaml")
	assert.EqualError(t, err, server.URL+"/index.yaml: it is larger than the limit of 1 MiB")
}
