package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/site"
)

func TestValuesFromSecrets(t *testing.T) {
	t.Parallel()
	const agent = "{name: agent, values: {settings: {port: 80, name: x}}}," + fixture.Tuning
	b := fixture.Bundle(t, agent, fixture.Open("agent:password", "agent:settings", "agent:hook"))
	for _, tc := range []struct{ fields, refusal string }{
		{"{ag: {password: a/b}}", ""},
		{"{agent: {node.tolerations: a/b}}", "holds tolerations"},
		{"{agent: {node: a/b}}", "holds tolerations"},
		{"{agent: {settings.extraTolerations: a/b}}", "holds tolerations"},
		{"{agent: {node.nodeSelector.pool: a/b}}", "which pods run where"},
		{"{agent: {hook.enabled: a/b}}", "which pods run where"},
		{"{agent: {settings: a/b}}", "one text"},
		{"{agent: {settings.port: a/b}}", "one text"},
		{"{agent: {settings.name.first: a/b}}", "one text"},
		{"{gpu-operator: {driver.version: a/b}}", "names an image"},
		{"{gpu-operator: {extraObjects: a/b}}", "takes a list"},
		{"{agent: {token: a/b}}", "no placeholder"},
		{"{tuning: {token: a/b}}", "manifest"},
		{"{gone: {token: a/b}}", "--set-secret gone:token-"},
		{"{agent: {password: a/b}}\nvalues: {agent: {password: x}}", "both a value and a Secret"},
	} {
		t.Run(tc.fields, func(t *testing.T) {
			filled, err := site.Fill(b, fixture.Site(t, "secretValues: "+tc.fields))
			if tc.refusal != "" {
				assert.ErrorContains(t, err, tc.refusal)
				return
			}
			require.NoError(t, err)
			agent := filled.Components[2]
			assert.Equal(t, map[string]string{"password": "a/b"}, agent.SecretValues)
			assert.Equal(t, "$(from the Secret a/b)", agent.Values["password"])
			assert.Empty(t, agent.SiteValues, "the site's ConfigMap has no stand-in")
		})
	}
}

func TestAReferenceToASecretIsCheckedWhenItIsRead(t *testing.T) {
	t.Parallel()
	for _, entry := range []string{"p: hunter2", "p: ns/name/key", "p: A/b", "p: a/", `'"a b"': a/b`, "'p[0]': a/b"} {
		_, err := site.Parse("site.yaml", []byte(fixture.SiteFile("secretValues: {agent: {"+entry+"}}")))
		require.ErrorContains(t, err, "secretValues: agent:", entry)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestASecretWinsOverAPlatformsValue(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open("platform"))
	filled, err := site.Fill(b, fixture.Site(t, "platform: gke-cos\nsecretValues: {gpu-operator: {toolkit.installDir: a/b}}"))
	require.NoError(t, err)
	assert.Equal(t, "$(from the Secret a/b)", values.At[string](filled.Components[1].Values, "toolkit", "installDir"))
}
