package placement_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestDemandsThatNoGPUNodeMeetsTogether(t *testing.T) {
	t.Parallel()
	const (
		mellanox = "feature.node.kubernetes.io/pci-15b3.present"
		seen     = " feature.node.kubernetes.io/pci-10de.present=true"
	)
	affinity := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	in := func(key, value string) string {
		return "{matchExpressions: [{key: " + key + ", operator: In, values: ['" + value + "']}]}"
	}
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), fixture.Agent), "--node-selector pool=a")
	removal := []finding.Flag{{Name: "--node-selector", Value: "pool-"}}
	for _, c := range []struct {
		name, pod    string
		wantSeverity finding.Severity
		wantNamed    []string
		wantFlags    []finding.Flag
	}{
		{name: "one node has both", pod: "nodeSelector: {pool: a, kubernetes.io/os: linux}"},
		{name: "one term is enough", pod: "nodeSelector: {pool: a}, " + affinity(in("disk", "ssd")+","+in("pool", "a"))},
		{
			name: "the chart's label and the site's", pod: "nodeSelector: {pool: a, disk: ssd, kubernetes.io/os: linux}",
			wantSeverity: finding.Error, wantNamed: []string{"pool=a", "disk=ssd"}, wantFlags: removal,
		},
		{
			name: "the chart's affinity and the site's label", pod: "nodeSelector: {pool: a}, " + affinity(in("disk", "ssd")),
			wantSeverity: finding.Error, wantNamed: []string{"pool=a", "disk In (ssd)"}, wantFlags: removal,
		},
		{
			name: "a label that NFD has given only to others", pod: "nodeSelector: {pool: a, " + mellanox + ": 'true'}",
			wantSeverity: finding.Error, wantNamed: []string{"pool=a", mellanox}, wantFlags: removal,
		},
		{
			name: "an affinity alone", pod: affinity(in("disk", "nvme") + "," + in("zone", "z")),
			wantSeverity: finding.Error, wantNamed: []string{"disk In (nvme)", "zone In (z)"},
		},
		{
			name: "an affinity for a label that may come", pod: affinity(in("nvidia.com/mig.capable", "true")),
			wantSeverity: finding.Warning, wantNamed: []string{"nvidia.com/mig.capable"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			running := enginetest.Object(t, "{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {"+c.pod+"}}}, metadata: {name: node, "+
				"annotations: {meta.helm.sh/release-name: agent, meta.helm.sh/release-namespace: agent}}}")
			found := placement.Evaluate(placement.Input{
				Stack: stack, Workloads: workload.OfStack(stack, []object.Object{running}),
				Nodes: enginetest.Nodes(t, "a pool=a"+seen, "b pool=b disk=ssd "+mellanox+"=true"+seen),
			}).Findings
			if c.wantSeverity == "" {
				assert.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			f := found[0]
			assert.Equal(t, placement.NoNode, f.Kind)
			assert.Equal(t, c.wantSeverity, f.Severity)
			assert.Equal(t, c.wantFlags, f.Fix.InstallFlags)
			for _, name := range c.wantNamed {
				assert.Contains(t, f.Message.String(), name)
			}
			assert.NotContains(t, f.Message.String(), "kubernetes.io/os", "every node has that")
		})
	}
}
