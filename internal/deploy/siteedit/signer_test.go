package siteedit_test

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

func TestASignerStaysUntilItIsEnded(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open())
	var none site.Signer
	ci := site.Signer{Identity: "ci", Issuer: "x"}
	anyone := site.Signer{IdentityRegexp: ".*", Issuer: "x"}
	const ciFile, anyoneFile, emptyKey = "verify: {identity: ci, issuer: x}", "verify: {identityRegexp: '.*', issuer: x}", "verify: {key: ''}"
	for _, c := range []struct {
		name  string
		files []string
		flags siteedit.Flags
		// cluster is the signer on a cluster's record, where recorded is that of its export.
		recorded, cluster, want           site.Signer
		newBundle, checks, asks, refusing bool
	}{
		{name: "a first signer", flags: siteedit.Flags{Signer: &ci}, want: ci, checks: true},
		{name: "the site alone", recorded: ci, want: ci},
		{name: "another bundle", recorded: ci, newBundle: true, want: ci, checks: true},
		{name: "the same flags again", recorded: ci, flags: siteedit.Flags{Signer: &ci}, want: ci, checks: true},
		{name: "a file without it", recorded: ci, files: []string{""}, newBundle: true, want: ci, checks: true},
		{name: "a file with an empty key", recorded: ci, files: []string{emptyKey}, want: ci},
		{name: "a later file with empty fields", files: []string{ciFile, "verify: {identity: '', issuer: ''}"}, want: ci, checks: true},
		{name: "another in a file", recorded: ci, files: []string{anyoneFile}, refusing: true},
		{name: "another in a flag", recorded: ci, flags: siteedit.Flags{Signer: &anyone}, refusing: true},
		{name: "ended", recorded: ci, flags: siteedit.Flags{Signer: &none, EndSigners: true}, newBundle: true, asks: true},
		{
			name: "ended for another", recorded: ci, flags: siteedit.Flags{Signer: &anyone, EndSigners: true},
			want: anyone, checks: true, asks: true,
		},
		{name: "a stale export", cluster: ci, want: ci, checks: true},
		{name: "an export with another", recorded: anyone, cluster: ci, refusing: true},
		{name: "ended in the cluster", cluster: ci, flags: siteedit.Flags{Signer: &none, EndSigners: true}, asks: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, fields := range c.files {
				c.flags.Files = append(c.flags.Files, siteFile(t, fields))
			}
			result, err := c.flags.Apply(siteedit.Recorded{Site: site.Site{Verify: c.recorded}}, b)
			if err == nil {
				result, err = result.AlsoReplacing(siteedit.Recorded{Site: site.Site{Verify: c.cluster}}, b)
			}
			if c.refusing {
				require.ErrorContains(t, err, ci.String())
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, result.Site.Verify)
			assert.Equal(t, c.checks, result.SignerToCheck(!c.newBundle) != none)
			assert.Equal(t, c.asks, result.ReplacedSigner != none)
			assert.Empty(t, result.Dropped)
		})
	}
}

func TestFluxsSignerStaysToo(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open())
	inForce := fixture.Site(t, "flux: {verify: {provider: cosign, secretRef: ours}}")
	const another = "flux: {verify: {provider: cosign, secretRef: theirs}}"
	for _, c := range []struct {
		name, edited, want string
		ends, refusing     bool
	}{
		{name: "left out", want: "ours"},
		{name: "another", edited: another, refusing: true},
		{name: "ended", ends: true},
		{
			name: "ended for another", edited: another, ends: true, want: "theirs",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags := siteedit.Flags{EndSigners: c.ends}
			result, err := flags.Apply(siteedit.Recorded{Site: fixture.Site(t, c.edited), InForce: &inForce}, b)
			require.Equal(t, c.refusing, err != nil, err)
			assert.Equal(t, c.want, cmp.Or(result.Site.Flux.Verify, &site.Verify{}).SecretRef.Name)
		})
	}
}

func siteFile(t *testing.T, fields string) string {
	return testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), fixture.SiteFile(fields))
}
