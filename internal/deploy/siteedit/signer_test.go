package siteedit_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

func TestWhenASignatureIsCheckedAndWhenTheUserIsAsked(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open())
	var none site.Signer
	ci := site.Signer{Identity: "ci", Issuer: "x"}
	other := site.Signer{IdentityRegexp: ".*", Issuer: "x"}
	plainFile := testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), fixture.SiteFile(""))
	for _, c := range []struct {
		name              string
		recorded, checked site.Signer
		flags             siteedit.Flags
		newBundle, asks   bool
	}{
		{name: "a first signer", flags: siteedit.Flags{Signer: &ci}, checked: ci},
		{name: "the site alone", recorded: ci},
		{name: "another bundle", recorded: ci, newBundle: true, checked: ci},
		{name: "the same flags again", recorded: ci, flags: siteedit.Flags{Signer: &ci}, checked: ci},
		{name: "another signer", recorded: ci, flags: siteedit.Flags{Signer: &other}, checked: other, asks: true},
		{name: "removed", recorded: ci, flags: siteedit.Flags{Signer: &none}, newBundle: true, asks: true},
		{name: "a file without it", recorded: ci, flags: siteedit.Flags{Files: []string{plainFile}}, asks: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, err := c.flags.Apply(siteedit.Recorded{Site: site.Site{Verify: c.recorded}}, b)
			require.NoError(t, err)
			assert.Equal(t, c.checked, result.SignerToCheck(!c.newBundle))
			assert.Equal(t, c.asks, result.ReplacedSigner != none)
			assert.Empty(t, result.Dropped)
		})
	}
}
