package parallel

import (
	"context"
	"sync"
)

// Once keeps the result of each key's work, so that callers who need the same share it. The zero value is ready for use.
type Once[K comparable, R any] struct{ slots sync.Map }

type slot[R any] struct {
	sync.Mutex
	done   bool
	result R
	err    error
}

// Do runs work for the first caller with this key. The others wait for that, and get its result.
// Work whose ctx has ended is not kept: that one caller has given up says nothing about the key.
func (o *Once[K, R]) Do(ctx context.Context, key K, work func() (R, error)) (R, error) {
	stored, _ := o.slots.LoadOrStore(key, &slot[R]{})
	s := stored.(*slot[R])
	s.Lock()
	defer s.Unlock()
	if !s.done {
		s.result, s.err = work()
		s.done = ctx.Err() == nil
	}
	return s.result, s.err
}
