package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Dial connects with a small send buffer. A large one would swallow a whole upload at once, and hide its progress.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(64 << 10) // the default works too, but for the slowest links
	}
	return conn, err
}

// watch is the clock of one request.
type watch struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timeout  time.Duration
	timer    *time.Timer
	answered atomic.Bool
	// limit is the time.Duration that the timer was last set to.
	limit atomic.Int64
}

func (w *watch) restart(limit time.Duration) {
	w.limit.Store(int64(limit))
	w.timer.Reset(limit)
}

// commitTimeout is how long a server may be silent after it has got the last of size bytes. It may hash them, scan them
// and move them to other storage.
func commitTimeout(idle time.Duration, size int64) time.Duration {
	const bytesPerSecond = 5 << 20
	return 5*idle + time.Duration(size/bytesPerSecond)*time.Second
}

// sendWatched ends the request with ErrStalled once nothing has moved for IdleTimeout, unless that is 0.
func (t Transport) sendWatched(request *http.Request) (*http.Response, error) {
	if t.IdleTimeout == 0 {
		return t.Base.RoundTrip(request)
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	w := &watch{ctx: ctx, cancel: cancel, timeout: t.IdleTimeout}
	w.limit.Store(int64(w.timeout))
	w.timer = time.AfterFunc(w.timeout, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, time.Duration(w.limit.Load()))) })

	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		body := &upload{ReadCloser: request.Body, watch: w, left: request.ContentLength, afterLast: w.timeout}
		if t.SlowCommits {
			body.afterLast = commitTimeout(w.timeout, request.ContentLength)
		}
		request.Body = body
	}
	response, err := t.Base.RoundTrip(request)
	w.answered.Store(true)
	w.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, w.explain(err)
	}
	response.Body = download{response.Body, w}
	return response, nil
}

// explain tells a stall from an interrupt, and both from any other error.
func (w *watch) explain(err error) error {
	switch cause := context.Cause(w.ctx); {
	case cause == nil:
		return err
	case errors.Is(cause, ErrStalled):
		return cause
	}
	return w.ctx.Err()
}

type upload struct {
	io.ReadCloser
	*watch
	// left counts the bytes still to send, and afterLast is how long the answer may take from then on.
	left      int64
	afterLast time.Duration
}

// Read is called when the bytes before have been sent. It hands out few at a time, so that this is often.
func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p[:min(len(p), 16<<10)])
	u.left -= int64(n)
	switch {
	case n == 0 || u.answered.Load():
	case u.left == 0:
		u.restart(u.afterLast)
	default:
		u.restart(u.timeout)
	}
	return n, err
}

type download struct {
	io.ReadCloser
	*watch
}

// Read runs the clock only while it waits: a reader that is busy elsewhere is not the server's fault.
func (d download) Read(p []byte) (int, error) {
	d.restart(d.timeout)
	n, err := d.ReadCloser.Read(p)
	d.timer.Stop()
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, d.explain(fmt.Errorf("%w: %w", ErrCut, err))
}

func (d download) Close() error {
	defer d.cancel(nil)
	return d.ReadCloser.Close()
}
