package ocirepo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
)

// maxDocument bounds what is read into memory: a manifest or a signature.
const maxDocument = 4 << 20

var manifestTypes = []string{
	ocispec.MediaTypeImageManifest, ocispec.MediaTypeImageIndex, "application/vnd.oci.artifact.manifest.v1+json",
	"application/vnd.docker.distribution.manifest.v2+json", "application/vnd.docker.distribution.manifest.list.v2+json",
}

// Manifest is an artifact's, an image's or an index's, in OCI's form or Docker's.
type Manifest struct {
	Descriptor ocispec.Descriptor   `json:"-"`
	Config     *ocispec.Descriptor  `json:"config"`
	Layers     []ocispec.Descriptor `json:"layers"`
	Manifests  []ocispec.Descriptor `json:"manifests"`
	Subject    *ocispec.Descriptor  `json:"subject"`

	data []byte
}

// ResolveManifest reads the manifest that a tag or a digest names.
func ResolveManifest(ctx context.Context, from oras.ReadOnlyTarget, reference string) (Manifest, error) {
	desc, err := from.Resolve(ctx, reference)
	if err != nil {
		return Manifest{}, err
	}
	return ReadManifest(ctx, from, desc)
}

// ReadManifest fetches a manifest, and verifies its digest.
func ReadManifest(ctx context.Context, from content.Fetcher, desc ocispec.Descriptor) (m Manifest, err error) {
	if desc.Size > maxDocument {
		return m, fmt.Errorf("the manifest %s is larger than the limit of %d MiB", desc.Digest, maxDocument>>20)
	}
	m.Descriptor = ocispec.Descriptor{MediaType: desc.MediaType, Digest: desc.Digest, Size: desc.Size}
	m.data, err = content.FetchAll(ctx, from, desc)
	if err == nil {
		err = json.Unmarshal(m.data, &m)
	}
	return m, err
}

func parseManifest(mediaType string, data []byte) (Manifest, error) {
	m := Manifest{Descriptor: content.NewDescriptorFromBytes(mediaType, data), data: data}
	err := json.Unmarshal(data, &m)
	return m, err
}

// HasLayer reports whether one of the layers has that digest.
func (m Manifest) HasLayer(digest string) bool {
	return slices.ContainsFunc(m.Layers, func(layer ocispec.Descriptor) bool { return layer.Digest.String() == digest })
}
