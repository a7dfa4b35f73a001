package bundlesource

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/deploy/signature"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// Verify returns nil if signer has signed the very digest that the bundle was read from. The zero signer asks for nothing.
func (s *Source) Verify(ctx context.Context, client *oci.Client, signer site.Signer) error {
	if signer == (site.Signer{}) {
		return nil
	}
	_, err := s.verified.Do(ctx, signer, func() (struct{}, error) { return struct{}{}, s.verify(ctx, client, signer) })
	return err
}

func (s *Source) verify(ctx context.Context, client *oci.Client, signer site.Signer) error {
	refusal := func(err error) *hint.Error {
		return hint.Errorf("%s is not verified as signed by %s: %w", s.Reference, signer, err)
	}
	artifact := s.Artifact
	if !s.opened {
		again, err := Open(ctx, client, s.Reference)
		if err == nil && again.Identity != s.Identity {
			err = errors.New("another bundle is there now")
		}
		if err != nil {
			return refusal(err).WithHint("the record has no signatures: name the bundle in its registry, or in a mirror's folder")
		}
		artifact = again.Artifact
	}
	if artifact.Digest == "" {
		return refusal(errors.New("a bundle's folder or archive carries no signature")).
			WithHint("push it, sign it with cosign, and name that reference, or a folder that aicr mirror wrote from it")
	}
	layers, err := client.Remote().Attached(ctx, artifact.Repository, artifact.Digest, signature.IsSignature)
	if err == nil {
		err = signature.Verify(layers, artifact.Digest, signer)
	}
	if err != nil {
		return refusal(err).WithHint("nothing was changed; its digest is %s; check the reference and the signer", artifact.Digest)
	}
	return nil
}

// IsOnRecord reports whether s is the bundle in use, and names no other place in a registry.
func (s *Source) IsOnRecord(inUse Origin) bool {
	return s.Identity == inUse.Identity && (s.Reference == inUse.Reference || !oci.IsReference(s.Reference))
}
