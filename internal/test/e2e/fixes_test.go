package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// pastesFix runs, in a shell, the fix that status prints for a finding of this kind. Then status has to pass, warnings included.
func (c *cluster) pastesFix(kind finding.Kind) {
	c.t.Helper()
	var command string
	testenv.Eventually(c.t, func() error {
		seen := clitest.Exec(c.t, "status", "--format", "json")
		for _, f := range clitest.Findings(c.t, seen) {
			if f.Kind == kind && f.Fix.Command != "" {
				command = f.Fix.Command
				return nil
			}
		}
		return fmt.Errorf("no fix for %s in:\n%s", kind, seen)
	})
	testenv.Run(c.t, "sh", "-c", command)
	assert.NotContains(c.t, c.statusSays(0), command)
}

func TestTheWaitEndsWithTheFixForATaintOnSomeGPUNodes(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	build(t, "bundle", "", bakedToleration...)

	out := exits(t, 1, words("install --wait"), "the taint reserved-by=team-a:NoSchedule keeps pods off").Out
	c.runsOn(operands, "plain")
	testenv.Run(t, "sh", "-c", fixesIn(t, out, "aicr")[0]+" --wait")
	c.runsOn(operands, "plain", "reserved")
	aicr(t, "status")
}

func TestTheFixForASuspendedRelease(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "flux")
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("system")
	build(t, "bundle", "")
	aicr(t, "install --wait")

	testenv.Run(t, "flux", "suspend", "helmrelease", "gpu-operator")
	exits(t, 1, words("install --system-toleration infra:NoSchedule"), "nothing reaches it until it is resumed")
	c.pastesFix(plan.SuspendedByHand)
}

func TestTheFixesThatFluxCarriesOut(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "flux")
	g := gitOpsCluster(t)
	build(t, "stack", "", bakedToleration...)
	aicr(t, "install stack --export git --toleration reserved-by:NoSchedule")
	g.commit()
	g.statusSays(0)

	testenv.Run(t, "flux", "suspend", "kustomization", clusterKustomization.Name)
	g.pastesFix(health.NotDelivered)

	g.kubectl("patch", "helmrelease", "gpu-operator", "-n", flux.DefaultNamespace, "--type=merge", "-p", `{"spec":{"interval":"7h"}}`)
	g.pastesFix(plan.Drifted)
}
