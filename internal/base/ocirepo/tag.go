package ocirepo

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/hint"
)

// sourceIndexAnnotation is on a layout's entry for an index that lacks architectures. It holds the index that has them all.
const sourceIndexAnnotation = "aicr/source-index"

// maxTagWrites bounds how often one tag is written while other runs write it too.
const maxTagWrites = 5

// readTag returns what the image's name holds at the target, which is the zero Manifest for nothing.
func (i *image) readTag(ctx context.Context) (Manifest, error) {
	existing, err := ResolveManifest(ctx, i.to, i.reference)
	if errors.Is(err, errdef.ErrNotFound) || errors.Is(err, ErrDamaged) { // a damaged manifest is written again
		return Manifest{}, nil
	}
	return existing, err
}

// wanted returns what a tag that holds existing has to hold. An index may gain architectures, and never loses any.
func (i *image) wanted(existing Manifest, force bool) (Manifest, error) {
	root := i.root()
	others, differs := root.beside(existing)
	switch {
	case existing.data == nil:
		return root, nil
	case existing.Descriptor.Digest == root.Descriptor.Digest, i.mayJoin && existing.includes(root):
		return existing, nil
	case root.includes(existing):
		return root, nil
	case i.mayJoin && (!differs || force && i.isNarrowed(root)):
		return root.listing(slices.Concat(root.Manifests, others))
	case existing.includes(root) && !i.signed:
		return existing, nil
	case force:
		return root, nil
	}
	return root, hint.Errorf("the mirror has digest %s under this tag, and the source has %s",
		existing.Descriptor.Digest, root.Descriptor.Digest).
		WithHint("nodes may run the mirror's; to replace it, add --force")
}

// writeTag names the image, whose entries are at the target. A registry cannot write a tag only if it is unchanged, so a run for
// other architectures may overwrite it. But each run pushes its entries first, and looks for the others' again after it has written.
// The last to write thus lists them all.
func (i *image) writeTag(ctx context.Context, force bool) error {
	var written Manifest
	for range maxTagWrites {
		existing, err := i.readTag(ctx)
		if err != nil {
			return err
		}
		if existing.data == nil { // some registries show a new tag only after a while
			existing = written
		}
		i.tagged, err = i.wanted(existing, force)
		writes := written.data != nil || i.tagged.Descriptor.Digest != existing.Descriptor.Digest
		if err == nil && writes {
			i.tagged, err = i.withArrived(ctx, i.tagged)
		}
		if err != nil || i.tagged.Descriptor.Digest == existing.Descriptor.Digest {
			return err
		}
		written = i.tagged
		if err := i.setTag(ctx, written); err != nil {
			return err
		}
	}
	return hint.Errorf("another run keeps writing other content to this tag").WithHint("let it finish, and run this one again")
}

// withArrived adds to the index m the source's images for other architectures that the target has by now.
func (i *image) withArrived(ctx context.Context, m Manifest) (Manifest, error) {
	if !i.mayJoin {
		return m, nil
	}
	candidates, _ := m.beside(i.whole)
	var arrived []ocispec.Descriptor
	for _, entry := range candidates {
		exists, err := i.targetHas(ctx, entry)
		if err != nil {
			return m, err
		}
		if exists {
			arrived = append(arrived, entry)
		}
	}
	if len(arrived) == 0 {
		return m, nil
	}
	joined, err := m.listing(slices.Concat(m.Manifests, arrived))
	if joined.includes(i.whole) && i.whole.includes(joined) {
		return i.whole, nil
	}
	return joined, err
}

func (i *image) targetHas(ctx context.Context, manifest ocispec.Descriptor) (bool, error) {
	if layout, isLayout := i.to.(*Layout); isLayout {
		return layout.isIntact(manifest), nil
	}
	return i.to.Exists(ctx, manifest)
}

func (i *image) setTag(ctx context.Context, m Manifest) error {
	layout, isLayout := i.to.(*Layout)
	if !isLayout {
		_, err := oras.TagBytes(ctx, i.to, m.Descriptor.MediaType, m.data, i.reference)
		return err
	}
	if err := pushManifests(ctx, layout, []Manifest{m}); err != nil {
		return err
	}
	annotations := map[string]string{}
	if i.isNarrowed(m) { // so that a run that loads this folder can find what a run from another folder has pushed
		annotations[sourceIndexAnnotation] = string(i.whole.data)
	}
	return layout.tagWith(m.Descriptor, i.reference, annotations)
}

// takeFreeTag gives an image that is named by a tag and a digest that tag in a registry, if no other image has it.
func (p *Plan) takeFreeTag(ctx context.Context, i *image) error {
	tagged, _, hasDigest := strings.Cut(i.name, "@")
	_, tag, hasTag := strings.Cut(path.Base(tagged), ":")
	if p.toDir != nil || !hasDigest || !hasTag || slices.Contains(p.request.Images, tagged) {
		return nil
	}
	_, err := i.to.Resolve(ctx, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		_, err = oras.TagBytes(ctx, i.to, i.root().Descriptor.MediaType, i.root().data, tag)
	}
	return err
}

func pushManifests(ctx context.Context, to oras.Target, manifests []Manifest) error {
	for _, m := range manifests {
		if _, err := oras.PushBytes(ctx, to, m.Descriptor.MediaType, m.data); err != nil {
			return err
		}
	}
	return nil
}
