package ocirepo

import (
	"context"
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
	return parseManifest(m.Descriptor.MediaType, values.JSON(index))
}

// builtFor returns the architectures that an image or an index runs on under Linux, or nil if it does not say.
func (m Manifest) builtFor(ctx context.Context, from content.Fetcher) ([]string, error) {
	if m.Config != nil {
		return m.configuredFor(ctx, from)
	}
	architectures := []string{}
	for _, entry := range m.Manifests {
		if entry.Platform == nil {
			return nil, nil
		}
		if entry.Platform.OS == "linux" {
			architectures = append(architectures, entry.Platform.Architecture)
		}
	}
	return architectures, nil
}

func (m Manifest) configuredFor(ctx context.Context, from content.Fetcher) ([]string, error) {
	if m.Config.Size > maxDocument {
		return nil, nil
	}
	data, err := content.FetchAll(ctx, from, *m.Config)
	var config ocispec.Platform
	if err != nil || json.Unmarshal(data, &config) != nil || config.Architecture == "" {
		return nil, err
	}
	return []string{config.Architecture}, nil
}

// beside returns the images of the index other for the platforms that the index m has none for.
// differs says that other also has an image which m would replace.
func (m Manifest) beside(other Manifest) (entries []ocispec.Descriptor, differs bool) {
	for _, entry := range other.Manifests {
		isTaken := entry.Platform == nil || slices.ContainsFunc(m.Manifests, func(own ocispec.Descriptor) bool {
			return own.Platform == nil || own.Platform.OS == entry.Platform.OS && own.Platform.Architecture == entry.Platform.Architecture
		})
		switch {
		case m.lists(entry) || isAttestation(entry):
		case isTaken:
			differs = true
		default:
			entries = append(entries, entry)
		}
	}
	return entries, differs || len(other.Manifests) == 0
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
