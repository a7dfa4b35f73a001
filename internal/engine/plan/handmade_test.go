package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestInstallAsksBeforeItUndoesAChangeByHand(t *testing.T) {
	const team = "[{key: team, operator: Exists}]"
	byHand := func(fields, patch string) string {
		return "{metadata: {managedFields: [{manager: kubectl-patch, fieldsV1: " + fields + "}]}, " + patch + "}"
	}
	inline := func(values string) string {
		return byHand("{'f:spec': {'f:values': {}}}", "spec: {values: "+values+"}")
	}
	const ready = "status: {history: [{version: 1}]}"
	policy, skyhook := gpuoperator.ClusterPolicy.In("", "cluster-policy"), object.Ref{
		APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning",
	}
	const keep = "fix: aicr install --toleration team=x:NoSchedule"
	for name, c := range map[string]struct {
		ref          object.Ref
		edit, flags  string
		notInstalled bool
		want         string
	}{
		"a toleration in the HelmRelease": {ref: operatorRelease, edit: inline("{daemonsets: {tolerations: " + team + "}}"), want: keep},
		"a wildcard":                      {ref: operatorRelease, edit: inline("{daemonsets: {tolerations: [{operator: Exists}]}}"), want: keep},
		"one that the flags keep": {
			ref: operatorRelease, edit: inline("{daemonsets: {tolerations: " + team + "}}"), flags: "--toleration team:NoSchedule",
		},
		"one that no node needs": {ref: operatorRelease, edit: inline("{daemonsets: {tolerations: [{key: other, operator: Exists}]}}")},
		"in a manifest": {
			ref: skyhook, edit: byHand("{'f:spec': {'f:additionalTolerations': {}}}", "spec: {additionalTolerations: "+team+", packages: null}"),
			want: keep,
		},
		"in the ClusterPolicy, before an upgrade": {
			ref: policy, edit: byHand("{'f:spec': {'f:daemonsets': {'f:tolerations': {}}}}", "spec: {daemonsets: {tolerations: "+team+"}}"),
			flags: "--system-toleration infra:NoSchedule", want: keep,
		},
		"in the ClusterPolicy, which stays": {
			ref: policy, edit: byHand("{'f:spec': {'f:daemonsets': {'f:tolerations': {}}}}", "spec: {daemonsets: {tolerations: "+team+"}}"),
		},
		"another value": {
			ref: operatorRelease, edit: inline("{toolkit: {installDir: /opt}}"),
			want: `aicr bundle --from-cluster --dynamic gpu-operator:toolkit.installDir --output bundle-open
fix: aicr install bundle-open --set-json 'gpu-operator:toolkit.installDir="/opt"'`,
		},
		"a secret":                   {ref: operatorRelease, edit: inline("{password: hunter2}"), want: "--set-secret"},
		"a release that has not run": {ref: operatorRelease, edit: inline("{toolkit: {installDir: /opt}}"), notInstalled: true},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
			cluster.Add("{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy}}")
			cluster.Install(enginetest.Bundle(t, fixture.Open(), fixture.Tuning), "")
			if !c.notInstalled {
				cluster.Edit(operatorRelease, ready)
			}
			cluster.Edit(c.ref, c.edit)
			asked := finding.Select(cluster.Plan(nil, c.flags).Consequences, finding.OfKind(plan.UndoesHandChange))
			if c.want == "" {
				assert.Empty(t, asked)
				return
			}
			require.Len(t, asked, 1)
			assert.Contains(t, texts(asked), c.want)
			assert.Contains(t, texts(asked), "kubectl-patch")
		})
	}
}

func TestAnInterruptedRemovalIsNotTakenForAChangeByHand(t *testing.T) {
	cluster := enginetest.NewCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "--toleration team:NoSchedule")
	_, err := cluster.Applier().SaveRecord(t.Context(), cluster.Plan(nil, "--toleration team:NoSchedule-").Record)
	require.NoError(t, err)
	assert.Equal(t, []string{"removes-driver a"}, brief(cluster.Plan(nil, "").Consequences))
}
