package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/testenv"
)

var scenarioOne = []string{"nvidia.com/gpu:NoSchedule", "dedicated=gpu:NoSchedule", "reserved-by:NoSchedule"}

func (c *cluster) addScenarioOneNodes() {
	c.addNode("system")
	c.addNode("plain", append(discovered, "dedicated=gpu:NoSchedule")...)
	c.addNode("reserved", append(discovered, "dedicated=gpu:NoSchedule", "reserved-by=team-a:NoSchedule")...)
	c.addNode("gated", append(discovered, "dedicated=gpu:NoSchedule", "reserved-by=team-a:NoSchedule", gate)...)
}

func TestASiteTaintsItsGPUNodes(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	registry := testenv.StartRegistry(t, false)
	tag := "oci://" + registry.Host + "/gpu/stack:1"
	const bundle = "bundle --registry registry.yaml --dynamic gpu-operator:daemonsets.tolerations " +
		"--accelerated-node-toleration dedicated=gpu:NoSchedule --format json --output "

	exits(t, 2, words(bundle+tag), "log in")
	testenv.Setenv(t, "DOCKER_CONFIG", filepath.Dir(registry.Config))
	pushed := aicr(t, bundle+tag)

	first := exits(t, 1, words("install --wait "+tag))
	assert.Contains(t, first.Out, "the taint reserved-by=team-a:NoSchedule keeps pods off GPU nodes\n    nodes: gated, reserved")
	c.runsOn(operands, "plain")
	exits(t, 1, words("status"), "aicr install --toleration reserved-by=team-a:NoSchedule")

	// The record has the bundle, so a later run needs no registry.
	registry.Stop()
	second := aicr(t, "install --toleration reserved-by:NoSchedule --wait")
	assert.Regexp(t, `gpu-operator +daemonsets.tolerations +\+ reserved-by:NoSchedule`, second.Out)
	assert.Contains(t, second.Stderr, "warning: this restarts the driver pod on plain,", "the tainted nodes have no driver yet")
	assert.Equal(t, scenarioOne, c.operandTolerations())
	c.runsOn(operands, "plain", "reserved")

	c.addNode("unlabelled", "gpu", "reserved-by=team-b:NoSchedule")
	c.runsOn([]string{"nfd-worker"}, "plain", "reserved", "system", "unlabelled")
	c.runsOn(operands, "plain", "reserved", "unlabelled")

	aicr(t, "install --wait")
	assert.Contains(t, aicr(t, "status").Out, field(t, pushed, "digest"))
	c.writesNothing("install --toleration reserved-by:NoSchedule")
	assert.Equal(t, 2, c.revisions("gpu-operator"))
	assert.Equal(t, 1, c.revisions("skyhook-operator"))
}

// The design rests on how Flux's controllers behave, which no simulator can show.
func TestExportUnderRealFlux(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	c := liveCluster(t)
	c.useRealOperatorChart()
	c.addScenarioOneNodes()
	registry := testenv.StartRegistry(t, true)
	tag := "oci://" + registry.Host + "/gpu/stack:"
	baked := []string{"--accelerated-node-toleration", "dedicated=gpu:NoSchedule", "--set", "agent:settings.uid=${METRICS_SOURCE}"}
	build(t, tag+"1", withAgent+","+withTuning, baked...)
	aicr(t, "install --toleration reserved-by:NoSchedule --export git "+tag+"1")

	sync := func() {
		t.Helper()
		c.kubectl("apply", "--server-side", "--force-conflicts", "-k", "git")
		now := time.Now().Format(time.RFC3339Nano)
		c.kubectl("annotate", "-n", "flux-system", "kustomization", "--all", "--overwrite", flux.RequestedAt+"="+now)
		for _, name := range []string{"aicr-bundle", "tuning-manifests"} {
			testenv.Eventually(t, func() error {
				stage := c.get(flux.Kustomization.In("flux-system", name))
				digest := c.get(flux.OCIRepository.In("flux-system", "aicr-bundle")).Text("spec", "ref", "digest")
				if state, reason := flux.StateOf(stage); state != flux.Ready || stage.Text("status", "lastAppliedRevision") != digest {
					return fmt.Errorf("%s: %s", name, reason)
				}
				return nil
			})
		}
	}
	sync()
	assert.Equal(t, scenarioOne, c.operandTolerations())
	skyhook := c.get(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"})
	assert.Equal(t, scenarioOne, tolerationStrings(t, skyhook.Map("spec")["additionalTolerations"]))
	assert.Equal(t, "${METRICS_SOURCE}", c.get(object.ConfigMap.In("agent", "agent")).Text("data", "uid"))
	c.refuses("install --toleration x:NoSchedule "+tag+"1", "belongs to the Flux Kustomization flux-system/", "aicr install --export git")

	sync()
	assert.Equal(t, scenarioOne, c.operandTolerations(), "a reconcile keeps the site")
	assert.Equal(t, 1, c.revisions("gpu-operator"))

	// One commit changes a chart and the site. The site's ConfigMap arrives well ahead of the new bundle.
	build(t, tag+"2", "{name: agent, version: 1.1.0, dependsOn: [gpu-operator]},"+withTuning, baked...)
	aicr(t, "install --system-toleration pool=infra:NoSchedule --export git "+tag+"2")
	stops := func(name string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if ready := c.release(name).Condition("Ready"); ready["reason"] != "ValuesError" {
				return fmt.Errorf("%s has not stopped: %v", name, ready)
			}
			return nil
		})
	}
	c.kubectl("apply", "--server-side", "-f", "git/agent/site-values.yaml")
	stops("agent")
	sync()
	assert.Equal(t, 2, c.revisions("agent"))

	// A chart mirror turns each HelmRepository into an OCIRepository, and the bundle's digest stays.
	aicr(t, "mirror "+tag+"2 oci://"+registry.Host+"/mirror")
	testenv.Write(t, "git/site.yaml",
		testenv.Read(t, "git/site.yaml")+"flux: {insecure: true, chartMirror: 'oci://"+registry.Host+"/mirror'}\n")
	aicr(t, "install --export git")
	sync()
	assert.Empty(t, c.list(flux.HelmRepository, ""))
	assert.Regexp(t, `^26\.7\.0\+[0-9a-f]{12}$`, c.release("gpu-operator").Items("status", "history")[0].Text("chartVersion"))

	// A site that was computed for other defaults stops the release.
	build(t, "other", withAgent, "--accelerated-node-toleration", "other=defaults:NoSchedule")
	aicr(t, "install other --toleration stale:NoSchedule --export stale")
	c.kubectl("apply", "--server-side", "-f", "stale/gpu-operator/site-values.yaml")
	stops("gpu-operator")
	require.Equal(t, scenarioOne, c.operandTolerations())
}
