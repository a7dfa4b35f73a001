// Package bundle reads, verifies and writes bundles: a recipe as Flux objects, identical for every site.
package bundle

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/pkg/scheduling"
)

// IndexFile describes a bundle and holds the digest of each other file.
const IndexFile = "bundle.yaml"

// Index is what a bundle says about itself.
type Index struct {
	Name string `json:"name"`
	// Gates are those that the bundle adds to the built-in ones.
	Gates scheduling.Gates `json:"gates,omitempty"`
	// Components are in the order of installation.
	Components []Component `json:"components"`
	// Platform names the platform that is baked in, or is "".
	Platform string `json:"platform,omitempty"`

	// Catalog has the platforms that a site may choose, or the one that is baked in.
	Catalog platform.Catalog `json:"catalog,omitzero"`
}

// Component is one Helm release, its manifests, or both.
type Component struct {
	Name      string   `json:"name"`
	Aliases   []string `json:"aliases,omitempty"`
	Namespace string   `json:"namespace"`
	// Chart is the zero value for a component of manifests alone.
	Chart     componentspec.Chart `json:"chart,omitzero"`
	DependsOn []string            `json:"dependsOn,omitempty"`
	// Singleton says that a cluster can hold only one release of the chart.
	Singleton bool `json:"singleton,omitempty"`
	// Optional lets a site disable the component.
	Optional bool `json:"optional,omitempty"`
	// Placeholders are the value paths that a site may fill.
	Placeholders []values.Path `json:"placeholders,omitempty"`
	// ValuesKey is the key under which the release reads its two ConfigMaps.
	ValuesKey string `json:"valuesKey,omitempty"`

	// Parameters, Scheduling and Images say where a site's labels, placement and mirror go.
	Parameters []componentspec.Parameter `json:"labelParameters,omitempty"`
	Scheduling componentspec.Rules       `json:"scheduling,omitzero"`
	Images     componentspec.Images      `json:"images,omitzero"`
}

// HasChart reports whether the component is a Helm release.
func (c Component) HasChart() bool { return c.Chart.Name != "" }

// Validate keeps a name from another's bundle out of file paths and scripts unless it is a plain one.
func (c Component) Validate() error {
	for _, name := range append([]string{c.Name, c.Namespace}, c.DependsOn...) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("invalid name %q; build the bundle again", name)
		}
	}
	if c.Chart != (componentspec.Chart{}) {
		if err := c.Chart.Validate(); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	paths := slices.Clone(c.Placeholders)
	for _, p := range c.Parameters {
		for _, use := range p.Uses {
			paths = append(paths, use.Path)
		}
	}
	if slices.ContainsFunc(paths, func(p values.Path) bool { return len(p) == 0 }) {
		return fmt.Errorf("a placeholder or a label parameter of %s has no path; build the bundle again", c.Name)
	}
	return errors.Join(c.Scheduling.Validate(), c.Images.Validate())
}

// Bundle is a verified bundle. Treat it as read-only.
type Bundle struct {
	Index
	files map[string][]byte
}

type indexFile struct {
	yamlfile.Header
	Requires requires.List `json:"requires,omitempty"`
	Index
	Files map[string]string `json:"files"`
}

// New seals files, whose names are relative and use forward slashes, under index.
func New(index Index, files map[string][]byte) *Bundle {
	sealed := indexFile{Header: yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Bundle"}, Index: index, Files: map[string]string{}}
	sealed.Requires = index.requires()
	for name, data := range files {
		sealed.Files[name] = digest(data)
	}
	b := &Bundle{index, map[string][]byte{IndexFile: yamlfile.Marshal(sealed)}}
	maps.Copy(b.files, files)
	return b
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Identity is the digest of bundle.yaml, and so of the whole bundle, in whatever form it travels.
func (b *Bundle) Identity() string { return digest(b.files[IndexFile]) }

// File returns a file's content, or nil.
func (b *Bundle) File(name string) []byte { return b.files[name] }

// FileNames lists the bundle's files, sorted.
func (b *Bundle) FileNames() []string { return slices.Sorted(maps.Keys(b.files)) }

// Component finds a component by its name or an alias.
func (x Index) Component(name string) (Component, error) {
	return suggest.Find("component", name, x.Components, func(c Component) (string, []string) { return c.Name, c.Aliases })
}

// NameOf resolves an alias. A name that the bundle lacks is returned as it is,
// so that the entries of a component that has left the bundle can still be removed.
func (x Index) NameOf(name string) string {
	c, _ := x.Component(name)
	return cmp.Or(c.Name, name)
}

func readIndex(data []byte) (indexFile, error) {
	var index indexFile
	if err := (yamlfile.Reader{Name: IndexFile, Exact: true}).DecodeKind(data, "Bundle", &index); err != nil {
		return index, err
	}
	for name := range index.Files {
		if !safeName(name) {
			return index, fmt.Errorf("%s lists %q, which lies outside the bundle; do not trust this bundle", IndexFile, name)
		}
	}
	return index, nil
}

// safeName reports whether name stays inside its folder on every platform.
func safeName(name string) bool { return fs.ValidPath(name) && !strings.ContainsAny(name, `\:`) }

// verify checks files against the digests in their bundle.yaml.
func verify(files map[string][]byte) (*Bundle, error) {
	if files[IndexFile] == nil {
		return nil, fmt.Errorf("it has no %s, so it is not a bundle; make one with aicr bundle", IndexFile)
	}
	index, err := readIndex(files[IndexFile])
	if err != nil {
		return nil, err
	}
	const rebuild = "a bundle is never edited: build or pull it again, and give a site's changes to aicr install"
	for _, name := range slices.Sorted(maps.Keys(index.Files)) {
		data, present := files[name]
		switch {
		case !present:
			return nil, hint.Errorf("%s is missing", name).WithHint(rebuild)
		case digest(data) == index.Files[name]:
		case digest([]byte(strings.ReplaceAll(string(data), "\r\n", "\n"))) == index.Files[name]:
			return nil, hint.Errorf("%s does not match its digest, because its line endings were changed to CRLF", name).
				WithHint("mark the folder -text in .gitattributes and check it out again")
		default:
			return nil, hint.Errorf("%s does not match its digest in %s", name, IndexFile).WithHint(rebuild)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, listed := index.Files[name]; !listed && name != IndexFile {
			return nil, hint.Errorf("%s is not listed in %s", name, IndexFile).WithHint(rebuild)
		}
	}
	return &Bundle{index.Index, files}, nil
}
