package transfer_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/transfer"
)

func send(t *testing.T, timeout time.Duration, handler func(try int, w http.ResponseWriter, r *http.Request)) (string, int, error) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "question", string(body))
		handler(int(count.Add(1)), w, r)
	}))
	defer server.Close()
	client := http.Client{Transport: transfer.Transport{Base: server.Client().Transport, IdleTimeout: timeout, Buffered: true}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, server.URL, strings.NewReader("question"))
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return "", int(count.Load()), err
	}
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	return fmt.Sprint(response.StatusCode, " ", string(answer), response.Header.Get("Retry-After")), int(count.Load()), nil
}

func flush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

func TestTransientFaultsAreTriedAgain(t *testing.T) {
	t.Parallel()
	status := func(code int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
		}
	}
	for _, c := range []struct {
		name          string
		fault         func(http.ResponseWriter)
		faults, tries int
		want          string
	}{
		{"a 429", status(http.StatusTooManyRequests), 2, 3, "200 answer"},
		{"a 500", status(http.StatusInternalServerError), 1, 2, "200 answer"},
		{"a lasting 503", status(http.StatusServiceUnavailable), 99, 5, "503 "},
		{"a refusal", status(http.StatusForbidden), 1, 1, "403 0"},
		{"a cut", func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, 1, 2, "200 answer"},
		{"a cut in the body", func(w http.ResponseWriter) { flush(w, "ans"); panic(http.ErrAbortHandler) }, 1, 2, "200 answer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, count, err := send(t, 0, func(try int, w http.ResponseWriter, _ *http.Request) {
				if try <= c.faults {
					c.fault(w)
				} else {
					flush(w, "answer")
				}
			})
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.tries, count)
		})
	}
}

func TestAStalledRequestEnds(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"", "half an answer"} {
		_, _, err := send(t, 200*time.Millisecond, func(_ int, w http.ResponseWriter, r *http.Request) {
			if start != "" {
				flush(w, start)
			}
			<-r.Context().Done()
		})
		assert.ErrorContains(t, err, "no progress for 200ms")
		assert.ErrorIs(t, err, transfer.ErrStalled)
	}
}
