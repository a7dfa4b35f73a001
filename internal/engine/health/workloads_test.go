package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestADaemonSetIsUnreadyUntilItsRollingUpdateEnds(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), "{name: gpu-operator}"), "")
	const (
		rolling = "error: DaemonSet/worker has not finished its rolling update"
		format  = `{kind: DaemonSet, spec: {updateStrategy: {type: %s}},
metadata: {name: worker, generation: 2, annotations: {meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: gpu-operator}},
status: {desiredNumberScheduled: 2, observedGeneration: %d, updatedNumberScheduled: %d, numberReady: %d}}`
	)
	for _, test := range []struct {
		name, strategy, release  string
		observed, updated, ready int
		want                     string
	}{
		{"done", "RollingUpdate", "gpu-operator", 2, 2, 2, ""},
		{"the controller has not seen the change", "RollingUpdate", "gpu-operator", 1, 2, 2, rolling},
		{"a pod is being replaced", "RollingUpdate", "gpu-operator", 2, 1, 1, "error: DaemonSet/worker has 1 of 2 pods ready"},
		{"between two pods", "RollingUpdate", "gpu-operator", 2, 1, 2, rolling},
		{"old pods stay until someone deletes them", "OnDelete", "gpu-operator", 2, 1, 2, ""},
		{"another release's", "RollingUpdate", "other", 2, 1, 2, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			live := enginetest.Object(t, fmt.Sprintf(format, test.strategy, test.release, test.observed, test.updated, test.ready))
			var found []string
			for _, f := range health.Unready(stack, []object.Object{live}, nil) {
				found = append(found, fmt.Sprint(f.Severity, ": ", f.Message))
			}
			assert.Equal(t, test.want, strings.Join(found, "\n"))
		})
	}
}
