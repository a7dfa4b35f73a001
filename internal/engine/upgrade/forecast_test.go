package upgrade_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestTheForecast(t *testing.T) {
	const (
		wide    = "maxParallelUpgrades: 2, maxUnavailable: 100%"
		failed  = " state=upgrade-failed cordoned"
		onB     = emptyDir + "+" + onlyOnB
		tainted = " team:NoSchedule"
	)
	four := []string{"a", "b", "c", "d"}
	for _, c := range []struct {
		name, policy string
		nodes, pods  []string
		guarded      bool
		// want is NODE:CAUSE for each stall.
		want       string
		wantRounds int
		wantGPUs   int64
	}{
		{name: "one at a time", nodes: four, wantRounds: 4, wantGPUs: 8},
		{name: "two at a time", policy: wide, nodes: four, wantRounds: 2, wantGPUs: 16},
		{name: "after a canary", policy: wide, nodes: four, guarded: true, wantRounds: 3, wantGPUs: 16},
		{name: "maxUnavailable rounds up", policy: "maxParallelUpgrades: 0, maxUnavailable: 30%", nodes: four, wantRounds: 2, wantGPUs: 16},
		{name: "pools go side by side", nodes: []string{"a pool=x", "b pool=x", "c pool=y"}, wantRounds: 2, wantGPUs: 16},

		{
			name: "a failed eviction keeps the slot", nodes: four, pods: []string{onB},
			want: "b:empty-dir c:no-slot d:no-slot", wantRounds: 2, wantGPUs: 8,
		},
		{
			name: "the pods' names give the order", nodes: []string{"a pod=2", "b pod=1"}, pods: []string{onB},
			want: "a:no-slot b:empty-dir", wantRounds: 1, wantGPUs: 8,
		},
		{name: "another slot is left", policy: wide, nodes: four, pods: []string{onB}, want: "b:empty-dir", wantRounds: 3, wantGPUs: 16},
		{name: "the guard holds it back", nodes: four, pods: []string{onB}, guarded: true, want: "b:empty-dir", wantRounds: 3, wantGPUs: 8},
		{
			name: "another pool is not affected", nodes: []string{"b pool=x", "c pool=y"}, pods: []string{onB},
			want: "b:empty-dir", wantRounds: 1, wantGPUs: 16,
		},

		{name: "a taint stops every pool", nodes: []string{"a pool=x current" + tainted, "b pool=y"}, want: "b:taint"},
		{name: "so does that of a node that is down", nodes: []string{"a node.kubernetes.io/not-ready:NoSchedule"}, want: "a:transient-taint"},
		{name: "a cordoned node goes, and no other", nodes: []string{"a", "b cordoned"}, want: "a:unavailable", wantRounds: 1, wantGPUs: 8},
		{
			name: "a node that is down", policy: "maxUnavailable: 100%", nodes: []string{"a down", "b"},
			want: "a:node-down b:no-slot", wantRounds: 1, wantGPUs: 8,
		},
		{name: "paused", policy: "maxUnavailable: 0%", nodes: []string{"a"}, want: "a:paused"},
		{name: "the chart's 0 is no pause", policy: "maxUnavailable: 0", nodes: []string{"a"}, wantRounds: 1, wantGPUs: 8},
		{name: "someone's hold", nodes: []string{"a skipped", "b"}, want: "a:skipped", wantRounds: 1, wantGPUs: 8},
		{name: "aicr's hold", nodes: []string{"a step=held"}, wantRounds: 1, wantGPUs: 8},
		{name: "no automatic upgrades", policy: "autoUpgrade: false", nodes: []string{"a" + tainted}},

		{name: "a node that has failed", nodes: []string{"a", "b" + failed}, want: "a:no-slot b:failed"},
		{name: "the guard tries it again", nodes: []string{"a", "b" + failed}, guarded: true, wantRounds: 2, wantGPUs: 8},
		{name: "a driver that fails", nodes: []string{"a", "b current crashes state=pod-restart-required"}, want: "a:no-slot b:driver-fails"},
		{name: "going back cures it", nodes: []string{"a", "b current" + failed}, wantRounds: 1, wantGPUs: 8},
		{name: "one under way gives its slot back", nodes: []string{"a", "b cordoned state=pod-restart-required"}, wantRounds: 2, wantGPUs: 8},
	} {
		t.Run(c.name, func(t *testing.T) {
			outlook := upgrade.Forecast(enginetest.UpgradeNodes(t, policy(t, c.policy), c.nodes...), workloads(t, c.pods), c.guarded)
			var stalls []string
			for _, stall := range outlook.Stalls {
				stalls = append(stalls, stall.Node+":"+string(stall.Cause))
			}
			slices.Sort(stalls)
			assert.Equal(t, c.want, strings.Join(stalls, " "))
			assert.Equal(t, c.wantRounds, outlook.Rounds, "rounds")
			assert.Equal(t, c.wantGPUs, outlook.GPUsAtOnce, "GPUs at once")
		})
	}
}

func TestEachCauseHasAFindingWithItsChoices(t *testing.T) {
	for _, cause := range []upgrade.Cause{
		upgrade.Taint, upgrade.TransientTaint, upgrade.DaemonSetPod, upgrade.EmptyDir, upgrade.NoController, upgrade.TwoBudgets, upgrade.Budget,
		upgrade.NeverCompletes, upgrade.NodeDown, upgrade.DriverFails, upgrade.Failed,
		upgrade.Skipped, upgrade.Paused, upgrade.Unavailable, upgrade.NoSlot,
	} {
		stalls := []upgrade.Stall{{Node: "b", Cause: cause, Rules: "drain"}, {Node: "a", Cause: cause, Rules: "drain"}}
		findings := upgrade.Findings("it", stalls)
		if assert.Len(t, findings, 1, cause) {
			assert.Equal(t, []string{"a", "b"}, findings[0].Nodes)
			assert.NotEmpty(t, findings[0].Fix.Advice.String())
			assert.NotContains(t, findings[0].Fix.Advice.String(), "RULES")
		}
	}
}
