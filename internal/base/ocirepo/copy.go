package ocirepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"

	"aicr.example/aicr/internal/base/parallel"
)

// Copied is what a copy did.
type Copied struct {
	Images []CopiedImage `json:"images"`
	// Blobs and Bytes count what was sent. A layer that images share counts once.
	Blobs int64 `json:"blobs"`
	Bytes int64 `json:"bytes"`
}

// CopiedImage is one image in the mirror.
type CopiedImage struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Present says that the mirror had it already.
	Present bool `json:"present"`
	// Narrowed says that its index lacks architectures, and so has another digest than the source's.
	Narrowed bool `json:"narrowed"`
	// Lacks are the architectures that were asked for, and that the source does not have.
	Lacks []string `json:"lacks"`
	// Attachments counts the signatures, attestations and SBOMs that came with it, by their manifests.
	Attachments int `json:"attachments"`
	// SignaturesDenied says that the source refused to say whether it has any.
	SignaturesDenied bool `json:"-"`
}

// Progress is told how many of the bytes are dealt with, sent or skipped. Calls may come at the same time.
type Progress func(done, total int64)

// blob is a layer or a config, with the images that need it.
type blob struct {
	desc  ocispec.Descriptor
	users []*image
}

// copying is one run of a Plan.
type copying struct {
	*Plan
	progress          Progress
	total             int64
	done, sent, blobs atomic.Int64
}

// Run copies the blobs and then the manifests, so that no tag ever names half an image. The caller holds the lock on a folder.
func (p *Plan) Run(ctx context.Context, progress Progress) (*Copied, error) {
	c := &copying{Plan: p, progress: progress}
	blobs := p.neededBlobs()
	for _, b := range blobs {
		c.total += b.desc.Size
	}
	writers := transfers
	if p.toDir != nil {
		writers = 1 // so that the index has the images in their order
		// Another run may have written to the folder since the plan was made.
		if err := cmp.Or(p.toDir.readIndex(), p.toDir.Init()); err != nil {
			return nil, err
		}
	}
	if err := parallel.Limited(ctx, transfers, blobs, c.copyBlob); err != nil {
		return nil, err
	}
	if err := parallel.Limited(ctx, writers, p.images, c.writeManifests); err != nil {
		return nil, err
	}
	result := &Copied{Blobs: c.blobs.Load(), Bytes: c.sent.Load()}
	for _, i := range p.images {
		lacks := slices.DeleteFunc(slices.Clone(p.request.Architectures), func(architecture string) bool {
			return i.architectures == nil || slices.Contains(i.architectures, architecture)
		})
		result.Images = append(result.Images, CopiedImage{
			Name: i.name, Digest: i.tagged.Descriptor.Digest.String(), Present: i.present, Narrowed: i.isNarrowed(i.tagged),
			Lacks: lacks, Attachments: len(i.attachments), SignaturesDenied: i.signaturesDenied,
		})
	}
	return result, nil
}

// neededBlobs puts the largest first, so that none is left to run alone at the end.
func (p *Plan) neededBlobs() (blobs []*blob) {
	byDigest := map[string]*blob{}
	for _, i := range p.images {
		var manifests []Manifest
		if p.needsWriting(i) {
			manifests = slices.Clone(i.manifests)
		}
		for _, a := range i.attachments {
			manifests = append(manifests, a.manifests...)
		}
		for _, m := range manifests {
			for _, desc := range m.blobs() {
				b := byDigest[desc.Digest.String()]
				if b == nil {
					b = &blob{desc: desc}
					byDigest[desc.Digest.String()] = b
					blobs = append(blobs, b)
				}
				b.users = append(b.users, i)
			}
		}
	}
	slices.SortStableFunc(blobs, func(a, b *blob) int { return cmp.Compare(b.desc.Size, a.desc.Size) })
	return blobs
}

// copyBlob sends a blob once. Further repositories mount it from the first.
func (c *copying) copyBlob(ctx context.Context, b *blob) error {
	m := &meter{ReadOnlyStorage: b.users[0].from, copying: c, size: b.desc.Size}
	defer m.finish()
	var options oras.CopyGraphOptions
	for _, i := range b.users {
		err := c.client.Attempt(ctx, "copy "+i.name, func() error { return oras.CopyGraph(ForPush(ctx, i.to), m, i.to, b.desc, options) })
		if err != nil && ctx.Err() == nil && c.fromDir != nil && !c.fromDir.isIntact(b.desc) { // a registry blames the upload
			return fmt.Errorf("copy %s: %w", i.name, c.fromDir.errDamaged(b.desc))
		}
		first, isRegistry := b.users[0].to.(*remote.Repository)
		if err != nil || !isRegistry { // a layout has one place for all blobs
			return err
		}
		options.MountFrom = func(context.Context, ocispec.Descriptor) ([]string, error) {
			return []string{first.Reference.Repository}, nil
		}
	}
	return nil
}

// needsWriting is true for every image in a folder, which may have been damaged. A registry keeps an image whole.
func (p *Plan) needsWriting(i *image) bool { return !i.present || p.toDir != nil }

// writeManifests puts signatures before the tag, so that an image that can be pulled can also be verified.
func (c *copying) writeManifests(ctx context.Context, i *image) error {
	ctx = ForPush(ctx, i.to)
	return c.client.Attempt(ctx, "copy "+i.name, func() error {
		if c.needsWriting(i) {
			if err := pushManifests(ctx, i.to, i.manifests); err != nil {
				return err
			}
		}
		if err := i.writeAttachments(ctx, c.request.Force); err != nil {
			return err
		}
		if err := i.writeTag(ctx, c.request.Force); err != nil {
			return err
		}
		return c.takeFreeTag(ctx, i)
	})
}

// meter is the source of one blob, and counts its bytes. Those that are sent again are no progress.
type meter struct {
	content.ReadOnlyStorage
	*copying
	size int64
	read atomic.Int64
}

func (m *meter) Fetch(ctx context.Context, desc ocispec.Descriptor) (io.ReadCloser, error) {
	body, err := m.ReadOnlyStorage.Fetch(ctx, desc)
	return meteredBody{body, m}, err
}

type meteredBody struct {
	io.ReadCloser
	meter *meter
}

func (b meteredBody) Read(p []byte) (int, error) {
	count, err := b.ReadCloser.Read(p)
	m := b.meter
	n := int64(count)
	m.sent.Add(n)
	after := m.read.Add(n)
	m.progress(m.done.Add(min(after, m.size)-min(after-n, m.size)), m.total)
	return count, err
}

// Seek lets a Layout go on in the middle of a blob.
func (b meteredBody) Seek(offset int64, whence int) (int64, error) {
	if seeker, canSeek := b.ReadCloser.(io.Seeker); canSeek {
		return seeker.Seek(offset, whence)
	}
	return 0, errors.ErrUnsupported
}

func (m *meter) finish() {
	read := m.read.Load()
	if read > 0 {
		m.blobs.Add(1)
	}
	m.done.Add(m.size - min(read, m.size))
}
