package gcdelay

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheDelayEndsAndKeepsWhatACommandHasChosen(t *testing.T) {
	current := func() int {
		percent := debug.SetGCPercent(100)
		debug.SetGCPercent(percent)
		return percent
	}
	runtime.GC()
	time.Sleep(100 * time.Millisecond) // so that the cleanup of init does not run in the middle of this test
	defer debug.SetGCPercent(current())
	for set, want := range map[int]int{firstPercent: 100, 400: 400} {
		debug.SetGCPercent(set)
		restore(100)
		assert.Equal(t, want, current())
	}
}
