package status

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestAWaitThatSawNoDriverChangeSaysSo(t *testing.T) {
	at := func(generation int) running {
		const format = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nvidia-driver-daemonset, generation: %d}}"
		return running{objects: []object.Object{enginetest.Object(t, fmt.Sprintf(format, generation))}}
	}
	for _, c := range []struct {
		name              string
		generation, notes int
	}{
		{name: "the operator acts late", generation: 2},
		{name: "the operator does not act", generation: 1, notes: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := Watch{earlier: health.DriverRevisions(at(1).objects)}
				assert.True(t, w.awaitsDriverChange(at(1)))
				time.Sleep(operatorDelay)
				assert.False(t, w.awaitsDriverChange(at(c.generation)))
				assert.Len(t, w.unseenChange(), c.notes)
			})
		})
	}
}

func TestEachPodOfARollingUpdateIsProgress(t *testing.T) {
	t.Parallel()
	const format = `{kind: DaemonSet, spec: {updateStrategy: {type: RollingUpdate}},
status: {currentNumberScheduled: %d, updatedNumberScheduled: %d}}`
	var w Watch
	for _, look := range []struct {
		name          string
		pods, updated int
		want          bool
	}{
		{"before the change", 3, 3, false},
		{"the update begins", 3, 0, false},
		{"a pod is replaced", 3, 1, true},
		{"the next one hangs", 3, 1, false},
		{"a node joins", 4, 2, false},
		{"the rest is replaced", 4, 4, true},
	} {
		live := running{objects: []object.Object{enginetest.Object(t, fmt.Sprintf(format, look.pods, look.updated))}}
		assert.Equal(t, look.want, w.hasRolledAPod(live), look.name)
	}
}
