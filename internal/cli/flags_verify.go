package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

var verifyFlagNames = []string{
	"verify-key", "certificate-identity", "certificate-identity-regexp", "certificate-oidc-issuer", "trusted-root",
}

// verifyFlags are cosign's.
type verifyFlags struct {
	// keyFiles are one file, and for a site also "-".
	keyFiles []string
	rootFile string
	keyless  site.Signer
}

func (v *verifyFlags) bind(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&v.keyFiles, "verify-key", nil, "refuse a bundle that the public key in `FILE` has not signed")
	f.StringVar(&v.keyless.Identity, "certificate-identity", "", "refuse a bundle without a keyless signature by `ID`")
	f.StringVar(&v.keyless.IdentityRegexp, "certificate-identity-regexp", "", "the same, for any identity that matches `REGEXP`")
	f.StringVar(&v.keyless.Issuer, "certificate-oidc-issuer", "", "the `URL` of the issuer that vouches for that identity")
	f.StringVar(&v.rootFile, "trusted-root", "", "take Sigstore's trusted root from `FILE`, and use no network for it")
}

func (v *verifyFlags) given() bool {
	return len(v.keyFiles) > 0 || v.rootFile != "" || v.keyless != site.Signer{}
}

// signer returns the zero Signer where no flag was given.
func (v *verifyFlags) signer() (s site.Signer, err error) {
	s = v.keyless
	switch files := slices.Compact(slices.Clone(v.keyFiles)); {
	case slices.Contains(files, ""):
		return s, errors.New("--verify-key is empty: give it a value, or drop it")
	case len(files) > 1:
		return s, fmt.Errorf("--verify-key takes one key, and has %q and %q: keep one", files[0], files[1])
	case len(files) == 1:
		if s.Key, err = readText("verify-key", files[0]); err != nil {
			return s, err
		}
	}
	if s.TrustedRoot, err = readText("trusted-root", v.rootFile); err != nil {
		return s, err
	}
	if err := s.Validate(); err != nil {
		return s, hint.Wrap(err).WithHint("give --verify-key FILE, or --certificate-identity ID with --certificate-oidc-issuer URL")
	}
	return s, nil
}

// edit hands the signer to a site, which remembers it. There, --verify-key - ends the one in force.
func (v *verifyFlags) edit(flags *siteedit.Flags) error {
	if !v.given() {
		return nil
	}
	flags.EndSigners = slices.Contains(v.keyFiles, "-")
	named := *v
	named.keyFiles = slices.DeleteFunc(slices.Clone(v.keyFiles), func(file string) bool { return file == "-" })
	signer, err := named.signer()
	flags.Signer = &signer
	return err
}

// check verifies a bundle for a command that has no site.
func (v *verifyFlags) check(ctx context.Context, u *terminal.UI, client *oci.Client, src *bundlesource.Source) error {
	signer, err := v.signer()
	if err == nil {
		err = src.Verify(ctx, client, signer)
	}
	if err == nil && v.given() {
		u.Step("verified: signed by %s", signer)
	}
	return err
}

// readText returns "" for no path.
func readText(flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := yamlfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flag, err)
	}
	data, err = yamlfile.Reader{Name: path}.UTF8(data)
	if err == nil && len(data) == 0 {
		err = fmt.Errorf("--%s: %s is empty; copy it again", flag, path)
	}
	return string(data), err
}
