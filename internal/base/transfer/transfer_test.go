package transfer_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/transfer"
)

// These tests run on synctest's clock, so they use the real limits and take no time.

type server func(*http.Request) (*http.Response, error)

func (s server) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// drip is a body that gives one byte after each of its pauses.
type drip struct {
	ctx    context.Context
	pauses []time.Duration
}

func (d *drip) Read(p []byte) (int, error) {
	if len(d.pauses) == 0 {
		return 0, io.EOF
	}
	err := pause(d.ctx, d.pauses[0])
	d.pauses = d.pauses[1:]
	if err != nil {
		return 0, err
	}
	return copy(p, "x"), nil
}

func answer(r *http.Request, pauses ...time.Duration) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(&drip{r.Context(), pauses})}, nil
}

func exchange(ctx context.Context, s server) error {
	return transfer.Retry(ctx, transfer.IsBroken, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://localhost", bytes.NewReader(make([]byte, 1<<20)))
		if err != nil {
			return err
		}
		response, err := transfer.Transport{Base: s, IdleTimeout: transfer.IdleTimeout}.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		return err
	})
}

const slow = 20 * time.Second

func TestSilenceEndsWithinAMinute(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name string
		s    server
	}{
		{"no answer", func(r *http.Request) (*http.Response, error) { return nil, pause(r.Context(), time.Hour) }},
		{"half an answer", func(r *http.Request) (*http.Response, error) { return answer(r, 0, time.Hour) }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				require.ErrorIs(t, exchange(t.Context(), tc.s), transfer.ErrStalled)
				assert.Less(t, time.Since(start), time.Minute)
			})
		})
	}
}

func TestProgressIsNeverCutOff(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name string
		s    server
	}{
		{"download", func(r *http.Request) (*http.Response, error) {
			return answer(r, slow, slow, slow, slow, slow)
		}},
		{"upload", func(r *http.Request) (*http.Response, error) {
			for buffer := make([]byte, 1<<20); ; {
				if n, _ := r.Body.Read(buffer); n == 0 {
					return answer(r)
				}
				if err := pause(r.Context(), slow); err != nil {
					return nil, err
				}
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				require.NoError(t, exchange(t.Context(), tc.s))
				assert.Greater(t, time.Since(start), time.Minute)
			})
		})
	}
}

func TestAnInterruptIsNoStall(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	err := exchange(ctx, func(r *http.Request) (*http.Response, error) {
		interrupt()
		return answer(r, time.Hour)
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, transfer.IsStalled(err))
}

func TestRetryAfterIsFollowedUpToALimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		header string
		want   time.Duration
	}{{"2", 2 * time.Second}, {"3600", 3 * time.Second}} {
		t.Run(c.header, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				require.NoError(t, exchange(t.Context(), func(r *http.Request) (*http.Response, error) {
					if time.Since(start) > 0 {
						return answer(r)
					}
					return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {c.header}}, Body: http.NoBody}, nil
				}))
				assert.Equal(t, c.want, time.Since(start))
			})
		})
	}
}

func TestACommitMayTakeLongerThanAnyOtherSilence(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name       string
		size, read int64
		silence    time.Duration
		wantErr    error
	}{
		{name: "a small layer", size: 1 << 10, read: 1 << 10, silence: 35 * time.Second},
		{name: "a large layer", size: 400 << 20, read: 400 << 20, silence: 3 * time.Minute},
		{name: "no answer at all", size: 1 << 10, read: 1 << 10, silence: 3 * time.Minute, wantErr: transfer.ErrStalled},
		{name: "before the last byte", size: 1 << 20, read: 1 << 10, silence: 35 * time.Second, wantErr: transfer.ErrStalled},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				registry := server(func(r *http.Request) (*http.Response, error) {
					_, err := io.CopyN(io.Discard, r.Body, tc.read)
					if err := cmp.Or(err, pause(r.Context(), tc.silence)); err != nil {
						return nil, err
					}
					return answer(r)
				})
				request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "http://localhost", io.LimitReader(endless{}, tc.size))
				require.NoError(t, err)
				request.ContentLength = tc.size
				response, err := transfer.Transport{Base: registry, IdleTimeout: transfer.IdleTimeout, SlowCommits: true}.RoundTrip(request)
				require.ErrorIs(t, err, tc.wantErr)
				if err == nil {
					response.Body.Close()
				}
			})
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }
