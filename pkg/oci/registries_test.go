package oci_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

// realRegistry returns oci://HOST of a docker-registry, and a handler that passes requests on to it.
func realRegistry(t *testing.T) (string, *httputil.ReverseProxy) {
	address := testenv.StartRegistry(t, true).Host
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = quiet
	return "oci://" + address, proxy
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return host(server)
}

func TestAPushThatLosesTheTagFails(t *testing.T) {
	t.Parallel()
	direct, proxy := realRegistry(t)
	inFolder, err := new(oci.Client).Push(t.Context(), sample("ours"), t.TempDir(), oci.PushOptions{})
	require.NoError(t, err)
	for _, c := range []struct {
		name string
		// after is the path of the PUT that the other push follows.
		after, want string
		copies      bool
	}{
		{name: "upload", after: "/blobs/", want: "already points at other content"},
		{name: "tag", after: "/manifests/1", want: "another push wrote the tag"},
		{name: "copy", after: "/manifests/1", want: "another push wrote the tag", copies: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var once sync.Once
			racing := *proxy
			racing.ModifyResponse = func(response *http.Response) (err error) {
				if r := response.Request; r.Method == http.MethodPut && strings.Contains(r.URL.Path, c.after) {
					once.Do(func() {
						_, err = new(oci.Client).Push(t.Context(), sample("theirs"), direct+"/"+c.name+":1", oci.PushOptions{Force: true})
					})
				}
				return err
			}
			to := serve(t, racing.ServeHTTP) + "/" + c.name + ":1"
			if c.copies {
				_, err = new(oci.Client).Copy(t.Context(), inFolder, to, false)
			} else {
				_, err = new(oci.Client).Push(t.Context(), sample("ours"), to, oci.PushOptions{})
			}
			require.ErrorContains(t, err, c.want)
			winner, _, err := new(oci.Client).Pull(t.Context(), to)
			require.NoError(t, err)
			assert.Equal(t, sample("theirs").Identity(), winner.Identity())
		})
	}
}

func TestAPushGivesARivalTimeToWriteBeforeItReadsBack(t *testing.T) {
	t.Parallel()
	behind := registry.New(registry.Logger(quiet))
	const slowWrite = 50 * time.Millisecond
	var written atomic.Pointer[time.Time]
	var waited atomic.Int64
	to := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if at := written.Load(); at != nil {
			waited.CompareAndSwap(0, int64(time.Since(*at)))
		}
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/manifests/1") {
			time.Sleep(slowWrite)
			written.Store(new(time.Now()))
		}
		behind.ServeHTTP(w, r)
	})
	_, err := new(oci.Client).Push(t.Context(), sample("a"), to+"/a:1", oci.PushOptions{})
	require.NoError(t, err)
	assert.Greater(t, time.Duration(waited.Load()), 2*slowWrite)
}

func TestARegistryThatMakesARepositoryOnlyForAPushToken(t *testing.T) {
	t.Parallel()
	_, proxy := realRegistry(t)
	var made sync.Map
	quay := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			for _, scope := range r.URL.Query()["scope"] {
				if strings.Contains(scope, "push") {
					made.Store(strings.Split(scope, ":")[1], true)
				}
			}
			fmt.Fprint(w, `{"token": "any"}`)
			return
		}
		name := strings.Split(r.URL.Path, "/")[2]
		if _, exists := made.Load(name); exists && r.Header.Get("Authorization") != "" {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Www-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",scope="repository:%s:pull"`, r.Host, name))
		w.WriteHeader(http.StatusUnauthorized)
	})
	var client oci.Client
	pushed, err := client.Push(t.Context(), sample("a"), quay+"/pushed:1", oci.PushOptions{})
	require.NoError(t, err)
	_, err = client.Copy(t.Context(), pushed, quay+"/copied:1", false)
	require.NoError(t, err)
	require.NoError(t, client.PushChart(t.Context(), []byte("chart"), []byte("{}"), quay+"/chart:1", false))
	_, _, err = client.Pull(t.Context(), quay+"/absent:1")
	assert.ErrorContains(t, err, "401", "a pull never asks for push")
}

func TestAnAnonymousRegistryNeedsNoHome(t *testing.T) {
	direct, _ := realRegistry(t)
	t.Setenv("DOCKER_CONFIG", "")
	for _, home := range []string{"", os.DevNull} {
		t.Setenv("HOME", home)
		_, err := new(oci.Client).Push(t.Context(), sample("a"), direct+"/a:1", oci.PushOptions{})
		assert.NoError(t, err, "HOME=%s", home)
	}
}

func TestALayerLabelledAsGzipKeepsItsBytes(t *testing.T) {
	t.Parallel()
	direct, proxy := realRegistry(t)
	archive := sample("a").Archive()
	require.NoError(t, new(oci.Client).PushChart(t.Context(), archive, []byte("{}"), direct+"/a:1", false))
	labelling := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		proxy.ServeHTTP(w, r)
	})
	pulled, err := new(oci.Client).PullChart(t.Context(), labelling+"/a:1")
	require.NoError(t, err)
	assert.Equal(t, archive, pulled)
}

func TestAStallAtEachRequestInTurn(t *testing.T) {
	_, proxy := realRegistry(t)
	client := &oci.Client{IdleTimeout: 2 * time.Second} // for a registry that serves all runs at once
	// stalling passes on the requests before the given one. It leaves that one, or all from there on, without an answer.
	stalling := func(at int32, forGood bool) string {
		var count atomic.Int32
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if n := count.Add(1); n == at || forGood && n > at {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
				return
			}
			proxy.ServeHTTP(w, r)
		})
	}
	var group sync.WaitGroup
	for at := int32(1); at <= 11; at++ {
		for _, forGood := range []bool{false, true} {
			group.Go(func() {
				to := fmt.Sprintf("%s/run-%d-%t:1", stalling(at, forGood), at, forGood)
				_, err := client.Push(t.Context(), sample("a"), to, oci.PushOptions{})
				if err == nil {
					_, _, err = client.Pull(t.Context(), to)
				}
				if forGood {
					assert.ErrorContains(t, err, "the registry does not answer", to)
				} else {
					assert.NoError(t, err, to)
				}
			})
		}
	}
	group.Wait()
}

func TestASlowUploadIsNotCutOff(t *testing.T) {
	_, proxy := realRegistry(t)
	client := &oci.Client{IdleTimeout: 500 * time.Millisecond}
	// The chart would fit in the system's default buffers, and takes three times the idle timeout to arrive.
	const piece, pieces = 32 << 10, 96
	slow := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		for {
			if _, err := io.CopyN(&body, r.Body, piece); err != nil {
				break
			}
			time.Sleep(3 * client.IdleTimeout / pieces)
		}
		r.Body = io.NopCloser(&body)
		proxy.ServeHTTP(w, r)
	})
	assert.NoError(t, client.PushChart(t.Context(), make([]byte, piece*pieces), []byte("{}"), slow+"/a:1", false))
}
