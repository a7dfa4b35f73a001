package siteedit

import (
	"cmp"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/site"
)

// SignerToCheck returns whose signature has to be verified now, or the zero Signer. The bundle on record was verified when it came,
// so that a change to the site alone needs no registry.
func (r Edited) SignerToCheck(bundleIsOnRecord bool) site.Signer {
	if bundleIsOnRecord && !r.namesSigner {
		return site.Signer{}
	}
	return r.Site.Verify
}

// keepSigners gives the site each signer of an earlier one that it lacks, aicr's and Flux's, and refuses another in its place.
// Only --verify-key - ends a signer: a question would not do, as --yes answers it.
func (r *Edited) keepSigners(earlier site.Site) error {
	if r.endsSigners {
		if earlier.Verify != r.Site.Verify {
			r.ReplacedSigner = cmp.Or(earlier.Verify, r.ReplacedSigner)
		}
		return nil
	}
	r.Site.Verify = cmp.Or(r.Site.Verify, earlier.Verify)
	r.Site.Flux.Verify = cmp.Or(r.Site.Flux.Verify, earlier.Flux.Verify)
	if earlier.Verify != (site.Signer{}) && earlier.Verify != r.Site.Verify {
		return hint.Errorf("the site asks for a signature by %s, and this would put %s in its place", earlier.Verify, r.Site.Verify).
			WithHint("to change the signer, install once with --verify-key - and the flags of the new one, like: %s", changeSigner)
	}
	if earlier.Flux.Verify != nil && !values.Equal(earlier.Flux.Verify, r.Site.Flux.Verify) {
		return hint.Errorf("the site has Flux check signatures, and this would put another flux.verify in its place").
			WithHint("to change it, install once with --verify-key -, and name aicr's own signer again if the site has one: %s", changeSigner)
	}
	return nil
}

const changeSigner = "--verify-key - --verify-key FILE"
