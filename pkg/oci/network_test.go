package oci_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

// faults makes a share of the requests to next fail, in each way that a network does.
func faults(next http.Handler, seed uint64, share float64) http.Handler {
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(seed, 7))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		fails := dice.Float64() < share
		kind := dice.IntN(5)
		mu.Unlock()
		switch {
		case !fails:
			next.ServeHTTP(w, r)
		case kind < 3:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable}[kind])
		case kind == 3:
			panic(http.ErrAbortHandler)
		default: // the registry does the work, and half of its answer arrives
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			if answer.Body.Len() > 0 {
				for key, values := range answer.Header() {
					w.Header()[key] = values
				}
				w.WriteHeader(answer.Code)
				_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
				w.(http.Flusher).Flush()
			}
			panic(http.ErrAbortHandler)
		}
	})
}

func TestABadNetworkNeverLeavesAPartialBundle(t *testing.T) {
	t.Parallel()
	real := testenv.StartRegistry(t, true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: real.Host})
	proxy.ErrorLog = quiet
	const runs = 24
	outcomes := make([]error, runs)
	var group sync.WaitGroup
	for seed := range runs {
		group.Go(func() {
			share := []float64{0.05, 0.15, 0.7}[seed%3]
			server := httptest.NewServer(&tokens{next: faults(proxy, uint64(seed), share)})
			defer server.Close()
			b := sample(fmt.Sprint(seed))
			name := fmt.Sprint("/run", seed)
			var client oci.Client
			pushed, err := client.Push(t.Context(), b, host(server)+name+":1", oci.PushOptions{})
			if err == nil {
				_, _, err = client.Pull(t.Context(), pushed.Reference())
			}
			if err == nil {
				_, err = client.Copy(t.Context(), pushed, host(server)+name+"/mirror:1", false)
			}
			if err == nil {
				err = client.PushChart(t.Context(), b.Archive(), []byte("{}"), host(server)+name+"/chart:1", false)
			}
			outcomes[seed] = err
			if err != nil {
				assert.Regexp(t, `^(push to|pull|copy) oci://.*\n  the registry (kept failing|refused the credentials)`, err.Error())
			}
			for _, tag := range []string{":1", "/mirror:1"} {
				if pulled, _, pullErr := new(oci.Client).Pull(t.Context(), "oci://"+real.Host+name+tag); pullErr == nil {
					assert.Equal(t, b.Identity(), pulled.Identity())
				} else {
					assert.Error(t, err)
					assert.ErrorContains(t, pullErr, name+tag+": not found", "a tag is whole or absent")
				}
			}
		})
	}
	group.Wait()
	failed := 0
	for seed, err := range outcomes {
		if seed%3 == 0 {
			assert.NoError(t, err, "retries ride out a few faults")
		} else if err != nil {
			failed++
		}
	}
	assert.Positive(t, failed)
	t.Logf("%d of %d runs failed, each clearly", failed, runs)
}

// A copy streams each manifest from its source, and has to send it again when the token has expired just then.
func TestACopyOutlivesATokenThatExpiresAtEachManifest(t *testing.T) {
	t.Parallel()
	direct, proxy := realRegistry(t)
	var client oci.Client
	pushed, err := client.Push(t.Context(), sample("a"), direct+"/source:1", oci.PushOptions{})
	require.NoError(t, err)
	var refused sync.Map
	expiring := &tokens{next: proxy}
	to := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/") {
			if _, again := refused.LoadOrStore(r.URL.Path, true); !again {
				r.Header.Del("Authorization")
			}
		}
		expiring.ServeHTTP(w, r)
	})

	_, err = client.Copy(t.Context(), pushed, to+"/mirror:1", false)
	require.NoError(t, err)
	copied, _, err := client.Pull(t.Context(), direct+"/mirror:1")
	require.NoError(t, err)
	assert.Equal(t, sample("a").Identity(), copied.Identity())
}

// The registry chooses the address of an upload, and the upload keeps the token that began it.
func TestAPushOutlivesATokenThatExpiresDuringAnUploadToAnyAddress(t *testing.T) {
	t.Parallel()
	const usual, other = "/blobs/uploads/", "/blobs/upload/"
	_, proxy := realRegistry(t)
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Header.Set("Location", strings.Replace(response.Header.Get("Location"), usual, other, 1))
		return nil
	}
	var refused atomic.Bool
	expiring := &tokens{next: proxy}
	to := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, other) && !refused.Swap(true) {
			r.Header.Del("Authorization")
		}
		r.URL.Path = strings.Replace(r.URL.Path, other, usual, 1)
		expiring.ServeHTTP(w, r)
	})

	_, err := new(oci.Client).Push(t.Context(), sample("a"), to+"/a:1", oci.PushOptions{})
	require.NoError(t, err)
	assert.True(t, refused.Load())
}
