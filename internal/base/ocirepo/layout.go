package ocirepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/transfer"
	"aicr.example/aicr/internal/base/values"
)

// Layout is an OCI image layout, as an oras.Target. A blob gets its name only once it is whole and synced,
// and the index names only what is on the disk. A writer holds the lock on the folder.
type Layout struct {
	dir string

	mu    sync.Mutex
	index ocispec.Index
}

// ErrDamagedIndex is in the chain of the error for an index.json that is not JSON.
var ErrDamagedIndex = errors.New("is damaged")

// NewLayout returns a layout in dir whose index starts empty.
func NewLayout(dir string) *Layout {
	return &Layout{dir: dir, index: ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}}
}

// OpenLayout reads the index in dir. A folder that has none, or does not exist, is an empty layout.
func OpenLayout(dir string) (*Layout, error) {
	l := NewLayout(dir)
	path := filepath.Join(dir, ocispec.ImageIndexFile)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &l.index) != nil:
		return nil, hint.Errorf("%s %w", path, ErrDamagedIndex).WithHint("delete it, and mirror to this folder again")
	}
	return l, nil
}

// Init comes before any write. It marks the folder as a layout, so that the next run knows it even if this one is killed.
func (l *Layout) Init() error {
	atomicfile.TidyDir(l.dir)
	atomicfile.TidyDir(filepath.Join(l.dir, ocispec.ImageBlobsDir, "sha256"))
	marker := values.JSON(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
	return atomicfile.Write(filepath.Join(l.dir, ocispec.ImageLayoutFile), marker, 0o644)
}

// Tags lists the names in the index.
func (l *Layout) Tags() (tags []string) {
	for _, entry := range l.index.Manifests {
		if tag, tagged := entry.Annotations[ocispec.AnnotationRefName]; tagged {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (l *Layout) position(tag string) int {
	return slices.IndexFunc(l.index.Manifests, func(d ocispec.Descriptor) bool { return d.Annotations[ocispec.AnnotationRefName] == tag })
}

// Resolve implements content.Resolver.
func (l *Layout) Resolve(_ context.Context, tag string) (ocispec.Descriptor, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.position(tag); i >= 0 {
		return l.index.Manifests[i], nil
	}
	return ocispec.Descriptor{}, fmt.Errorf("%w in %s", errdef.ErrNotFound, l.dir)
}

// Tag names a manifest, and writes the index.
func (l *Layout) Tag(_ context.Context, desc ocispec.Descriptor, tag string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	desc.Annotations = map[string]string{ocispec.AnnotationRefName: tag}
	if i := l.position(tag); i < 0 {
		l.index.Manifests = append(l.index.Manifests, desc)
	} else {
		l.index.Manifests[i] = desc
	}
	return atomicfile.Write(filepath.Join(l.dir, ocispec.ImageIndexFile), values.JSON(l.index), 0o644)
}

func (l *Layout) path(desc ocispec.Descriptor) (string, error) {
	if err := desc.Digest.Validate(); err != nil {
		return "", fmt.Errorf("the digest %q: %w", desc.Digest, err)
	}
	return filepath.Join(l.dir, ocispec.ImageBlobsDir, desc.Digest.Algorithm().String(), desc.Digest.Encoded()), nil
}

// Fetch implements content.Fetcher.
func (l *Layout) Fetch(_ context.Context, desc ocispec.Descriptor) (io.ReadCloser, error) {
	path, err := l.path(desc)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Exists reads the whole blob, and says no for a manifest, so that a copy looks below it. A rerun thus replaces whatever was damaged.
func (l *Layout) Exists(ctx context.Context, desc ocispec.Descriptor) (bool, error) {
	return !slices.Contains(manifestTypes, desc.MediaType) && l.isIntact(ctx, desc), nil
}

func (l *Layout) isIntact(ctx context.Context, desc ocispec.Descriptor) bool {
	blob, err := l.Fetch(ctx, desc)
	if err != nil {
		return false
	}
	defer blob.Close()
	actual, err := desc.Digest.Algorithm().FromReader(blob)
	return err == nil && actual == desc.Digest
}

// Push stores a blob or a manifest, unless it is there and intact.
func (l *Layout) Push(ctx context.Context, desc ocispec.Descriptor, from io.Reader) error {
	path, err := l.path(desc)
	if err == nil && !l.isIntact(ctx, desc) {
		err = writeBlob(path, desc, from)
	}
	if err != nil || !slices.Contains(manifestTypes, desc.MediaType) {
		return err
	}
	m, err := ReadManifest(ctx, l, desc)
	l.mu.Lock()
	defer l.mu.Unlock()
	// A referrer has no tag, and is found only through its entry in the index, which the next Tag writes.
	isListed := slices.ContainsFunc(l.index.Manifests, func(entry ocispec.Descriptor) bool { return entry.Digest == desc.Digest })
	if m.Subject != nil && !isListed {
		l.index.Manifests = append(l.index.Manifests, m.Descriptor)
	}
	return err
}

// writeBlob goes on where an earlier try stopped, if from can seek there.
func writeBlob(path string, desc ocispec.Descriptor, from io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial, err := os.OpenFile(path+".partial", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer partial.Close()
	verifier := desc.Digest.Verifier()
	have, err := io.Copy(verifier, partial)
	if err != nil {
		return err
	}
	seekErr := errors.ErrUnsupported
	if seeker, canSeek := from.(io.Seeker); canSeek {
		_, seekErr = seeker.Seek(have, io.SeekStart)
	}
	if transfer.IsBroken(seekErr) || errors.Is(seekErr, context.Canceled) {
		return seekErr
	}
	if seekErr != nil {
		have = 0
		verifier = desc.Digest.Verifier()
		if err := partial.Truncate(0); err != nil {
			return err
		}
	}
	if _, err := io.CopyBuffer(io.MultiWriter(partial, verifier), io.LimitReader(from, desc.Size-have), make([]byte, 256<<10)); err != nil {
		return err
	}
	if !verifier.Verified() {
		return errors.Join(fmt.Errorf("the content does not match digest %s; run the command again", desc.Digest), os.Remove(partial.Name()))
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
