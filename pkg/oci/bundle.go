package oci

import (
	"bytes"
	"context"
	"fmt"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
)

// artifactType marks a bundle's manifest. Its one layer has the image layer's type, which both Flux and Argo CD read.
const artifactType = "application/vnd.aicr.bundle.v1"

// PushOptions are optional.
type PushOptions struct {
	// Source and Revision say where the recipe came from, like a Git URL and a commit.
	Source, Revision string
	// Created is written to the manifest. The zero value gives 1970, so that the digest does not depend on the clock.
	Created time.Time
	// Force lets the push move a tag that holds other content.
	Force bool
}

// Push writes b to to, which is oci://HOST/NAME:TAG or a mirror's folder.
// The same bundle and options always give the same digest.
func (c *Client) Push(ctx context.Context, b *bundle.Bundle, to string, opts PushOptions) (Artifact, error) {
	if opts.Created.IsZero() {
		opts.Created = time.Unix(0, 0)
	}
	annotations := map[string]string{ocispec.AnnotationCreated: opts.Created.UTC().Format(time.RFC3339)}
	for key, value := range map[string]string{ocispec.AnnotationSource: opts.Source, ocispec.AnnotationRevision: opts.Revision} {
		if value != "" {
			annotations[key] = value
		}
	}
	p := pack(ocispec.MediaTypeEmptyJSON, []byte("{}"), ocispec.MediaTypeImageLayerGzip, b.Archive())
	p.manifest.ArtifactType = artifactType
	p.manifest.Annotations = annotations
	p.manifest.Layers[0].Annotations = map[string]string{ocispec.AnnotationTitle: "bundle.tgz"}
	pushed, err := c.push(ctx, p, to, opts.Force)
	if err == nil && pushed.Digest != p.digest().String() {
		c.warn("%s already holds this bundle with other annotations, and stays as it is; --force replaces it", to)
	}
	return pushed, err
}

// Pull reads the bundle at from, which is oci://REF or a mirror's folder. It checks digests, and no signature.
func (c *Client) Pull(ctx context.Context, from string) (*bundle.Bundle, Artifact, error) {
	archive, artifact, err := c.pull(ctx, from, "bundle", ocispec.MediaTypeImageLayerGzip, bundle.MaxSize)
	if err != nil {
		return nil, artifact, err
	}
	b, err := bundle.ReadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, artifact, fmt.Errorf("pull %s: %w", from, err)
	}
	return b, artifact, nil
}

// PullChart returns the archive of the Helm chart at oci://HOST/NAME:TAG. It never lists tags.
func (c *Client) PullChart(ctx context.Context, from string) ([]byte, error) {
	archive, _, err := c.pull(ctx, from, "chart", helm.LayerType, helm.MaxChartSize)
	return archive, err
}

// PushChart writes a Helm chart to oci://HOST/NAME:TAG. metadata is its Chart.yaml as JSON.
func (c *Client) PushChart(ctx context.Context, archive, metadata []byte, to string, force bool) error {
	_, err := c.push(ctx, pack(helm.ConfigType, metadata, helm.LayerType, archive), to, force)
	return err
}
