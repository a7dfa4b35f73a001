package ocirepo

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
)

// Copy is a request to copy images.
type Copy struct {
	// Images are named as at their origin.
	Images []string
	// FromDir, unless "", holds the images in place of their origin.
	FromDir string
	// ToDir takes the images. If it is "", Rename gives each one's name in a registry.
	ToDir  string
	Rename func(image string) string
	// Architectures, unless empty, are all that is copied of an image that is named by its tag alone.
	Architectures []string
	// Force moves a tag that holds another image.
	Force bool
}

// Plan is a Copy whose images have all been found, and whose tags are free.
type Plan struct {
	client  Client
	request Copy
	// fromDir and toDir are nil for a registry.
	fromDir, toDir *Layout
	images         []*image
}

// image is one image on its way.
type image struct {
	name string
	from oras.ReadOnlyTarget
	to   oras.Target
	// reference is the tag that it gets there, or else its digest.
	reference string
	// manifests have each index after its entries, and so the image's own last.
	manifests []Manifest
	// narrowed says that architectures were left out, and present that the target has the image already.
	narrowed, present bool
	// err is why it cannot be copied.
	err error
}

func (i *image) root() Manifest { return i.manifests[len(i.manifests)-1] }

// transfers is how many requests run at once.
const transfers = 6

// PlanCopy reads every manifest, and writes nothing. Its error names each image that cannot be copied.
func (c Client) PlanCopy(ctx context.Context, request Copy) (p *Plan, err error) {
	p = &Plan{client: c, request: request}
	if request.FromDir != "" {
		p.fromDir, err = OpenLayout(request.FromDir)
		if err != nil {
			return nil, err
		}
	}
	if request.ToDir != "" {
		p.toDir, err = OpenLayout(request.ToDir)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range request.Images {
		p.images = append(p.images, &image{name: name})
	}
	err = parallel.Limited(ctx, transfers, p.images, func(ctx context.Context, i *image) error {
		i.err = c.Attempt(ctx, "read "+i.name, func() error { return p.readSource(ctx, i) })
		if i.err == nil {
			i.err = c.Attempt(ctx, "copy "+i.name, func() error { return p.readTarget(ctx, i) })
		}
		return nil
	})
	for _, i := range p.images {
		err = errors.Join(err, i.err)
	}
	return p, err
}

func (p *Plan) readSource(ctx context.Context, i *image) error {
	i.from = p.fromDir
	reference := i.name
	if p.fromDir == nil {
		repo, err := p.client.open(i.name)
		if err != nil {
			return err
		}
		i.from = repo
		reference = repo.Reference.Reference
	}
	whole, err := ResolveManifest(ctx, i.from, reference)
	if err != nil {
		return err
	}
	root := whole
	if !strings.Contains(i.name, "@") { // a pod that names the index by its digest needs that very index
		root, err = whole.onlyFor(p.request.Architectures)
		if err != nil {
			return err
		}
	}
	i.narrowed = root.Descriptor.Digest != whole.Descriptor.Digest
	i.manifests, err = withEntries(ctx, i.from, root)
	return err
}

// withEntries returns the manifests that m lists, and then m.
func withEntries(ctx context.Context, from oras.ReadOnlyTarget, m Manifest) (all []Manifest, err error) {
	for _, entry := range m.Manifests {
		child, err := ReadManifest(ctx, from, entry)
		if err != nil {
			return nil, err
		}
		below, err := withEntries(ctx, from, child)
		if err != nil {
			return nil, err
		}
		all = append(all, below...)
	}
	return append(all, m), nil
}

// readTarget finds out what the image's name holds at the target. An index may gain architectures, and never loses any.
func (p *Plan) readTarget(ctx context.Context, i *image) error {
	i.to = p.toDir
	i.reference = i.name
	lookUp := i.name
	if p.toDir == nil {
		renamed := p.request.Rename(i.name)
		repo, err := p.client.open(renamed)
		if err != nil {
			return err
		}
		i.to = repo
		lookUp = repo.Reference.Reference
		i.reference = lookUp
		if err := p.takeFreeTag(ctx, i, renamed); err != nil {
			return err
		}
	}
	existing, err := ResolveManifest(ForPush(ctx, i.to), i.to, lookUp)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
	case err != nil && p.toDir != nil: // a damaged manifest is written again
	case err != nil:
		return err
	case existing.includes(i.root()):
		i.present = true
		i.narrowed = i.narrowed && existing.Descriptor.Digest == i.root().Descriptor.Digest
	case len(p.request.Architectures)+len(p.request.FromDir) > 0 && len(i.root().missingFrom(existing)) > 0: // another cluster's
		i.narrowed = true
		i.manifests[len(i.manifests)-1], err = i.root().listing(slices.Concat(i.root().Manifests, i.root().missingFrom(existing)))
		return err
	case !i.root().includes(existing) && !p.request.Force:
		return hint.Errorf("the mirror has digest %s under this tag, and the source has %s",
			existing.Descriptor.Digest, i.root().Descriptor.Digest).
			WithHint("nodes may run the mirror's; to replace it, add --force")
	}
	return nil
}

// takeFreeTag gives an image that is named by a tag and a digest that tag, if no other image has it.
func (p *Plan) takeFreeTag(ctx context.Context, i *image, renamed string) error {
	tagged, _, hasDigest := strings.Cut(renamed, "@")
	_, tag, hasTag := strings.Cut(path.Base(tagged), ":")
	withoutDigest, _, _ := strings.Cut(i.name, "@")
	if !hasDigest || !hasTag || slices.Contains(p.request.Images, withoutDigest) {
		return nil
	}
	_, err := i.to.Resolve(ForPush(ctx, i.to), tag)
	if errors.Is(err, errdef.ErrNotFound) {
		i.reference = tag
		return nil
	}
	return err
}
