package ocirepo

import (
	"context"
	"errors"

	"oras.land/oras-go/v2/errdef"
)

// LookUp reports whether a registry has an image, and for which architectures of Linux. Those are nil where the image does not say.
func (c Client) LookUp(ctx context.Context, image string) (found bool, architectures []string, err error) {
	repo, err := c.open(image)
	if err != nil {
		return false, nil, err
	}
	err = c.Attempt(ctx, "look up "+image, func() error {
		m, err := ResolveManifest(ctx, repo, repo.Reference.Reference)
		if errors.Is(err, errdef.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		found = true
		architectures, err = m.builtFor(ctx, repo)
		return err
	})
	return found, architectures, err
}
