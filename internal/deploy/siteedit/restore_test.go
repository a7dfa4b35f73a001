package siteedit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/pkg/site"
)

func TestRestoringASite(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	signer := func(identity string) site.Signer {
		return site.Signer{Identity: identity, Issuer: "https://issuer.example.com"}
	}
	for _, c := range []struct {
		name                        string
		was, is, want, wantVerified site.Signer
	}{
		{name: "no signer"},
		{name: "the same signer has verified it", was: signer("a"), is: signer("a"), want: signer("a")},
		{name: "a signer that was ended comes back", was: signer("a"), want: signer("a")},
		{name: "a new signer stays", is: signer("b"), want: signer("b"), wantVerified: signer("b")},
		{name: "another signer stays", was: signer("a"), is: signer("b"), want: signer("b"), wantVerified: signer("b")},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			earlier, current := apply(t, b, "--toleration old:NoSchedule"), apply(t, b, "--toleration new:NoSchedule")
			earlier.Site.Verify = c.was
			current.Site.Verify = c.is
			edited, err := (&siteedit.Flags{Restore: &earlier.Site}).Apply(current, b)
			require.NoError(t, err)
			assert.Equal(t, earlier.Site.Accelerated, edited.Site.Accelerated)
			assert.Equal(t, "--toleration new:NoSchedule", text(edited.Dropped))
			assert.Equal(t, c.want, edited.Site.Verify)
			assert.Equal(t, c.wantVerified, edited.SignerToCheck(edited.Restored))
		})
	}
}
