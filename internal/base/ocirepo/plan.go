package ocirepo

import (
	"context"
	"errors"
	"strings"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"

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
	// Architectures are those of the nodes. Unless there are none or Whole is set, they are all that is copied of an image
	// that is named by its tag alone and is not signed.
	Architectures []string
	Whole         bool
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

// source is a registry's repository, or a Layout. The predecessors that either finds are referrers.
type source interface {
	oras.ReadOnlyTarget
	content.PredecessorFinder
}

// image is one image on its way.
type image struct {
	name string
	from source
	to   oras.Target
	// reference is the tag that it gets there, or else its digest.
	reference string
	// manifests have each index after its entries, and so the image's own last.
	manifests   []Manifest
	attachments []attachment
	// whole is the image as its origin has it, and tagged as the target has it in the end.
	whole, tagged Manifest
	// architectures are those that it is built for, or nil if it does not say.
	architectures []string
	// signed says that something is attached to whole, or may be, since the source denies a look at that.
	signed, signaturesDenied bool
	// mayJoin says that it is an index that may share its tag with another cluster's architectures.
	mayJoin bool
	// present says that the target has the image already.
	present bool
	// err is why it cannot be copied.
	err error
}

func (i *image) root() Manifest { return i.manifests[len(i.manifests)-1] }

func (i *image) isNarrowed(m Manifest) bool { return m.Descriptor.Digest != i.whole.Descriptor.Digest }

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
	desc, err := i.from.Resolve(ctx, reference)
	if err != nil {
		return err
	}
	found, err := ReadManifest(ctx, i.from, desc)
	if err != nil {
		return err
	}
	i.whole = found
	if index := desc.Annotations[sourceIndexAnnotation]; index != "" {
		if i.whole, err = parseManifest(desc.MediaType, []byte(index)); err != nil {
			return err
		}
	}
	if len(p.request.Architectures) > 0 {
		if i.architectures, err = found.builtFor(ctx, i.from); err != nil {
			return err
		}
	}
	return p.selectManifests(ctx, i, found)
}

// selectManifests reads what is to be copied of found. A signature is for a digest, so a signed index stays whole.
func (p *Plan) selectManifests(ctx context.Context, i *image, found Manifest) (err error) {
	i.attachments = nil
	if err := i.readAttachments(ctx, found.Descriptor); err != nil {
		return err
	}
	i.signed = len(i.attachments) > 0 || i.signaturesDenied
	keepsDigest := i.signed || strings.Contains(i.name, "@") // a pod that names the index by its digest needs that very index
	narrows := len(p.request.Architectures) > 0 && !p.request.Whole
	i.mayJoin = !keepsDigest && len(found.Manifests) > 0 && (narrows || p.fromDir != nil)
	root := found
	if narrows && !keepsDigest {
		if root, err = found.onlyFor(p.request.Architectures); err != nil {
			return err
		}
	}
	if i.manifests, err = withEntries(ctx, i.from, root); err != nil {
		return err
	}
	for _, entry := range i.manifests[:len(i.manifests)-1] {
		if err := i.readAttachments(ctx, entry.Descriptor); err != nil {
			return err
		}
	}
	return nil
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

// readTarget finds out what the image's name holds at the target.
func (p *Plan) readTarget(ctx context.Context, i *image) error {
	i.to = p.toDir
	i.reference = i.name
	if p.toDir == nil {
		repo, err := p.client.open(p.request.Rename(i.name))
		if err != nil {
			return err
		}
		i.to = repo
		i.reference = repo.Reference.Reference
	}
	existing, err := i.readTag(ForPush(ctx, i.to))
	if err != nil {
		return err
	}
	i.tagged, err = i.wanted(existing, p.request.Force)
	i.present = i.tagged.Descriptor.Digest == existing.Descriptor.Digest
	return err
}

// Targets returns each image's name in the registry that it goes to.
func (p *Plan) Targets() (names []string) {
	for _, i := range p.images {
		names = append(names, p.request.Rename(i.name))
	}
	return names
}
