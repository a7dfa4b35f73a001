// Package requires lets a stored format grow. A file lists what a reader must know beyond the basic format,
// and a reader that lacks one of those stops, where it would otherwise misread the file. Only those names belong here.
package requires

import (
	"errors"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
)

// known are the entries that this release reads.
var known []string

func entry(name string) string {
	known = append(known, name)
	return name
}

// The entries. Each names a field of a site, unless it says otherwise.
var (
	RunAs           = entry("flux.runAs")
	LiteralSecrets  = entry("flux.literalSecrets")
	TolerationLists = entry("tolerationLists")
	Platform        = entry("platform")
	Enforce         = entry("enforce")
	Drivers         = entry("drivers")
	Sharing         = entry("sharing")
	Disabled        = entry("disabled")
	SecretValues    = entry("secretValues")
	AllowSecrets    = entry("allowSecrets")
	Verify          = entry("verify")
	Test            = entry("test")
	ReleaseNames    = entry("releaseNames")
	// Optional is a component of a bundle that a site may disable.
	Optional = entry("optional")
	// Images is that field of a site, or the image paths in a bundle.
	Images = entry("images")
	// Lock is a chart's digests in a bundle.
	Lock = entry("lock")
	// PlainVersion is that field of a chart, in a bundle or an export.
	PlainVersion = entry("plainVersion")
	// Export is a record that an export carries.
	Export = entry("export")
	// Overwritten is that field of a record's previous bundle.
	Overwritten = entry("previous.overwritten")
)

// ErrNewer is in the chain of the error for a file that only a later release can read. Such a file is not damaged.
var ErrNewer = errors.New("a newer aicr wrote it")

// List is the field requires of a file. yamlfile reads it before any other.
type List []string

// Validate refuses the entries that this release does not know.
func (l List) Validate() error {
	unknown := slices.DeleteFunc(slices.Clone(l), func(name string) bool { return slices.Contains(known, name) })
	if len(unknown) == 0 {
		return nil
	}
	return hint.Errorf("%w, and it requires %s", ErrNewer, strings.Join(unknown, ", ")).WithHint("upgrade aicr")
}
