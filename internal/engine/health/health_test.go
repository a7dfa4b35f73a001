package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestRollout(t *testing.T) {
	t.Parallel()
	policy := enginetest.Object(t, `
spec:
  daemonsets: {tolerations: [{key: a, operator: Exists}], labels: {chart: v2, app: ignored}}
  driver: {repository: example.com, image: driver, version: "580.1", env: [{name: A, value: b}]}
status: {state: ready}`)
	driver := enginetest.Object(t, `
kind: DaemonSet
metadata: {name: nvidia-driver-daemonset, generation: 2}
spec:
  template:
    metadata: {labels: {chart: v2}}
    spec:
      tolerations: [{key: a, operator: Exists}]
      containers: [{image: "example.com/driver:580.1-ubuntu24.04", env: [{name: A, value: b}]}]
status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2}`)
	const behind = "the operator has not updated the driver's DaemonSet yet"
	for name, c := range map[string]struct {
		policy, driver, want string
		done                 bool
	}{
		"done":                {want: "ClusterPolicy is ready; driver pods: 2 of 2 updated, 2 ready", done: true},
		"rolling":             {driver: "status: {updatedNumberScheduled: 1}", want: "1 of 2 updated"},
		"not ready":           {policy: "status: {state: notReady}", want: "ClusterPolicy is notReady"},
		"not observed":        {driver: "metadata: {generation: 3}", want: behind},
		"a new toleration":    {policy: "spec: {daemonsets: {tolerations: [{key: a, operator: Exists}, {key: b}]}}", want: behind},
		"one less":            {driver: "spec: {template: {spec: {tolerations: [{key: a, operator: Exists}, {key: b}]}}}", want: behind},
		"a new driver":        {policy: "spec: {driver: {version: '590.1'}}", want: behind},
		"a new variable":      {policy: "spec: {driver: {env: [{name: A, value: c}]}}", want: behind},
		"a new chart":         {policy: "spec: {daemonsets: {labels: {chart: v3}}}", want: behind},
		"a pool's own driver": {policy: "spec: {driver: {version: '590.1'}}", driver: "metadata: {name: nvidia-gpu-driver-x}", done: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			policies := []health.Policy{enginetest.As[health.Policy](t, values.Merge(policy, enginetest.Object(t, c.policy)))}
			live := []object.Object{{"kind": "DaemonSet"}, values.Merge(driver, enginetest.Object(t, c.driver))}
			rollout := health.RolloutOf(gpuoperator.Operator{Version: "v26.7.0"}, policies, live, nil)
			assert.Contains(t, summary(rollout), c.want)
			assert.Equal(t, c.done, rollout.Done)
		})
	}
	assert.Equal(t, "the cluster has no ClusterPolicy", summary(health.RolloutOf(gpuoperator.Operator{}, nil, nil, nil)))
}

func summary(rollout health.Rollout) string { return wording.Printer{}.Sentence(rollout.Summary()) }

func TestAFailedCreateCountsWhileItsWorkloadLacksPods(t *testing.T) {
	t.Parallel()
	event := func(message, time string) corev1.Event {
		return enginetest.As[corev1.Event](t, enginetest.Object(t,
			"{involvedObject: {kind: K, name: a}, message: "+message+", lastTimestamp: '"+time+"'}"))
	}
	events := []corev1.Event{event("old", "2026-01-01T00:00:00Z"), event("no quota", "2026-01-02T00:00:00Z")}
	for owner, lacksPods := range map[string]bool{
		"": false,
		"{kind: DaemonSet, status: {observedGeneration: 1, desiredNumberScheduled: 1}}": true,
		"{kind: DaemonSet, status: {observedGeneration: 1}}":                            false,
		"{kind: Job}":                              true,
		"{kind: Job, status: {succeeded: 1}}":      false,
		"{kind: ReplicaSet, spec: {replicas: 1}}":  true,
		"{kind: StatefulSet, spec: {replicas: 0}}": false,
	} {
		t.Run(owner, func(t *testing.T) {
			t.Parallel()
			pods := health.Pods{FailedCreates: events, Owners: map[object.Ref]object.Object{{Kind: "K", Name: "a"}: enginetest.Object(t, owner)}}
			assert.Equal(t, lacksPods, len(pods.Findings(nil)) == 1, owner)
		})
	}
	assert.Equal(t, []string{"K/a: FailedCreate: no quota"}, wording.Printer{}.Texts(health.Pods{FailedCreates: events}.Findings(nil)))
}

func TestAPendingPodNamesTheTaintsOfTheNodesThatItSelects(t *testing.T) {
	t.Parallel()
	pod := enginetest.As[corev1.Pod](t, enginetest.Object(t, `{metadata: {name: a, namespace: b}, spec: {nodeSelector: {pool: infra}},
		status: {conditions: [{type: PodScheduled, status: "False", message: 0/2 nodes}]}}`))
	pods := health.Pods{Unbound: []corev1.Pod{pod, {}}}
	assert.Equal(t, []string{"Pod/b/a is Pending: it does not tolerate infra:NoSchedule; 0/2 nodes"},
		wording.Printer{}.Texts(pods.Findings(enginetest.Nodes(t, "x pool=infra infra:NoSchedule", "y other:NoSchedule"))))
	assert.Equal(t, []string{"Pod/b/a is Pending: 0/2 nodes"}, wording.Printer{}.Texts(pods.Findings(nil)))
}
