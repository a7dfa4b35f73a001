package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestUninstallUndoesWhatInstallDid(t *testing.T) {
	cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU, "old pool=old "+enginetest.GPU, "raw "+enginetest.Gate)
	cluster.Add(daemon)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "--exclude-nodes pool=old "+addClient)
	observed := cluster.Observed()

	removal := plan.Uninstall(observed)
	assert.NoError(t, removal.Refusal)
	assert.Equal(t, []string{
		"deleted HelmRelease/gpu-operator", "deleted ConfigMap/gpu-operator-site",
		"deleted ConfigMap/gpu-operator-defaults", "deleted HelmRepository/gpu-operator",
		"deleted HelmRelease/skyhook-operator", "deleted ConfigMap/skyhook-operator-site",
		"deleted ConfigMap/skyhook-operator-defaults", "deleted HelmRepository/skyhook-operator",
		"deleted ResourceQuota/aicr-critical-pods", "deleted ConfigMap/aicr-record",
		"patched Node/old - nvidia.com/gpu.deploy.operands", "patched DaemonSet/health - " + clientLabel,
	}, writes(removal))
	assert.Equal(t, []string{"stranded-gate raw", "uninstalls gpu-operator skyhook-operator"}, brief(removal.Findings))
	assert.True(t, removal.Findings[1].NeedsConsent)
	assert.Contains(t, plan.UninstallReads(observed), daemonRef)
}

func TestUninstallAsksBeforeItStrandsTheCordonOfAnUpgrade(t *testing.T) {
	const cordoned, state = " node.kubernetes.io/unschedulable:NoSchedule", " nvidia.com/gpu-driver-upgrade-state="
	for _, c := range []struct {
		name, traits string
		components   []string
		want         []string
	}{
		{name: "under way", traits: cordoned + state + "pod-restart-required", want: []string{"leaves-cordoned gpu"}},
		{name: "failed", traits: cordoned + state + "upgrade-failed", want: []string{"leaves-cordoned gpu"}},
		{name: "not cordoned yet", traits: state + "cordon-required"},
		{name: "cordoned by hand, and waiting", traits: cordoned + state + "upgrade-required"},
		{name: "cordoned by hand", traits: cordoned},
		{name: "another stack's operator", traits: cordoned + state + "pod-restart-required", components: []string{fixture.NoOperator}},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU+c.traits)
			cluster.Install(enginetest.Bundle(t, fixture.Open(), c.components...), "")
			found := finding.Select(plan.Uninstall(cluster.Observed()).Findings, finding.OfKind(plan.LeavesCordoned))
			assert.ElementsMatch(t, c.want, brief(found))
			for _, f := range found {
				assert.True(t, f.NeedsConsent)
			}
		})
	}
}
