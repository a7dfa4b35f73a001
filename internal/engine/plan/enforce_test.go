package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

const enforced = "--enforce --exclude-nodes pool=old"

var nodePolicy = admission.Refs(admission.Beta, "aicr-flux-system-nodes")

func enforcingCluster(t *testing.T, flags string) *enginetest.Cluster {
	c := enginetest.NewCluster(t, "old pool=old", "new nvidia.com/gpu.present=true "+clientLabel+"=true")
	c.Admission.APIVersion = admission.Beta
	c.Add(daemon)
	c.Install(enginetest.Bundle(t, fixture.Open()), flags)
	return c
}

func TestPolicies(t *testing.T) {
	pair := func(verb, name string) []string {
		name = "/aicr-flux-system-" + name
		return []string{verb + " " + admission.PolicyKind + name, verb + " " + admission.BindingKind + name}
	}
	for name, c := range map[string]struct {
		installed, flags string
		writes, findings []string
	}{
		"turned on":      {installed: "--exclude-nodes pool=old", flags: "--enforce", writes: pair("created", "nodes")},
		"for a client":   {installed: addClient, flags: "--enforce", writes: pair("created", "clients")},
		"a rerun":        {installed: enforced},
		"one more rule":  {installed: enforced, flags: "--deploy-label pool=b:dcgm=true", writes: pair("configured", "nodes")[:1]},
		"turned off":     {installed: enforced, flags: "--enforce=false", writes: pair("deleted", "nodes")},
		"without a rule": {flags: "--enforce", findings: []string{"site"}},
		"the last rule goes": {
			installed: enforced, flags: "--exclude-nodes pool=old-", findings: []string{"site"},
			writes: append(pair("deleted", "nodes"), "patched Node/old - nvidia.com/gpu.deploy.operands"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := enforcingCluster(t, c.installed).Plan(nil, c.flags)
			require.NoError(t, p.Refusal)
			assert.ElementsMatch(t, c.writes, writes(p))
			assert.Equal(t, c.findings, brief(p.Findings))
			assert.Empty(t, p.Consequences)
			assert.Equal(t, len(p.Policies) > 0, plan.HasPolicies(p.Finished()))
		})
	}
}

func TestAPolicyGoesBeforeItsLabels(t *testing.T) {
	c := enforcingCluster(t, enforced+" "+addClient)
	require.NoError(t, c.TryInstall(nil, "--exclude-nodes pool=old- "+addClient+"-"))
	assert.Regexp(t, `(?s)Policy/aicr-flux-system-nodes.*Node/old.*DaemonSet`, strings.Join(c.Writes, "\n"))
}

func TestAClusterThatCannotEnforce(t *testing.T) {
	c := enforcingCluster(t, enforced+" --deploy-label pool=b:dcgm=false "+addClient)
	for want, served := range map[string]plan.Admission{
		"does not serve them": {}, "MutatingAdmissionPolicy off": {APIVersion: admission.Beta, GateIsOff: true},
	} {
		t.Run(want, func(t *testing.T) {
			c.Admission = served
			p := c.Plan(nil, "")
			for _, text := range []string{want, "deploy.operands=false in the template", "deploy.dcgm=false in the template", clientName} {
				assert.ErrorContains(t, p.Refusal, text)
				assert.Contains(t, texts(p.Findings), text)
			}
			assert.NoError(t, c.Plan(nil, "--enforce=false").Refusal)
		})
	}
	c.Admission = plan.Admission{APIVersion: admission.Beta, GateIsUnknown: true}
	assert.Contains(t, texts(c.Plan(nil, "").Findings), "could not check")
}

func TestPolicyDrift(t *testing.T) {
	c := enforcingCluster(t, enforced)
	c.Edit(nodePolicy[1], "spec: {matchResources: {matchPolicy: Exact}}")
	c.Remove(nodePolicy[0])
	p := c.Plan(nil, "")
	assert.Equal(t, []string{"drift " + nodePolicy[0].String(), "drift " + nodePolicy[1].String()}, brief(p.Drift()))
	assert.Equal(t, values.Map{"spec": values.Map{"matchResources": nil}}, p.Policies[1].Patch)
}

func TestPoliciesOutliveAnUpgradeOfKubernetes(t *testing.T) {
	c := enforcingCluster(t, enforced)
	stable := admission.Refs(admission.Stable, nodePolicy[0].Name)
	for _, ref := range nodePolicy {
		o := c.Live(ref).Copy()
		o["apiVersion"] = admission.Stable
		c.Remove(ref)
		c.Add(string(values.JSON(o)))
	}
	c.Admission.APIVersion = admission.Stable
	assert.Empty(t, c.Plan(nil, "").Drift())
	assert.Equal(t, stable, c.Plan(nil, "--enforce=false").StalePolicies)
	assert.Equal(t, stable, plan.Uninstall(c.Observed()).Deletes[:2], "they go last")
}

func TestUninstallTakesTheClientPolicyFirst(t *testing.T) {
	removal := plan.Uninstall(enforcingCluster(t, enforced+" "+addClient).Observed())
	assert.Equal(t, admission.Refs(admission.Beta, "aicr-flux-system-clients"), removal.ClientPolicies)
	assert.False(t, slices.ContainsFunc(removal.Deletes, func(ref object.Ref) bool { return strings.HasSuffix(ref.Name, "-clients") }))
}
