// Package ocirepo reads manifests and what is attached to them, writes OCI layouts, and copies container images.
package ocirepo

import (
	"context"
	"fmt"
	"strings"

	"github.com/distribution/reference"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Client reaches registries. pkg/oci makes it, with the user's credentials.
type Client struct {
	Repository func(registry.Reference) (*remote.Repository, error)
	// Attempt runs f, again if a connection breaks, and words its error.
	Attempt func(ctx context.Context, what string, f func() error) error
}

const scheme = "oci://"

// open takes an image's name as a container runtime does. The repository's Reference has the digest, or else the tag.
func (c Client) open(image string) (*remote.Repository, error) {
	named, err := reference.ParseDockerRef(strings.TrimPrefix(image, scheme))
	if err != nil {
		return nil, fmt.Errorf("%q is not an image's name: %w", image, err)
	}
	return c.openArtifact(named.String())
}

// openArtifact takes oci://HOST/NAME:TAG or oci://HOST/NAME@DIGEST.
func (c Client) openArtifact(address string) (*remote.Repository, error) {
	ref, err := registry.ParseReference(strings.TrimPrefix(address, scheme))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return c.Repository(ref)
}

// Manifest reads that of the artifact at an oci:// address.
func (c Client) Manifest(ctx context.Context, address string) (m Manifest, err error) {
	repo, err := c.openArtifact(address)
	if err != nil {
		return m, err
	}
	err = c.Attempt(ctx, "read "+address, func() error {
		m, err = ResolveManifest(ctx, repo, repo.Reference.Reference)
		return err
	})
	return m, err
}

// Tags lists the tags of an image's or a chart's repository.
func (c Client) Tags(ctx context.Context, name string) (tags []string, err error) {
	repo, err := c.open(name)
	if err != nil {
		return nil, err
	}
	err = c.Attempt(ctx, "list the tags of "+name, func() error {
		tags, err = registry.Tags(ctx, repo)
		return err
	})
	return tags, err
}

// ForPush makes every token for target ask for push, even one for a read.
// Quay answers 401 to any other for a repository that is still to be made.
func ForPush(ctx context.Context, target oras.Target) context.Context {
	if repo, ok := target.(*remote.Repository); ok {
		return auth.AppendRepositoryScope(ctx, repo.Reference, auth.ActionPull, auth.ActionPush)
	}
	return ctx
}
