package siteedit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
)

func TestSetSecretAndDisable(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	recorded := apply(t, b, "--set agent:password=hunter2 --set-secret ag:token=s/k --disable ag")
	for _, tc := range []struct{ flags, want string }{
		{"", "--set-secret agent:token=s/k --set agent:password --disable agent"},
		{"--set-secret agent:password=s/p", "--set-secret agent:password=s/p --set-secret agent:token=s/k --disable agent"},
		{ // site.Fill refuses the two together
			"--set-secret agent:token=s/k --set agent:token=x",
			"--set-secret agent:token=s/k --set agent:password --set agent:token --disable agent",
		},
		{"--set-secret ag:token- --disable agent-", "--set agent:password"},
		{"--set-secret agent:token=s/k-", "--set agent:password --disable agent"},
	} {
		t.Run(tc.flags, func(t *testing.T) {
			result, err := parse(tc.flags).Apply(recorded, b)
			require.NoError(t, err)
			assert.Equal(t, tc.want, text(siteedit.Entries(result.Site)))
		})
	}
	for _, tc := range []struct{ flags, refusal string }{
		{"--set-secret agent:password", "COMPONENT:PATH=SECRET/KEY"},
		{"--set-secret agent:token=other/k-", "removes nothing"},
		{"--set-secret agent:a=s/k --set-secret agent:a=s/l", "contradicts"},
		{"--disable agnet", "agent"},
	} {
		t.Run(tc.flags, func(t *testing.T) {
			_, err := parse(tc.flags).Apply(recorded, b)
			assert.ErrorContains(t, err, tc.refusal)
		})
	}
}
