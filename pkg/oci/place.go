package oci

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	layout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/ocirepo"
)

// A mirror's folder is an OCI image layout that holds one bundle, under this tag.
const folderTag = "bundle"

// IsMirror reports whether dir is a folder that a bundle was mirrored to.
func IsMirror(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ocispec.ImageLayoutFile))
	return err == nil
}

// place is an artifact in a registry or a folder.
type place struct {
	Artifact
	reference string
	readable  oras.ReadOnlyGraphTarget
	writable  oras.Target
	// unlock ends the writing.
	unlock func()
}

func (p place) isFolder() bool { return !IsReference(p.Repository) }

func (p place) errTaken(existing ocispec.Descriptor) error {
	if p.isFolder() {
		return hint.Errorf("the folder already holds another bundle (digest %s)", existing.Digest).
			WithHint("use a new folder, or replace the bundle with --force")
	}
	return hint.Errorf("the tag already points at other content (digest %s), which sites may rely on", existing.Digest).
		WithHint("use a new tag, or move this one with --force")
}

// readBack fails if another push has moved the tag that was just written. Registries cannot write a tag only if it is free.
func (p place) readBack(ctx context.Context, written ocispec.Descriptor) error {
	now, err := p.writable.Resolve(ctx, p.reference)
	switch {
	case errors.Is(err, errdef.ErrNotFound): // some registries show a new tag only after a while
		return nil
	case err != nil:
		return err
	case now.Digest != written.Digest:
		return hint.Errorf("another push wrote the tag at the same time: it points at digest %s, not at this push's %s",
			now.Digest, written.Digest).
			WithHint("use a new tag, or move this one with --force")
	}
	return nil
}

func (c *Client) openForReading(ctx context.Context, s string) (place, error) {
	if !IsReference(s) && IsMirror(s) {
		store, err := layout.NewFromFS(ctx, os.DirFS(s))
		if err != nil {
			return place{}, fmt.Errorf("the mirror %s is damaged: %w; copy it again", s, err)
		}
		return place{Artifact: Artifact{Repository: s}, reference: folderTag, readable: store}, nil
	}
	ref, err := parseReference(s)
	if err != nil {
		return place{}, err
	}
	repo, err := c.repository(ref)
	p := place{
		Artifact:  Artifact{Repository: Scheme + ref.Registry + "/" + ref.Repository},
		reference: ref.Reference, readable: repo, writable: repo, unlock: func() {},
	}
	if !strings.Contains(ref.Reference, ":") {
		p.Tag = ref.Reference
	}
	return p, err
}

func (c *Client) openForWriting(ctx context.Context, s string) (place, error) {
	if IsReference(s) {
		if err := CheckReference(s); err != nil {
			return place{}, err
		}
		return c.openForReading(ctx, s)
	}
	unlock, err := atomicfile.Lock(ctx, s)
	if err != nil {
		return place{}, err
	}
	store, err := ocirepo.OpenLayout(s)
	if errors.Is(err, ocirepo.ErrDamagedIndex) {
		c.warn("%s, and is written anew", hint.Cause(err))
		store = ocirepo.NewLayout(s)
		err = nil
	}
	if err == nil {
		err = store.Init()
	}
	if err != nil {
		unlock()
		return place{}, err
	}
	return place{Artifact: Artifact{Repository: s}, reference: folderTag, writable: store, unlock: unlock}, nil
}
