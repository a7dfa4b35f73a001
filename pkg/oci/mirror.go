package oci

import (
	"context"
	"errors"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/ocirepo"
)

// Copy carries a pulled artifact to oci://HOST/NAME:TAG or a folder, with the same digest and with its signatures:
// both cosign's tags and OCI referrers. Signatures that are there already stay. It returns the copy.
func (c *Client) Copy(ctx context.Context, from Artifact, to string, force bool) (Artifact, error) {
	location := from.Repository
	if IsReference(location) {
		location = from.Reference()
	}
	src, err := c.openForReading(ctx, location)
	if err != nil {
		return Artifact{}, err
	}
	dst, err := c.openForWriting(ctx, to)
	if err != nil {
		return Artifact{}, err
	}
	defer dst.unlock()
	dst.Digest = from.Digest
	ctx = ocirepo.ForPush(ctx, dst.writable)
	return dst.Artifact, c.attempt(ctx, "copy "+location+" to "+to, func() error {
		existing, err := dst.writable.Resolve(ctx, dst.reference)
		switch {
		case errors.Is(err, errdef.ErrNotFound):
		case err != nil:
			return err
		case existing.Digest.String() != from.Digest && !force:
			return dst.errTaken(existing)
		}
		// Signatures go first, so that a bundle that can be pulled can also be verified.
		if err := ocirepo.CopyTaggedAttachments(ctx, src.readable, dst.writable, from.Digest, force); err != nil {
			return err
		}
		copied, err := oras.ExtendedCopy(ctx, src.readable, src.reference, dst.writable, dst.reference, oras.DefaultExtendedCopyOptions)
		if err != nil {
			return err
		}
		return dst.readBack(ctx, copied)
	})
}
