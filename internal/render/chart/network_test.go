package chart

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/transfer"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

func finderWithShortTimeout() *Finder {
	return &Finder{Registry: &oci.Client{IdleTimeout: 500 * time.Millisecond}}
}

func startAnswer(w http.ResponseWriter) {
	_, _ = w.Write([]byte("e"))
	w.(http.Flusher).Flush()
}

func stall(w http.ResponseWriter, r *http.Request) {
	startAnswer(w)
	<-r.Context().Done()
}

func TestOneFaultIsRiddenOut(t *testing.T) {
	for _, tc := range []struct {
		name  string
		fault http.HandlerFunc
	}{
		{"503", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{"no answer", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"cut", func(w http.ResponseWriter, _ *http.Request) { startAnswer(w); panic(http.ErrAbortHandler) }},
		{"stall", stall},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var seen sync.Map
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, again := seen.LoadOrStore(r.URL.Path, true); again {
					serveAgent("agent.tgz")(w, r)
				} else {
					tc.fault(w, r)
				}
			}))
			_, err := finderWithShortTimeout().Find(t.Context(), addRepository(t, server, ""))
			assert.NoError(t, err)
		})
	}
}

func TestASilentRepositoryIsWaitedForOnce(t *testing.T) {
	var requests atomic.Int32
	ref := addRepository(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		stall(w, r)
	})), "")
	finder := finderWithShortTimeout()
	for _, ref.Name = range []string{"agent", "other"} {
		_, err := finder.Find(t.Context(), ref)
		require.ErrorIs(t, err, transfer.ErrStalled)
		assert.ErrorContains(t, err, "/stable/index.yaml")
	}
	assert.LessOrEqual(t, requests.Load(), int32(2))
}

func TestAChartLabelledAsGzipKeepsItsBytes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == ".tgz" {
			w.Header().Set("Content-Encoding", "gzip")
		}
		serveAgent("agent.tgz")(w, r)
	}))
	found, err := (&Finder{Registry: &oci.Client{}}).Find(t.Context(), addRepository(t, server, ""))
	require.NoError(t, err)
	assert.Equal(t, agentArchive, found.Archive())
}

func TestDownloadsShareTheCache(t *testing.T) {
	ref := addRepository(t, httptest.NewServer(serveAgent("agent.tgz")), "")
	cached, _ := cachePath(ref)
	dir := filepath.Dir(cached)
	testenv.Write(t, filepath.Join(dir, "."+ref.FileName()+".tmp-1"), "left by a kill")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { assert.NoError(t, download(t.Context(), ref)) })
	}
	group.Wait()
	assert.Equal(t, string(agentArchive), testenv.Read(t, cached))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWithoutAHomeTheCurrentFolderIsNotOne(t *testing.T) {
	ref := addRepository(t, httptest.NewServer(serveAgent("agent.tgz")), "")
	t.Chdir(t.TempDir())
	for _, variable := range []string{
		"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_REPOSITORY_CONFIG", "HELM_REGISTRY_CONFIG", "AICR_CACHE_DIR",
	} {
		t.Setenv(variable, "")
	}
	testenv.Write(t, ".config/helm/repositories.yaml", "[broken")
	testenv.Write(t, ".config/helm/registry/config.json", "[broken")
	require.NoError(t, download(t.Context(), ref))
	assert.Empty(t, HelmRegistryConfig())
	assert.NoDirExists(t, ".cache")
}
