package desired_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/scheduling"
)

func TestTheSitesRulesAndWorkloads(t *testing.T) {
	st := stack(t, fixture.Agent, `gpuClients: [agent, ds/ns/health]
excludeNodes: [old]
deployLabels: [{nodes: pool=a, labels: {driver: false, dcgm: true}}]`)
	assert.Equal(t, "[--exclude-nodes old --deploy-label pool=a:dcgm=true --deploy-label pool=a:driver=false]", fmt.Sprint(st.NodeRules()))
	assert.Equal(t, "[DaemonSet/ns/health]", fmt.Sprint(st.ExternalClients()))
}

func TestStrands(t *testing.T) {
	const (
		builtin    = "skyhook.nvidia.com=runtime-required:NoSchedule"
		own        = "raw=yes:NoSchedule"
		noOperator = "{name: skyhook-operator, enabled: false}"
		liftsOwn   = "{name: skyhook-operator, values: {controllerManager: {manager: {env: {runtimeRequiredTaint: '" + own + "'}}}}}"
	)
	for name, c := range map[string]struct {
		components, site, taint string
		want                    bool
	}{
		"not a gate":                     {noOperator, "", own, false},
		"the operator lifts it":          {"", "", builtin, false},
		"no operator":                    {noOperator, "", builtin, true},
		"the operator lifts another":     {liftsOwn, "", builtin, true},
		"the one that its values name":   {liftsOwn, "", own, false},
		"the site answers for its gates": {"", "gates: [" + own + "]", own, false},
	} {
		t.Run(name, func(t *testing.T) {
			taint, err := scheduling.ParseTaint(c.taint)
			require.NoError(t, err)
			assert.Equal(t, c.want, stack(t, c.components, c.site).IsStrandedGate(taint.Core()))
		})
	}
}

func TestCheckFluxSettings(t *testing.T) {
	t.Parallel()
	const mirror = "chartMirror: 'oci://m', "
	tools := append([]deployer.Tool{deployer.Direct, deployer.FluxFromRegistry}, deployer.All...)
	throughFlux := []deployer.Tool{deployer.Direct, deployer.FluxFromRegistry, deployer.Flux}
	for _, c := range []struct {
		settings string
		want     []deployer.Tool
	}{
		{"chartMirror: 'oci://m'", tools},
		{"verify: {provider: cosign, secretRef: a}", []deployer.Tool{deployer.FluxFromRegistry}},
		{"secretRef: a", []deployer.Tool{deployer.FluxFromRegistry}},
		{mirror + "secretRef: a", throughFlux},
		{mirror + "insecure: true", []deployer.Tool{deployer.Direct, deployer.FluxFromRegistry, deployer.Flux, deployer.Helm}},
		{"chartSecrets: {gpu-operator: a}", throughFlux},
		{"gitRepository: a", []deployer.Tool{deployer.Flux}},
	} {
		t.Run(c.settings, func(t *testing.T) {
			t.Parallel()
			st := stack(t, "", "flux: {"+c.settings+"}")
			var accepted []deployer.Tool
			for _, tool := range tools {
				if st.CheckFluxSettings(tool) == nil {
					accepted = append(accepted, tool)
				}
			}
			assert.Equal(t, c.want, accepted)
		})
	}
}

func TestAClusterCannotFetchFromAFolder(t *testing.T) {
	assert.NoError(t, stack(t, "", "flux: {chartMirror: 'oci://m'}").CheckFetchable())
	assert.ErrorContains(t, stack(t, "", "flux: {chartMirror: carry}").CheckFetchable(), "aicr mirror carry oci://")
}

func TestChangesFrom(t *testing.T) {
	agent := func(text string) *desired.Component {
		c := stack(t, "{name: agent}", "").Component("agent")
		require.NoError(t, yaml.Unmarshal([]byte("{"+text+"}"), &c.Values))
		return c
	}
	for name, c := range map[string]struct{ before, after, want string }{
		"added":   {"", "a: 1", "a + 1"},
		"removed": {"a: 1", "", "a - 1"},
		"changed": {"a: 1, b: 1", "a: 2, b: 1", "a 1 → 2"},
		"long":    {"", "a: " + strings.Repeat("ab ", 30), "a + (a long value)"},
		"secret":  {"", "password: hunter2hunter2", `password + "(hidden)"`},
	} {
		t.Run(name, func(t *testing.T) {
			changes := agent(c.after).ChangesFrom(agent(c.before).Tree())
			require.Len(t, changes, 1)
			assert.Equal(t, c.want, changes[0].Path+" "+changes[0].Change)
		})
	}
}

// stack fills the default recipe, with components laid over it, for a site with the given fields.
func stack(t *testing.T, components, siteFields string) *desired.Stack {
	t.Helper()
	st, err := desired.New(fixture.Bundle(t, components, fixture.Open()), fixture.Site(t, siteFields), "")
	require.NoError(t, err)
	return st
}
