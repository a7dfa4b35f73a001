package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ fields, want string }{
		{"gpuClients: [a/b]", "gpuClients: "},
		{"excludeNodes: ['a in']", "excludeNodes: "},
		{"deployLabels: [{nodes: a}]", "needs labels"},
		{"flux: {provider: other}", "provider"},
		{"flux: {secretRef: A_B}", "is not a Secret's name"},
		{"flux: {chartMirror: 'https://m'}", "must be the oci://PREFIX"},
		{"flux: {verify: {provider: other}}", "verify provider"},
		{"flux: {verify: {provider: cosign}}", "anyone's signature"},
		{"flux: {chartMirror: m, chartSecrets: {a: b}}", "no effect beside chartMirror"},
		{"flux: {verify: {provider: cosign, matchOIDCIdentity: [{issuer: a}]}}", "anyone's signature"},
		{"deployLabels: [{nodes: a, labels: {gfd: true}}, {nodes: a, labels: {gfd: false}}]", "both true and false"},
	} {
		t.Run(tc.fields, func(t *testing.T) {
			t.Parallel()
			_, err := site.Parse("site.yaml", []byte(fixture.SiteFile(tc.fields)))
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestFillRefuses(t *testing.T) {
	t.Parallel()
	open := fixture.Bundle(t, fixture.Agent, fixture.Open("agent:replicas"))
	baked := fixture.Bundle(t, fixture.Agent, bundler.Options{})
	old := fixture.Bundle(t, "{name: gpu-operator, version: v26.3.3}", bundler.Options{})
	noOperator := fixture.Bundle(t, "{name: gpu-operator, enabled: false}", bundler.Options{})
	for _, c := range []struct {
		bundle       *bundle.Bundle
		fields, want string
	}{
		{open, "values: {gone: {a: 1}}", "drop the entry with --unset gone:a"},
		{open, "deploySelectors: {gone: dcgm}", "drop the entry with --deploy-selector gone-"},
		{open, "gpuClients: [gone]", "drop the entry with --gpu-client gone-"},
		{open, "flux: {chartSecrets: {ag: a}}", "no release of that name"},
		{open, "values: {agent: {replica: 1}}", "(the nearest is replicas)"},
		{open, "values: {agent: {node: {tolerations: []}}}", "add to them with --toleration"},
		{open, "accelerated: {tolerations: [skyhook.nvidia.com:NoSchedule]}", "passes the gate"},
		{open, "gpuClients: [skyhook-operator]", "no selector path for pods on GPU nodes"},
		{open, "deploySelectors: {agent: client}", "use --gpu-client"},
		{open, "deployLabels: [{nodes: a, labels: {operands: false}}]", "use --exclude-nodes"},
		{baked, "system: {tolerations: [a:NoSchedule]}", "has no system toleration placeholder"},
		{baked, "gpuClients: [agent]", "agent:node.nodeSelector is baked into this bundle"},
		{baked, "system: {tolerations: [a:NoSchedule]}\ndeploySelectors: {agent: client}", "use --gpu-client"}, // no new bundle would cure it
		{old, "accelerated: {nodeSelector: {a: b}}", "operands take no selector"},
		{old, "gpuClients: [ds/ns/name]", "use a bundle with v26.7.0 or later"},
		{noOperator, "excludeNodes: [a]", "has no GPU Operator"},
	} {
		_, err := site.Fill(c.bundle, fixture.Site(t, c.fields))
		assert.ErrorContains(t, err, c.want, c.fields)
	}
}

func TestFillResolvesAliasesInACopyOfTheSite(t *testing.T) {
	t.Parallel()
	const fields = "values: {ag: {replicas: two}}\ngpuClients: [ag]\ndeploySelectors: {ag: dcgm}"
	s := fixture.Site(t, fields)
	filled, err := site.Fill(fixture.Bundle(t, fixture.Agent, fixture.Open("agent:replicas")), s)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"replicas": "two",
		"node":     map[string]any{"nodeSelector": map[string]any{"nvidia.com/gpu.deploy.client": "true", "nvidia.com/gpu.deploy.dcgm": "true"}},
	}, filled.Components[2].SiteValues)
	assert.Equal(t, fixture.Site(t, fields), s)
}
