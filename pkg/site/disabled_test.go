package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/site"
)

func TestDisabling(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "{name: agent, optional: true}", fixture.Open("agent:password"))
	for _, tc := range []struct{ fields, refusal string }{
		{"disabled: [agent]", ""},
		{"disabled: [ag]", ""},
		{"disabled: [gpu-operator]", "does not mark it as optional"},
		{"disabled: [gone]", "--disable gone-"},
		{"disabled: [agent]\nvalues: {ag: {password: x}}", "--unset agent:password"},
		{"disabled: [agent]\nsecretValues: {ag: {password: a/b}}", "--set-secret agent:password-"},
		{"disabled: [agent]\ngpuClients: [ag]", "--gpu-client agent-"},
		{"disabled: [agent]\ndeploySelectors: {agent: driver}", "--deploy-selector agent-"},
		{"disabled: [agent]\ntolerationLists: {ag: {a.b: []}}", "--unset agent:a.b"},
		{"disabled: [ag]\nflux: {chartSecrets: {agent: {name: s}}}", "flux.chartSecrets"},
	} {
		t.Run(tc.fields, func(t *testing.T) {
			filled, err := site.Fill(b, fixture.Site(t, tc.fields))
			if tc.refusal != "" {
				assert.ErrorContains(t, err, tc.refusal)
				return
			}
			require.NoError(t, err)
			assert.Len(t, filled.Components, 2)
			assert.Len(t, b.Components, 3, "the bundle is left as it was")
		})
	}
	assert.Contains(t, string(b.File("bundle.yaml")), "requires:\n  - optional\n")
}
