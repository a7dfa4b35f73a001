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

	"github.com/opencontainers/go-digest"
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
	// referrers are by their subject. It is nil until they are asked for.
	referrers map[digest.Digest][]ocispec.Descriptor
}

// ErrDamagedIndex is in the chain of the error for an index.json that is not JSON.
var ErrDamagedIndex = errors.New("is damaged")

// ErrDamaged is in the chain of the error for a blob that a layout lacks, or has with other content.
var ErrDamaged = errors.New("is damaged")

// NewLayout returns a layout in dir whose index starts empty.
func NewLayout(dir string) *Layout {
	return &Layout{dir: dir, index: ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}}
}

// OpenLayout reads the index in dir. A folder that has none, or does not exist, is an empty layout.
func OpenLayout(dir string) (*Layout, error) {
	l := NewLayout(dir)
	if err := l.readIndex(); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Layout) readIndex() error {
	l.index = NewLayout(l.dir).index
	path := filepath.Join(l.dir, ocispec.ImageIndexFile)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case json.Unmarshal(data, &l.index) != nil:
		return hint.Errorf("%s %w", path, ErrDamagedIndex).WithHint("delete it, and mirror to this folder again")
	}
	return nil
}

func (l *Layout) writeIndex() error {
	return atomicfile.Write(filepath.Join(l.dir, ocispec.ImageIndexFile), values.JSON(l.index), 0o644)
}

// Init comes before any write. It marks the folder as a layout, so that the next run knows it even if this one is killed.
func (l *Layout) Init() error {
	atomicfile.TidyDir(l.dir)
	atomicfile.TidyDir(filepath.Join(l.dir, ocispec.ImageBlobsDir, "sha256"))
	marker := values.JSON(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
	return atomicfile.Write(filepath.Join(l.dir, ocispec.ImageLayoutFile), marker, 0o644)
}

// Tags lists the names in the index, but for those under which cosign keeps signatures.
func (l *Layout) Tags() (tags []string) {
	for _, entry := range l.index.Manifests {
		if tag, tagged := entry.Annotations[ocispec.AnnotationRefName]; tagged && !attachmentName.MatchString(tag) {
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
	return l.tagWith(desc, tag, map[string]string{})
}

func (l *Layout) tagWith(desc ocispec.Descriptor, tag string, annotations map[string]string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	desc.Annotations = annotations
	desc.Annotations[ocispec.AnnotationRefName] = tag
	if i := l.position(tag); i < 0 {
		l.index.Manifests = append(l.index.Manifests, desc)
	} else {
		l.index.Manifests[i] = desc
	}
	return l.writeIndex()
}

// Predecessors returns the referrers of subject, as a registry's repository does.
func (l *Layout) Predecessors(ctx context.Context, subject ocispec.Descriptor) ([]ocispec.Descriptor, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.referrers != nil {
		return l.referrers[subject.Digest], nil
	}
	referrers := map[digest.Digest][]ocispec.Descriptor{}
	for _, entry := range l.index.Manifests {
		if entry.Annotations[ocispec.AnnotationRefName] != "" {
			continue
		}
		m, err := ReadManifest(ctx, l, entry)
		if err != nil {
			return nil, err
		}
		if m.Subject != nil {
			referrers[m.Subject.Digest] = append(referrers[m.Subject.Digest], entry)
		}
	}
	l.referrers = referrers
	return referrers[subject.Digest], nil
}

func (l *Layout) path(desc ocispec.Descriptor) (string, error) {
	if err := desc.Digest.Validate(); err != nil {
		return "", fmt.Errorf("the digest %q: %w", desc.Digest, err)
	}
	return filepath.Join(l.dir, ocispec.ImageBlobsDir, desc.Digest.Algorithm().String(), desc.Digest.Encoded()), nil
}

// Fetch implements content.Fetcher. It checks a manifest, and leaves a layer, which is large, to whoever reads it.
func (l *Layout) Fetch(_ context.Context, desc ocispec.Descriptor) (io.ReadCloser, error) {
	if slices.Contains(manifestTypes, desc.MediaType) && !l.isIntact(desc) {
		return nil, l.errDamaged(desc)
	}
	return l.open(desc)
}

func (l *Layout) open(desc ocispec.Descriptor) (io.ReadCloser, error) {
	path, err := l.path(desc)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (l *Layout) errDamaged(desc ocispec.Descriptor) error {
	path, err := l.path(desc)
	if err != nil {
		return err
	}
	return hint.Errorf("the folder %s %w: %s is missing, cannot be read, or does not match its digest", l.dir, ErrDamaged, path).
		WithHint("copy the folder again, or run the aicr mirror that wrote it once more, which replaces what is damaged")
}

// Exists reads the whole blob, and says no for a manifest, so that a copy looks below it. A rerun thus replaces whatever was damaged.
func (l *Layout) Exists(_ context.Context, desc ocispec.Descriptor) (bool, error) {
	return !slices.Contains(manifestTypes, desc.MediaType) && l.isIntact(desc), nil
}

func (l *Layout) isIntact(desc ocispec.Descriptor) bool {
	blob, err := l.open(desc)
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
	if err == nil && !l.isIntact(desc) {
		err = writeBlob(path, desc, from)
	}
	if err != nil || !slices.Contains(manifestTypes, desc.MediaType) {
		return err
	}
	m, err := ReadManifest(ctx, l, desc)
	l.mu.Lock()
	defer l.mu.Unlock()
	// A referrer has no tag, and is found only through its entry in the index.
	isListed := slices.ContainsFunc(l.index.Manifests, func(entry ocispec.Descriptor) bool { return entry.Digest == desc.Digest })
	if m.Subject == nil || isListed {
		return err
	}
	l.index.Manifests = append(l.index.Manifests, m.Descriptor)
	l.referrers = nil
	return l.writeIndex()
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
	if !verifier.Verified() && have > 0 { // the source may have sent another range than was asked for; the next try starts anew
		return errors.Join(fmt.Errorf("%w, and its parts do not match digest %s", transfer.ErrCut, desc.Digest), os.Remove(partial.Name()))
	}
	if !verifier.Verified() {
		return errors.Join(fmt.Errorf("the content does not match digest %s; run the command again", desc.Digest), os.Remove(partial.Name()))
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
