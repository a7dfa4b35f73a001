package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestADaemonSetIsUnreadyUntilItsRollingUpdateEnds(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), "{name: gpu-operator}"), "")
	const format = `{kind: DaemonSet, spec: {updateStrategy: {type: %s}},
metadata: {name: worker, generation: 2, annotations: {meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: gpu-operator}},
status: {desiredNumberScheduled: 2, currentNumberScheduled: 2, observedGeneration: %d, updatedNumberScheduled: %d, numberReady: %d}}`
	const (
		notBegun = "error: DaemonSet/worker has not begun its rolling update"
		oneLeft  = "error: the rolling update of DaemonSet/worker has 1 pod left, with 1 of 2 pods ready"
	)
	cordoned := enginetest.Nodes(t, "a node.kubernetes.io/unschedulable:NoSchedule")
	down := enginetest.Nodes(t, "a node.kubernetes.io/not-ready:NoSchedule")
	for _, test := range []struct {
		name, strategy, release  string
		observed, updated, ready int
		nodes                    []node.Node
		want                     string
	}{
		{"done", "RollingUpdate", "gpu-operator", 2, 2, 2, nil, ""},
		{"the controller has not seen the change", "RollingUpdate", "gpu-operator", 1, 2, 2, nil, notBegun},
		{"and a node is down", "RollingUpdate", "gpu-operator", 1, 2, 1, down, notBegun},
		{"a pod is being replaced", "RollingUpdate", "gpu-operator", 2, 1, 1, nil, oneLeft},
		{"a cordoned node is no excuse for an old pod", "RollingUpdate", "gpu-operator", 2, 1, 1, cordoned, oneLeft},
		{"nor is one that is down", "RollingUpdate", "gpu-operator", 2, 1, 1, down, oneLeft},
		{
			"with no old pod left, it may be why one is not ready", "RollingUpdate", "gpu-operator", 2, 2, 1, down,
			"warning: DaemonSet/worker has 1 of 2 pods ready, perhaps only as nodes are down, starting or leaving",
		},
		{
			"between two pods", "RollingUpdate", "gpu-operator", 2, 1, 2, nil,
			"error: the rolling update of DaemonSet/worker has 1 pod left, with 2 of 2 pods ready",
		},
		{"old pods stay until someone deletes them", "OnDelete", "gpu-operator", 2, 1, 2, nil, ""},
		{"another release's", "RollingUpdate", "other", 2, 1, 2, nil, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			live := enginetest.Object(t, fmt.Sprintf(format, test.strategy, test.release, test.observed, test.updated, test.ready))
			var found []string
			for _, f := range health.Unready(stack, []object.Object{live}, test.nodes) {
				found = append(found, fmt.Sprint(f.Severity, ": ", f.Message))
			}
			assert.Equal(t, test.want, strings.Join(found, "\n"))
		})
	}
}
