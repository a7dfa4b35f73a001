package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestTheSecretOfAValueIsLookedAt(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open("agent:password"), fixture.Agent)
	ref := object.Secret.In(flux.DefaultNamespace, "login")
	holding := func(key, text string) plan.Secret { return plan.Secret{Data: map[string][]byte{key: []byte(text)}} }
	for name, c := range map[string]struct {
		secret  plan.Secret
		kinds   []finding.Kind
		refusal string
	}{
		"it is fine":    {secret: holding("word", "hunter2")},
		"it is missing": {kinds: []finding.Kind{plan.MissingSecret}},
		"another key":   {secret: holding("other", "hunter2"), kinds: []finding.Kind{plan.MissingSecret}},
		"no permission": {secret: plan.Secret{Forbidden: true}, kinds: []finding.Kind{plan.NotChecked}},
		"a number":      {secret: holding("word", "12345678"), refusal: "Flux would misread the key word"},
		"a comma":       {secret: holding("word", "x,node.tolerations[0].operator=Exists"), refusal: "Flux would misread the key word"},
	} {
		t.Run(name, func(t *testing.T) {
			observed := enginetest.NewCluster(t).Observed()
			filled, err := observed.Record.Fill(source, enginetest.SiteFlags(t, "--set-secret agent:password=login/word"))
			require.NoError(t, err)
			p, err := plan.Install(plan.Request{Filled: filled}, observed)
			require.NoError(t, err)
			require.Equal(t, []object.Ref{ref}, p.Questions.Secrets)

			observed.Secrets = map[object.Ref]plan.Secret{ref: c.secret}
			p, err = plan.Install(plan.Request{Filled: filled}, observed)
			require.NoError(t, err)
			var kinds []finding.Kind
			for _, f := range p.Findings {
				kinds = append(kinds, f.Kind)
			}
			assert.Equal(t, c.kinds, kinds)
			if c.refusal == "" {
				assert.NoError(t, p.Refusal)
			} else {
				assert.ErrorContains(t, p.Refusal, c.refusal)
			}
		})
	}
}

func TestACheckFindsATextThatFluxWouldMisread(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open("agent:password"), fixture.Agent)
	stack := enginetest.Stack(t, source, "--set-secret agent:password=login/word")
	for _, c := range []struct {
		name, text string
		tool       deployer.Tool
		hasLiteral bool
		want       []finding.Kind
	}{
		{name: "a plain text", text: "sesame", tool: deployer.Direct},
		{name: "older Flux", text: "open,sesame", tool: deployer.Direct, want: []finding.Kind{plan.MisreadSecret}},
		{name: "Flux 2.9", text: "open,sesame", tool: deployer.Direct, hasLiteral: true},
		{name: "an export to Flux 2.9", text: "1234", tool: deployer.Flux, hasLiteral: true, want: []finding.Kind{plan.MisreadSecret}},
		{name: "a script", text: "open,sesame", tool: deployer.Helm},
	} {
		t.Run(c.name, func(t *testing.T) {
			agent := stack.Component("agent")
			ref := stack.SecretOf(*agent, agent.SecretValues[0], c.tool)
			observed := plan.Observed{FluxHasLiteral: c.hasLiteral}
			observed.Secrets = map[object.Ref]plan.Secret{ref: {Data: map[string][]byte{"word": []byte(c.text)}}}
			var kinds []finding.Kind
			for _, f := range plan.CheckSecrets(stack, c.tool, observed) {
				kinds = append(kinds, f.Kind)
			}
			assert.Equal(t, c.want, kinds)
		})
	}
}

func TestAValueIsLiteralUnlessItsEscapesAreInUse(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open("agent:password"), fixture.Agent)
	ref := object.Secret.In(flux.DefaultNamespace, "login")
	for _, c := range []struct {
		name, text                string
		hasLiteral, inUse, wanted bool
	}{
		{name: "older Flux", text: "plain"},
		{name: "a comma", text: "a,b", hasLiteral: true, wanted: true},
		{name: "a new backslash", text: `a\,b`, hasLiteral: true, wanted: true},
		{name: "an escape in use", text: `a\,b`, hasLiteral: true, inUse: true},
		{name: "quotes in use", text: `"1234"`, hasLiteral: true, inUse: true},
		{name: "a number in use", text: "1234", hasLiteral: true, inUse: true, wanted: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			observed := enginetest.NewCluster(t).Observed()
			observed.FluxHasLiteral = c.hasLiteral
			observed.Secrets = map[object.Ref]plan.Secret{ref: {Data: map[string][]byte{"word": []byte(c.text)}}}
			filled, err := observed.Record.Fill(source, enginetest.SiteFlags(t, "--set-secret agent:password=login/word"))
			require.NoError(t, err)
			agent := filled.Stack.Component("agent")
			if c.inUse {
				observed.Objects = map[object.Ref]object.Object{agent.Filled.Release.Ref(): agent.Filled.Release}
			}
			p, err := plan.Install(plan.Request{Filled: filled}, observed)
			require.NoError(t, err)
			require.NoError(t, p.Refusal)
			_, literally := agent.SecretValues[0].ReadBy(flux.ReadRelease(p.Stack.Component("agent").Filled.Release))
			assert.Equal(t, c.wanted, literally)
		})
	}
}
