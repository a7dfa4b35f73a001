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
