package plan_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func poolCluster(t *testing.T, flags string) *enginetest.Cluster {
	const gpu = " " + enginetest.GPU
	c := enginetest.NewCluster(t, "system spare=true pool=b", "a pool=a own:NoSchedule"+gpu, "b pool=b"+gpu, "c"+gpu)
	c.Install(enginetest.Bundle(t, fixture.Open("drivers")), flags)
	return c
}

func TestAPoolsChangeNamesOnlyItsNodes(t *testing.T) {
	p := poolCluster(t, "--driver pool=a:1 --driver pool=b:1").Plan(nil, "--driver pool=b:2")
	require.Len(t, p.Consequences, 1)
	assert.Equal(t, []string{"b"}, p.Consequences[0].Nodes)
	require.Len(t, p.Changes, 1)
	assert.Equal(t, `"1" → "2"`, p.Changes[0].Change)
}

func TestPoolsAgainstTheNodes(t *testing.T) {
	c := poolCluster(t, "--toleration own:NoSchedule --driver pool=b:1")
	assert.ErrorContains(t, c.Plan(nil, "--driver spare=true:1").Refusal, "the pool pool=b and the pool spare=true overlap on system")
	assert.ErrorContains(t, c.Plan(nil, "--driver pool=b-").Refusal, "turns NVIDIADrivers off")

	p := c.Plan(nil, "--driver pool=typo:1")
	assert.NoError(t, p.Refusal)
	assert.Empty(t, p.Consequences)
	assert.Contains(t, texts(p.Placement), "no GPU node has the label pool=typo")
}

func TestANodeThatLosesItsPoolsTolerationLosesItsDriver(t *testing.T) {
	site := fixture.SiteFile("drivers: [{nodes: pool=a, version: x, spec: {tolerations: [{key: own, operator: Exists}]}}]")
	c := poolCluster(t, "--driver pool=b:1 --site "+testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), site))
	c.Workloads = enginetest.Busy("a", "default", "training")
	assert.Equal(t, []string{"evicts-workloads a"}, brief(c.Plan(nil, "--driver pool=a:z").Consequences))
	assert.Equal(t, change.RemovesDriver, c.Plan(nil, "--driver pool=a-").Consequences[0].Kind)
}

func TestTheFirstPoolWaitsForFluxToUpgradeTheOperator(t *testing.T) {
	c := poolCluster(t, "")
	assert.NoError(t, c.Plan(nil, "--driver pool=b:1").Refusal)
	c.Edit(flux.HelmRelease.In(c.Namespace, "gpu-operator"),
		"status: {history: [{status: failed, chartVersion: v26.7.0}, {status: deployed, chartVersion: v26.3.3}]}")
	assert.ErrorContains(t, c.Plan(nil, "--driver pool=b:1").Refusal, "v26.3.3 still runs")
}
