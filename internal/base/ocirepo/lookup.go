package ocirepo

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
)

// LookUp reports whether a registry has an image, and for which architectures of Linux. Those are nil where the image does not say.
func (c Client) LookUp(ctx context.Context, image string) (found bool, architectures []string, err error) {
	repo, err := c.open(image)
	if err != nil {
		return false, nil, err
	}
	err = c.Attempt(ctx, "look up "+image, func() error {
		descriptor, err := repo.Resolve(ctx, repo.Reference.Reference)
		if errors.Is(err, errdef.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		found = true
		architectures, err = architecturesOf(ctx, repo, descriptor)
		return err
	})
	return found, architectures, err
}

// architecturesOf reads an index's entries, or a single image's config.
func architecturesOf(ctx context.Context, from content.Fetcher, image ocispec.Descriptor) ([]string, error) {
	m, err := ReadManifest(ctx, from, image)
	if err != nil {
		return nil, err
	}
	var platforms []*ocispec.Platform
	for _, entry := range m.Manifests {
		platforms = append(platforms, entry.Platform)
	}
	if m.Config != nil && m.Config.Size <= maxDocument {
		config, err := content.FetchAll(ctx, from, *m.Config)
		if err != nil {
			return nil, err
		}
		var platform ocispec.Platform
		if err := json.Unmarshal(config, &platform); err != nil {
			return nil, err
		}
		platforms = append(platforms, &platform)
	}
	if len(platforms) == 0 || slices.ContainsFunc(platforms, func(p *ocispec.Platform) bool { return p == nil || p.Architecture == "" }) {
		return nil, nil
	}
	architectures := []string{}
	for _, p := range platforms {
		if p.OS == "linux" {
			architectures = append(architectures, p.Architecture)
		}
	}
	return architectures, nil
}
