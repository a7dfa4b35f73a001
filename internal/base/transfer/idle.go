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
}

// sendWatched ends the request with ErrStalled once nothing has moved for timeout, unless that is 0.
func sendWatched(base http.RoundTripper, request *http.Request, timeout time.Duration) (*http.Response, error) {
	if timeout == 0 {
		return base.RoundTrip(request)
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	w := &watch{ctx: ctx, cancel: cancel, timeout: timeout}
	w.timer = time.AfterFunc(timeout, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, timeout)) })

	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = upload{request.Body, w}
	}
	response, err := base.RoundTrip(request)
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
}

// Read is called when the bytes before have been sent. It hands out few at a time, so that this is often.
func (u upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p[:min(len(p), 16<<10)])
	if n > 0 && !u.answered.Load() {
		u.timer.Reset(u.timeout)
	}
	return n, err
}

type download struct {
	io.ReadCloser
	*watch
}

// Read runs the clock only while it waits: a reader that is busy elsewhere is not the server's fault.
func (d download) Read(p []byte) (int, error) {
	d.timer.Reset(d.timeout)
	n, err := d.ReadCloser.Read(p)
	d.timer.Stop()
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, d.explain(fmt.Errorf("%w: %w", errCut, err))
}

func (d download) Close() error {
	defer d.cancel(nil)
	return d.ReadCloser.Close()
}
