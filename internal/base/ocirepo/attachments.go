package ocirepo

import (
	"context"
	"errors"
	"os"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	layout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
)

// AttachmentTag is where cosign keeps what it attaches to digest.
func AttachmentTag(digest, suffix string) string {
	return strings.Replace(digest, ":", "-", 1) + suffix
}

// Layer is one layer of something that is attached to an artifact.
type Layer struct {
	MediaType   string
	Annotations map[string]string
	Data        []byte
}

// Attached returns the layers of the wanted types that are attached to a digest, under cosign's .sig tag or as referrers.
// place is oci://HOST/NAME, or a layout's folder.
func (c Client) Attached(ctx context.Context, place, digest string, wanted func(mediaType string) bool) (layers []Layer, err error) {
	var store oras.ReadOnlyGraphTarget
	if strings.HasPrefix(place, scheme) {
		store, err = c.openArtifact(place + "@" + digest)
	} else {
		store, err = layout.NewFromFS(ctx, os.DirFS(place))
	}
	if err != nil {
		return nil, err
	}
	err = c.Attempt(ctx, "read the signatures in "+place, func() error {
		attached, err := attachments(ctx, store, digest)
		if err != nil {
			return err
		}
		layers = nil
		for _, desc := range attached {
			m, err := ReadManifest(ctx, store, desc)
			if err != nil {
				return err
			}
			for _, layer := range m.Layers {
				if !wanted(layer.MediaType) || layer.Size > maxDocument { // a signed SBOM can be larger, and no signature is
					continue
				}
				data, err := content.FetchAll(ctx, store, layer)
				if err != nil {
					return err
				}
				layers = append(layers, Layer{layer.MediaType, layer.Annotations, data})
			}
		}
		return nil
	})
	return layers, err
}

func attachments(ctx context.Context, store oras.ReadOnlyGraphTarget, digest string) ([]ocispec.Descriptor, error) {
	subject, err := store.Resolve(ctx, digest)
	if err != nil {
		return nil, err
	}
	// Not by artifact type: in a registry without the referrers API, cosign lists its bundles under their config's.
	attached, err := registry.Referrers(ctx, store, subject, "")
	if err != nil {
		return nil, err
	}
	tagged, err := store.Resolve(ctx, AttachmentTag(digest, ".sig"))
	if errors.Is(err, errdef.ErrNotFound) {
		return attached, nil
	}
	return append(attached, tagged), err
}
