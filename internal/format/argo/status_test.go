package argo_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
)

const settled = `
spec: {source: {targetRevision: v2, helm: {values: new}}, destination: {namespace: gpu}}
status:
  reconciledAt: "2026-01-01T00:00:10Z"
  health: {status: Healthy}
  sync: {status: Synced, comparedTo: {source: {targetRevision: v2, helm: {values: new}}, destination: {namespace: gpu}}}
  operationState:
    phase: Succeeded
    message: why
    finishedAt: "2026-01-01T00:00:10Z"
    syncResult: {source: {targetRevision: v2, helm: {values: new}}}
`

func application(t *testing.T, text string) values.Map {
	t.Helper()
	objects, err := object.Read(yamlfile.Reader{Name: "test"}, []byte("apiVersion: argoproj.io/v1alpha1\nkind: Application\n"+text))
	require.NoError(t, err)
	return values.Map(objects[0])
}

func TestStateOf(t *testing.T) {
	t.Parallel()
	const unhandled = "Argo CD has not handled the latest change yet"
	type verdict struct {
		state  flux.State
		reason string
	}
	read := func(application values.Map) verdict {
		state, reason := argo.StateOf(application)
		return verdict{state, reason}
	}
	ready := verdict{flux.Ready, "Synced and Healthy"}
	waits := func(reason string) verdict { return verdict{flux.Progressing, reason} }
	fails := func(reason string) verdict { return verdict{flux.Failed, reason} }
	const outOfSync = "{kind: Secret, name: a, status: OutOfSync}, "
	for _, tc := range []struct {
		change string
		want   verdict
	}{
		{"", ready},
		{"status: {conditions: [{type: SharedResourceWarning, message: why}]}", ready},
		{"status: {operationState: {phase: Failed, syncResult: {source: {targetRevision: v3}}}}", ready},

		{"spec: {source: {targetRevision: v3}}", waits(unhandled)},
		{"spec: {source: {helm: {values: newer}}}", waits(unhandled)},
		{"spec: {sources: [{targetRevision: v2}]}", waits(unhandled)},
		{"spec: {destination: {namespace: other}}", waits(unhandled)},
		{"status: {sync: {status: ''}}", waits(unhandled)},
		{"operation: {sync: {}}", waits("Argo CD is syncing")},
		{"status: {operationState: {phase: Running}}", waits("Argo CD is syncing: why")},
		{`status: {reconciledAt: "2026-01-01T00:00:09Z"}`, waits("Argo CD has not looked at the result of its sync yet")},
		{"status: {health: {status: Progressing}}", waits("Progressing")},
		{"spec: {source: {targetRevision: v3}}\nstatus: {conditions: [{type: ComparisonError, message: why}]}", waits(
			unhandled + "; it last said: ComparisonError: why")},
		{"status: {sync: {status: OutOfSync}, resources: [" + outOfSync + "{kind: Role, name: b, status: Synced}]}",
			waits("OutOfSync: Secret/a")},
		{"status: {sync: {status: OutOfSync}, resources: [" + outOfSync + outOfSync + outOfSync + outOfSync + "]}", waits(
			"OutOfSync: Secret/a, Secret/a, Secret/a and 1 more")},

		{"status: {conditions: [{type: ComparisonError, message: why}]}", fails("ComparisonError: why")},
		{"status: {sync: {status: ''}, conditions: [{type: InvalidSpecError, message: why}]}", fails("InvalidSpecError: why")},
		{"status: {operationState: {phase: Failed}}", fails("the sync failed: why")},
		{"status: {operationState: {phase: Running, retryCount: 1}}", fails(
			"the sync failed, and Argo CD is retrying: why")},
		{"status: {health: {status: Degraded}, resources: [{kind: Job, name: a, health: {status: Degraded}}]}", fails("Degraded: Job/a")},
		{"status: {operationState: {phase: Running, retryCount: 1, syncResult: {source: {helm: {values: old}}}}}", fails(
			"Argo CD is retrying an earlier spec, and syncs this one only after that (argocd app terminate-op a ends it): why")},
	} {
		t.Run(tc.change, func(t *testing.T) {
			const name = "metadata: {name: a}\n"
			live := values.Merge(application(t, name+settled), application(t, name+tc.change))
			assert.Equal(t, tc.want, read(live))
		})
	}
	assert.Equal(t, flux.Missing, read(nil).state)
	deleted := application(t, `metadata: {name: a, deletionTimestamp: "2026-01-01T00:00:00Z"}`+settled)
	assert.Equal(t, fails("the Application is being deleted"), read(deleted))
}
