package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestACanaryHasToRun(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open("drivers")), "--driver pool=canary:2")
	pool := func(name, spec string) object.Object {
		return enginetest.Object(t, "{kind: NVIDIADriver, metadata: {name: "+name+"}, spec: {"+spec+"}, status: {state: ready}}")
	}
	daemonSet := func(owner, version, pods string) object.Object {
		return enginetest.Object(t, `{kind: DaemonSet, metadata: {name: nvidia-gpu-driver-x, namespace: gpu-operator,
			ownerReferences: [{kind: NVIDIADriver, controller: true, name: `+owner+`}]},
			spec: {template: {spec: {containers: [{image: "driver:`+version+`"}]}}},
			status: {desiredNumberScheduled: `+pods+`, updatedNumberScheduled: `+pods+`, numberReady: `+pods+`}}`)
	}
	blocked := finding.Errorf(placement.BlockedOnGPU, "a taint")
	blocked.Workloads = []string{"NVIDIADriver/canary"}
	for name, c := range map[string]struct {
		owner, pods, want string
		faults            []finding.Finding
		done              bool
	}{
		"it runs":            {owner: "canary", pods: "1", want: "canary on 2: 1 of 1 updated, 1 ready", done: true},
		"not moved yet":      {owner: "default", pods: "0", want: "has yet to start the right NVIDIADriver on n"},
		"no DaemonSet yet":   {owner: "canary", want: "has yet to start"},
		"tainted":            {owner: "canary", pods: "0", faults: []finding.Finding{blocked}, want: "a taint"},
		"tainted in part of": {owner: "canary", pods: "1", faults: []finding.Finding{blocked}, want: "a taint"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live := []object.Object{
				pool("default", "default: true, version: '1'"), daemonSet("default", "1", "3"),
				pool("canary", "nodeSelector: {pool: canary}, version: '2'"),
			}
			if c.pods != "" {
				live = append(live, daemonSet("canary", "2", c.pods))
			}
			nodes := enginetest.Nodes(t, "n pool=canary "+enginetest.GPU+" "+gpuoperator.OwnerLabel+"="+c.owner)
			policy := enginetest.As[health.Policy](t, enginetest.Object(t, "status: {state: ready}"))
			rollout := health.RolloutOf(*stack.Operator, []health.Policy{policy}, live, append(c.faults, health.AwaitsPools(stack, live, nodes)...))
			assert.Contains(t, summary(rollout), c.want)
			assert.Equal(t, c.done, rollout.Done)
		})
	}
}
