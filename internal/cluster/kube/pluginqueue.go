package kube

import (
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// workPerCore is how much CPU time the running plugins may need together, so that none is slowed to its timeout by the others.
	workPerCore = 2 * time.Second
	// firstGuess is the CPU time of a program that has not run yet.
	firstGuess = 500 * time.Millisecond
	// maxPlugins is how many run at once, however little they need.
	maxPlugins = 64
)

// pluginQueue lets many plugins run at once if they only wait for a server, and few if they compute, as those in Python do to start.
type pluginQueue struct {
	capacity time.Duration
	work     *semaphore.Weighted
	// front is held by the next to start, so that those behind it go by what has been measured meanwhile.
	front *semaphore.Weighted
	// lastCost has each program's CPU time, by its name.
	lastCost sync.Map
}

func newPluginQueue(cores int) *pluginQueue {
	capacity := workPerCore * time.Duration(cores)
	return &pluginQueue{capacity: capacity, work: semaphore.NewWeighted(int64(capacity)), front: semaphore.NewWeighted(1)}
}

// enter waits for a program's turn. leave takes the ended process, or nil if none started.
func (q *pluginQueue) enter(ctx context.Context, program string) (leave func(*os.ProcessState), err error) {
	if err := q.front.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer q.front.Release(1)
	cost, _ := q.lastCost.LoadOrStore(program, firstGuess)
	weight := int64(min(max(cost.(time.Duration), q.capacity/maxPlugins), q.capacity))
	if err := q.work.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func(ended *os.ProcessState) {
		if ended != nil {
			q.lastCost.Store(program, ended.UserTime()+ended.SystemTime())
		}
		q.work.Release(weight)
	}, nil
}
