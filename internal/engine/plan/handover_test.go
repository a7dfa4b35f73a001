package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func appliedBy(name string) string {
	return "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: " + name + ", kustomize.toolkit.fluxcd.io/namespace: flux-system}}"
}

func kustomization(name, rest string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + ", namespace: flux-system}, " +
		rest + "}"
}

func TestTakingAStackBackFromGit(t *testing.T) {
	const ready = "conditions: [{type: Ready, status: 'True'}]"
	const listed = "inventory: {entries: [{id: flux-system_gpu-operator_helm.toolkit.fluxcd.io_HelmRelease}]}"
	for name, c := range map[string]struct{ owner, flags, refusal string }{
		"not asked for": {owner: "spec: {suspend: true}", refusal: "add --adopt"},
		"Git still applies it": {
			owner: "status: {" + ready + ", " + listed + "}", flags: "--adopt", refusal: "flux suspend kustomization apps",
		},
		"Git is in mid-run":      {owner: "status: {inventory: {entries: []}}", flags: "--adopt", refusal: "flux suspend kustomization apps"},
		"it has left Git":        {owner: "status: {" + ready + ", inventory: {entries: []}}", flags: "--adopt"},
		"the owner is suspended": {owner: "spec: {suspend: true}, status: {" + listed + "}", flags: "--adopt"},
		"the owner is gone":      {flags: "--adopt"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t)
			cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
			cluster.Edit(operatorRelease, appliedBy("apps"))
			if c.owner != "" {
				cluster.Add(kustomization("apps", c.owner))
			}
			p := cluster.Plan(nil, c.flags)
			if c.refusal != "" {
				assert.ErrorContains(t, p.Refusal, c.refusal)
				return
			}
			require.NoError(t, p.Refusal)
			assert.Equal(t, []string{"configured HelmRelease/gpu-operator"}, writes(p))
		})
	}
}

func TestTheExportsOwnKustomizationGoesFirst(t *testing.T) {
	cluster := enginetest.NewCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
	cluster.Add(kustomization(flux.BundleName, "spec: {}"))
	cluster.Edit(flux.Kustomization.In("flux-system", flux.BundleName), "metadata: {labels: {aicr/managed: 'true'}}")
	cluster.Edit(operatorRelease, appliedBy(flux.BundleName))
	require.NoError(t, cluster.TryInstall(nil, "--adopt"))
	require.NotEmpty(t, cluster.Writes)
	assert.Contains(t, cluster.Writes[0], "Kustomization/flux-system/aicr-bundle")
}

func TestWhatAnInstallLeftUnderGit(t *testing.T) {
	entry := func(manager, values string) string {
		return "{manager: " + manager + ", operation: Apply, fieldsV1: {'f:spec': {'f:values': {" + values + "}}}}"
	}
	for name, c := range map[string]struct{ managers, want, patch string }{
		"Flux has taken all over":     {managers: entry("kustomize-controller", "'f:a/b': {}")},
		"Flux has not applied it yet": {managers: entry("aicr", "'f:a/b': {}")},
		"a field that Git lacks": {
			managers: entry("kustomize-controller", "") + "," + entry("aicr", "'f:a/b': {}"),
			want:     "error", patch: `{"op":"remove","path":"/spec/values/a~1b"},{"op":"remove","path":"/metadata/managedFields/1"}`,
		},
		"a field that both have": {
			managers: entry("aicr", "'f:a/b': {}") + "," + entry("kustomize-controller", "'f:a/b': {}"),
			want:     "warning", patch: `"value":"aicr"},{"op":"remove","path":"/metadata/managedFields/0"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t)
			cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
			cluster.Edit(operatorRelease, "{metadata: {managedFields: ["+c.managers+"]}, spec: {values: {a/b: 1}}}")
			observed := cluster.Observed()
			observed.Record.Export = record.Export{Deployer: "flux", Folder: "git"}
			filled, err := observed.Record.Fill(nil, &siteedit.Flags{})
			require.NoError(t, err)
			p, err := plan.Install(plan.Request{Filled: filled, Scope: plan.AsRecorded}, observed)
			require.NoError(t, err)

			left := finding.Select(p.Findings, finding.OfKind(plan.LeftByInstall))
			if c.want == "" {
				assert.Empty(t, left)
				return
			}
			require.Len(t, left, 1)
			assert.EqualValues(t, c.want, left[0].Severity)
			assert.Contains(t, texts(left), c.patch)
		})
	}
}
