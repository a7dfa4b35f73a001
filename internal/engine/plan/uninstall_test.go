package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
