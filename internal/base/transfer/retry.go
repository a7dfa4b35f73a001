// Package transfer keeps requests from waiting for ever: it ends one that makes no progress, and repeats one that failed
// for a passing reason. It knows HTTP, and nothing of registries, charts or clusters.
package transfer

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// IdleTimeout is the default for how long a request to a registry or a repository may go without progress.
// A stalled one gets a second try, and both fit in a minute.
const IdleTimeout = 25 * time.Second

const (
	maxTries   = 5
	maxStalls  = 2
	firstPause = 150 * time.Millisecond
	maxPause   = 3 * time.Second
)

var (
	// ErrStalled marks a transfer that was ended because nothing moved.
	ErrStalled = errors.New("no progress")
	// ErrCut marks an answer that did not arrive whole.
	ErrCut = errors.New("the answer was cut short")
)

// IsStalled reports whether the other side fell silent, be it while connecting or later.
func IsStalled(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return errors.Is(err, ErrStalled) || ok && netErr.Timeout() && !errors.Is(err, context.Canceled)
}

// IsBroken reports whether a connection was cut or stalled.
func IsBroken(err error) bool {
	for _, cut := range []error{ErrCut, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed} {
		if errors.Is(err, cut) {
			return true
		}
	}
	return IsStalled(err)
}

// Retry runs try, and runs it again after an error that isTransient accepts: up to five times in all, or until the second stall.
func Retry(ctx context.Context, isTransient func(error) bool, try func() error) error {
	var last error
	stalls := 0
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, RandomizationFactor: 0.1, MaxInterval: maxPause}
	_, _ = backoff.Retry(ctx, func() (any, error) {
		last = try()
		if IsStalled(last) {
			stalls++
		}
		if last == nil || stalls == maxStalls || !isTransient(last) {
			return nil, nil
		}
		return nil, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0)) // its error is last, or the context's
	if last != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return last
}
