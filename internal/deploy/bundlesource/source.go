// Package bundlesource finds the bundle that a command means, and opens it. What is done with a bundle belongs elsewhere.
package bundlesource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// Default is where aicr bundle writes, and where the other commands look first.
const Default = "./bundle"

// Origin says which bundle it is and where it came from.
type Origin struct {
	Name     string `json:"name"`
	Identity string `json:"identity"`
	// Reference is oci://HOST/NAME@DIGEST, or a path.
	Reference string `json:"reference"`
}

func (o Origin) String() string {
	return o.Short() + " from " + o.Reference
}

// Short names the bundle, with enough of its identity to tell it from others.
func (o Origin) Short() string {
	return fmt.Sprintf("%s (identity %s)", o.Name, ShortIdentity(o.Identity))
}

// Rows returns the bundle's name, its identity and its digest, each with its label. digest is "" where the reference says it, or none does.
func (o Origin) Rows(digest string) [][]string {
	rows := [][]string{{"Bundle", o.Name}, {"Identity", o.Identity}}
	if _, inReference, found := strings.Cut(o.Reference, "@"); found && oci.IsReference(o.Reference) {
		digest = inReference
	}
	if digest != "" {
		rows = append(rows, []string{"Digest", digest})
	}
	return rows
}

// Source is an open bundle.
type Source struct {
	Origin
	Bundle *bundle.Bundle
	// Artifact is set for a bundle from a registry or a mirror's folder.
	Artifact oci.Artifact
	// Implied says that nobody named it: it was found at Default.
	Implied bool

	// isIdentity says that only a part of its identity was given, so that it has no Bundle.
	isIdentity bool
	// opened says that Bundle was read from Artifact in this run, and not from a record.
	opened bool
	// verified are the signers whose signature has been checked.
	verified parallel.Once[site.Signer, struct{}]
}

// Open reads a folder, an archive, a mirror's folder or oci://REF, and notes the secrets in its values.
// For "" it reads Default, and returns nil if that does not exist.
func Open(ctx context.Context, client *oci.Client, arg string) (*Source, error) {
	s, err := OpenToPassOn(ctx, client, arg)
	if s != nil {
		bundlefiles.CollectSecrets(redact.From(ctx), s.Bundle)
	}
	return s, err
}

// OpenToPassOn is Open without noting the secrets, which takes parsing every component's files.
// It is only for a command that prints nothing from the bundle's values.
func OpenToPassOn(ctx context.Context, client *oci.Client, arg string) (*Source, error) {
	s := &Source{Implied: arg == "", opened: true}
	if s.Implied {
		if _, err := os.Stat(Default); errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
		arg = Default
	}
	var err error
	if oci.IsReference(arg) || oci.IsMirror(arg) {
		s.Bundle, s.Artifact, err = client.Pull(ctx, arg)
	} else {
		s.Bundle, err = openLocal(arg)
	}
	if err != nil {
		return nil, err
	}
	s.Origin = Origin{Name: s.Bundle.Name, Identity: s.Bundle.Identity(), Reference: s.Artifact.Reference()}
	if !oci.IsReference(arg) {
		s.Reference, err = filepath.Abs(arg)
	}
	return s, err
}

// Pull is Open for what must be in a registry or a mirror's folder.
func Pull(ctx context.Context, client *oci.Client, arg string) (*Source, error) {
	if !oci.IsReference(arg) && !oci.IsMirror(arg) {
		return nil, oci.CheckReference(arg)
	}
	return Open(ctx, client, arg)
}

func openLocal(path string) (*bundle.Bundle, error) {
	b, err := bundle.Open(path)
	if err != nil {
		return nil, cmp.Or(CheckPath(path), err)
	}
	return b, nil
}

// hostFirst matches a mistyped scheme, or a first element that reads as a registry's host.
var hostFirst = regexp.MustCompile(`^(?i:(oci:/*|[a-z]{2,}://)|(?:[\w.-]+:\d+|localhost|(?:[\w-]+\.)+[a-z]{2,}|(?:\d+\.){3}\d+)/.)`)

// CheckPath refuses a path that was meant as a reference, so that a forgotten oci:// never writes a folder and succeeds.
func CheckPath(path string) error {
	match := hostFirst.FindStringSubmatch(path)
	if match == nil || oci.IsReference(path) {
		return nil
	}
	first, _, _ := strings.Cut(path, "/")
	if _, err := os.Stat(first); err == nil {
		return nil
	}
	return fmt.Errorf("%s looks like a place in a registry: write %s%s, or ./%[1]s for a folder", path, oci.Scheme, path[len(match[1]):])
}

// CheckOutside refuses a folder to write to that lies in the bundle's own, which must hold nothing else.
func (s *Source) CheckOutside(dir string) error {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	rel, err := filepath.Rel(s.Reference, abs)
	inside := err == nil && filepath.IsLocal(rel)
	if inside && s.Artifact.Digest == "" {
		return fmt.Errorf("%s lies in the bundle's folder, and a bundle is never edited: choose a folder outside it", dir)
	}
	return nil
}

// ErrNone is returned where no bundle was named and none was found.
var ErrNone error = hint.Errorf("no bundle was named, and there is none at %s or on record", Default).
	WithHint("make one with aicr bundle, or name a folder, a .tgz archive or oci://REF")
