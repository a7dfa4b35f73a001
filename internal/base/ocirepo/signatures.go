package ocirepo

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"aicr.example/aicr/internal/base/values"
)

// cosign's tags for signatures and for attestations have one layer for each. That for an SBOM has only one.
const sbomSuffix = ".sbom"

var (
	attachmentSuffixes = []string{".sig", ".att", sbomSuffix}
	attachmentName     = regexp.MustCompile(`:sha256-[0-9a-f]{64}\.[a-z]+$`)
)

// attachment is a signature, an attestation or an SBOM of an image.
type attachment struct {
	// tag is cosign's, or "" for a referrer.
	tag string
	// manifests have its own last.
	manifests []Manifest
}

// tagIn returns a tag of the image's repository as store knows it. A layout holds many repositories, and so has whole names.
func (i *image) tagIn(store oras.ReadOnlyTarget, tag string) string {
	if _, isLayout := store.(*Layout); !isLayout {
		return tag
	}
	repository, _, _ := strings.Cut(i.name, "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	return repository + ":" + tag
}

// readAttachments adds what the source has attached to subject, under cosign's tags and as referrers.
func (i *image) readAttachments(ctx context.Context, subject ocispec.Descriptor) error {
	for _, suffix := range attachmentSuffixes {
		tag := AttachmentTag(subject.Digest.String(), suffix)
		m, err := ResolveManifest(ctx, i.from, i.tagIn(i.from, tag))
		switch {
		case errors.Is(err, errdef.ErrNotFound):
		case isDenied(err):
			i.signaturesDenied = true
		case err != nil:
			return err
		case len(m.Layers) > 0: // an index is not cosign's
			i.attachments = append(i.attachments, attachment{tag, []Manifest{m}})
		}
	}
	return i.readReferrers(ctx, subject)
}

// readReferrers also follows a referrer's own, such as the signature on an SBOM.
func (i *image) readReferrers(ctx context.Context, subject ocispec.Descriptor) error {
	referrers, err := i.from.Predecessors(ctx, subject)
	switch {
	case isDenied(err):
		i.signaturesDenied = true
	case errors.Is(err, errdef.ErrUnsupported): // the answer was no list
	case err != nil:
		return err
	}
	for _, desc := range referrers {
		m, err := ReadManifest(ctx, i.from, desc)
		// The tag that stands in for the referrers API may list anything, such as a referrer that has been deleted.
		if errors.Is(err, errdef.ErrNotFound) || err == nil && (m.Subject == nil || m.Subject.Digest != subject.Digest) {
			continue
		}
		if err != nil {
			return err
		}
		manifests, err := withEntries(ctx, i.from, m)
		if err != nil {
			return err
		}
		i.attachments = append(i.attachments, attachment{manifests: manifests})
		if err := i.readReferrers(ctx, desc); err != nil {
			return err
		}
	}
	return nil
}

func isDenied(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden)
}

// writeAttachments comes after their blobs.
func (i *image) writeAttachments(ctx context.Context, force bool) error {
	for _, a := range i.attachments {
		if err := pushManifests(ctx, i.to, a.manifests); err != nil {
			return err
		}
		if a.tag == "" {
			continue
		}
		if err := joinTag(ctx, i.to, i.tagIn(i.to, a.tag), a.manifests[len(a.manifests)-1], force); err != nil {
			return err
		}
	}
	return nil
}

// CopyTaggedAttachments copies what cosign keeps under tags for digest.
func CopyTaggedAttachments(ctx context.Context, from oras.ReadOnlyTarget, to oras.Target, digest string, force bool) error {
	for _, suffix := range attachmentSuffixes {
		tag := AttachmentTag(digest, suffix)
		m, err := ResolveManifest(ctx, from, tag)
		if errors.Is(err, errdef.ErrNotFound) {
			continue
		}
		if err == nil {
			err = oras.CopyGraph(ctx, from, to, m.Descriptor, oras.DefaultCopyGraphOptions)
		}
		if err == nil {
			err = joinTag(ctx, to, tag, m, force)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// joinTag adds the source's signatures to one of cosign's tags. The site may have signed its copy too, and keeps that.
// Only force replaces another SBOM.
func joinTag(ctx context.Context, to oras.Target, tag string, source Manifest, force bool) error {
	existing, err := ResolveManifest(ctx, to, tag)
	if err != nil && !errors.Is(err, errdef.ErrNotFound) && !errors.Is(err, ErrDamaged) {
		return err
	}
	own := layersNotIn(existing, source)
	isSBOM := strings.HasSuffix(tag, sbomSuffix)
	switch {
	case err == nil && len(layersNotIn(source, existing)) == 0, len(own) > 0 && isSBOM && !force:
		return nil
	case len(own) == 0 || isSBOM:
		_, err := oras.TagBytes(ctx, to, source.Descriptor.MediaType, source.data, tag)
		return err
	}
	joined := ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, Layers: slices.Concat(source.Layers, own),
	}
	config := ocispec.Image{RootFS: ocispec.RootFS{Type: "layers"}}
	for _, layer := range joined.Layers { // cosign cannot add to a manifest whose config lists other layers
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.Digest)
	}
	joined.Config, err = oras.PushBytes(ctx, to, ocispec.MediaTypeImageConfig, values.JSON(config))
	if err == nil {
		_, err = oras.TagBytes(ctx, to, joined.MediaType, values.JSON(joined), tag)
	}
	return err
}

// layersNotIn compares annotations too: two keys sign the same payload, and the signature is an annotation.
func layersNotIn(m, other Manifest) []ocispec.Descriptor {
	return slices.DeleteFunc(slices.Clone(m.Layers), func(layer ocispec.Descriptor) bool {
		return slices.ContainsFunc(other.Layers, func(theirs ocispec.Descriptor) bool {
			return theirs.Digest == layer.Digest && maps.Equal(theirs.Annotations, layer.Annotations)
		})
	})
}
