package oci

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
)

// packed is an artifact of one config and one layer, ready to push.
type packed struct {
	manifest ocispec.Manifest
	blobs    map[digest.Digest][]byte
}

func pack(configType string, config []byte, layerType string, layer []byte) packed {
	manifest := ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest,
		Config: content.NewDescriptorFromBytes(configType, config),
		Layers: []ocispec.Descriptor{content.NewDescriptorFromBytes(layerType, layer)},
	}
	return packed{manifest, map[digest.Digest][]byte{manifest.Config.Digest: config, manifest.Layers[0].Digest: layer}}
}

func (p packed) digest() digest.Digest { return digest.FromBytes(values.JSON(p.manifest)) }

// push writes the blobs and then the tagged manifest, so that no tag ever points at a partial artifact.
// A tag that already holds the same layer stays where it is, with its signatures, unless force is set.
func (c *Client) push(ctx context.Context, p packed, to string, force bool) (Artifact, error) {
	place, err := c.openForWriting(ctx, to)
	if err != nil {
		return Artifact{}, err
	}
	defer place.unlock()
	ctx = ocirepo.ForPush(ctx, place.writable)
	err = c.attempt(ctx, "push to "+to, func() error {
		tagged, found, err := p.findAt(ctx, place, force)
		if err == nil && !found {
			tagged, err = p.write(ctx, place, force)
		}
		place.Digest = tagged.String()
		return err
	})
	return place.Artifact, err
}

// findAt reports whether the tag holds what serves for p, and that manifest's digest. It refuses a tag that holds anything else.
func (p packed) findAt(ctx context.Context, at place, force bool) (tagged digest.Digest, found bool, err error) {
	existing, err := at.writable.Resolve(ctx, at.reference)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return "", false, nil
	case err != nil:
		return "", false, err
	case existing.Digest == p.digest():
		return existing.Digest, !at.isFolder(), nil // writing it again fixes a folder's damaged blob
	case force:
		return "", false, nil
	}
	other, err := ocirepo.ReadManifest(ctx, at.writable, existing)
	if err == nil && !other.HasLayer(p.manifest.Layers[0].Digest.String()) {
		err = at.errTaken(existing)
	}
	return existing.Digest, err == nil, err
}

// write returns the digest that the tag has afterwards.
func (p packed) write(ctx context.Context, to place, force bool) (digest.Digest, error) {
	blobs := []ocispec.Descriptor{p.manifest.Config, p.manifest.Layers[0]}
	err := parallel.Each(ctx, blobs, func(ctx context.Context, blob ocispec.Descriptor) error {
		_, err := oras.PushBytes(ctx, to.writable, blob.MediaType, p.blobs[blob.Digest])
		return err
	})
	if err != nil {
		return "", err
	}
	// Another push may have taken the tag during the upload.
	looked := time.Now()
	tagged, found, err := p.findAt(ctx, to, force)
	if err != nil || found {
		return tagged, err
	}
	written, err := oras.TagBytes(ctx, to.writable, p.manifest.MediaType, values.JSON(p.manifest), to.reference)
	if err != nil {
		return "", err
	}
	if !to.isFolder() && !force {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(rivalWait(time.Since(looked))):
		}
	}
	return written.Digest, to.readBack(ctx, written)
}

// rivalWait is how long a push waits before it reads its tag back, if it took that long from its last look to its write.
// Another push that saw the tag free has written it by then, unless it is several times slower.
func rivalWait(took time.Duration) time.Duration { return min(3*took, 5*time.Second) }

// pull resolves from once, and returns the verified content of the first layer of mediaType.
func (c *Client) pull(ctx context.Context, from, what, mediaType string, limit int64) (layer []byte, _ Artifact, err error) {
	place, err := c.openForReading(ctx, from)
	if err != nil {
		return nil, Artifact{}, err
	}
	err = c.attempt(ctx, "pull "+from, func() error {
		manifest, err := ocirepo.ResolveManifest(ctx, place.readable, place.reference)
		i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == mediaType })
		switch {
		case err != nil:
			return err
		case i < 0:
			return fmt.Errorf("it is not a %s: it has no layer of type %s; check the reference", what, mediaType)
		case manifest.Layers[i].Size > limit:
			return fmt.Errorf("it is larger than a %s's limit of %d MiB; check the reference", what, limit>>20)
		}
		place.Digest = manifest.Descriptor.Digest.String()
		layer, err = content.FetchAll(ctx, place.readable, manifest.Layers[i])
		return err
	})
	return layer, place.Artifact, err
}
