package ocirepo

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"aicr.example/aicr/internal/base/values"
)

// isAttestation reports whether an index's entry is what BuildKit says about an image, which no node pulls.
func isAttestation(entry ocispec.Descriptor) bool {
	return entry.Platform != nil && entry.Platform.Architecture == "unknown"
}

// onlyFor returns an index with just the images for Linux on the given architectures. One that has no others stays as it is,
// and so keeps its digest.
func (m Manifest) onlyFor(architectures []string) (Manifest, error) {
	isOther := func(entry ocispec.Descriptor) bool {
		p := entry.Platform
		return p != nil && !isAttestation(entry) && (p.OS != "linux" || !slices.Contains(architectures, p.Architecture))
	}
	if len(architectures) == 0 || !slices.ContainsFunc(m.Manifests, isOther) {
		return m, nil
	}
	entries := slices.DeleteFunc(slices.Clone(m.Manifests), func(entry ocispec.Descriptor) bool {
		return isOther(entry) || isAttestation(entry)
	})
	if len(entries) == 0 {
		return m, fmt.Errorf("it is not built for %s, so these nodes cannot run it", strings.Join(architectures, " or "))
	}
	return m.listing(entries)
}

// listing returns the index m with other entries.
func (m Manifest) listing(entries []ocispec.Descriptor) (Manifest, error) {
	var index ocispec.Index
	if err := json.Unmarshal(m.data, &index); err != nil {
		return m, err
	}
	index.Manifests = entries
	m.Manifests = entries
	m.data = values.JSON(index)
	m.Descriptor = content.NewDescriptorFromBytes(m.Descriptor.MediaType, m.data)
	return m, nil
}

// lacks returns those of the architectures that an index has no image for. Of a single image it cannot tell.
func (m Manifest) lacks(architectures []string) []string {
	return slices.DeleteFunc(slices.Clone(architectures), func(architecture string) bool {
		return len(m.Manifests) == 0 || slices.ContainsFunc(m.Manifests, func(entry ocispec.Descriptor) bool {
			return entry.Platform == nil || entry.Platform.Architecture == architecture
		})
	})
}

// missingFrom returns the entries of other that m lacks, if m has nothing for their architectures, so that both can be one index.
func (m Manifest) missingFrom(other Manifest) (entries []ocispec.Descriptor) {
	for _, entry := range other.Manifests {
		switch {
		case m.lists(entry):
		case entry.Platform == nil || len(m.lacks([]string{entry.Platform.Architecture})) == 0:
			return nil
		default:
			entries = append(entries, entry)
		}
	}
	return entries
}

func (m Manifest) lists(entry ocispec.Descriptor) bool {
	return slices.ContainsFunc(m.Manifests, func(own ocispec.Descriptor) bool { return own.Digest == entry.Digest })
}

// includes reports whether m is other, or an index with all of other's images.
func (m Manifest) includes(other Manifest) bool {
	lacks := func(entry ocispec.Descriptor) bool { return !m.lists(entry) }
	return m.Descriptor.Digest == other.Descriptor.Digest || len(other.Manifests) > 0 && !slices.ContainsFunc(other.Manifests, lacks)
}

// blobs leaves out the layers that a registry must not redistribute, like those of Windows.
func (m Manifest) blobs() []ocispec.Descriptor {
	blobs := slices.DeleteFunc(slices.Clone(m.Layers), func(layer ocispec.Descriptor) bool { return len(layer.URLs) > 0 })
	if m.Config != nil {
		blobs = append(blobs, *m.Config)
	}
	return blobs
}
