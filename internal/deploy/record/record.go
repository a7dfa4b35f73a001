// Package record is the format of what install keeps in the cluster: the bundle, the site, and what it made. It does no I/O.
package record

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// The record is one ConfigMap, so that one resourceVersion guards all of it.
const (
	name      = "aicr-record"
	stateKey  = "record.yaml"
	siteKey   = "site.yaml"
	bundleKey = "bundle.tgz"

	uninstallingAnnotation = "aicr/uninstalling"
	siteFileAnnotation     = "aicr/site-file"
)

// State is the record without the bundle's content and the site.
type State struct {
	yamlfile.Header
	Requires requires.List       `json:"requires,omitempty"`
	Bundle   bundlesource.Origin `json:"bundle"`
	Previous Previous            `json:"previous,omitzero"`
	// Export is empty for a direct install.
	Export Export `json:"export,omitzero"`
	// Removed are the flags that last removed something from the site.
	Removed siteedit.Removals `json:"removed,omitempty"`
	// Objects are all that install has made or is about to, in the order of applying.
	Objects []Owned `json:"objects,omitempty"`
	// Patched are the workloads that have, or are about to get, the client label from install.
	Patched []string `json:"patched,omitempty"`
}

// Owned is an object that install made.
type Owned struct {
	object.Ref
	Component string `json:"component,omitempty"`
}

// Record is one namespace's record. Its Content is nil where nothing is installed.
type Record struct {
	State
	Site      site.Site
	Content   *bundle.Bundle
	Namespace string
	// Uninstalling says that an uninstall has begun. An install clears it, which that uninstall then notices.
	Uninstalling bool
	// SiteFile, unless "", is the last of the files from which aicr fleet install has made the site. It is stored with the next change.
	SiteFile string
	// Lost says that the ConfigMap is missing although a stack is installed. The other fields are then its copy's, if there is one.
	Lost bool

	stored corev1.ConfigMap
}

// Ref names the record in a namespace.
func Ref(namespace string) object.Ref { return object.ConfigMap.In(namespace, name) }

// Empty returns the record of a cluster that has none.
func Empty(namespace string) Record { return Record{Namespace: namespace} }

// Decode reads the record's ConfigMap.
func Decode(o object.Object) (Record, error) {
	r, err := decode(o)
	if errors.Is(err, requires.ErrNewer) || errors.Is(err, yamlfile.ErrUpgrade) { // it is whole, and must not be deleted
		return r, fmt.Errorf("the record %s cannot be read: %w", o.Ref(), err)
	}
	if err != nil {
		return r, hint.Errorf("the record %s cannot be read: %w", o.Ref(), err).
			WithHint("save its %s, delete it, and run aicr install BUNDLE --site %[1]s", siteKey)
	}
	return r, nil
}

func decode(o object.Object) (r Record, err error) {
	r.Namespace = o.Ref().Namespace
	r.Uninstalling = o.Annotation(uninstallingAnnotation) != ""
	r.SiteFile = o.Annotation(siteFileAnnotation)
	if err := values.To(o, &r.stored); err != nil {
		return r, err
	}
	if err := (yamlfile.Reader{Name: stateKey}).DecodeKind([]byte(r.stored.Data[stateKey]), "Record", &r.State); err != nil {
		return r, err
	}
	r.Previous.migrate()
	if r.Site, err = site.Parse(siteKey, []byte(r.stored.Data[siteKey])); err != nil {
		return r, err
	}
	if r.Content, err = readBundle(r.stored.BinaryData[bundleKey]); err != nil {
		return r, fmt.Errorf("%s: %w", bundleKey, err)
	}
	if r.Content.Identity() != r.Bundle.Identity {
		return r, fmt.Errorf("%s is not the bundle that %s names", bundleKey, stateKey)
	}
	return r, nil
}

// unpacked has the bundles that were read last, by their archive. Most clusters of a fleet have the same, and nothing edits one.
var unpacked = lru.New(8)

func readBundle(archive []byte) (*bundle.Bundle, error) {
	if b, isKnown := unpacked.Get(string(archive)); isKnown {
		return b.(*bundle.Bundle), nil
	}
	b, err := bundle.ReadArchive(bytes.NewReader(archive))
	if err == nil {
		unpacked.Add(string(archive), b)
	}
	return b, err
}

// CollectSecrets notes the likely secrets of the recorded site and bundle.
func (r Record) CollectSecrets(secrets *redact.Secrets) {
	siteedit.CollectSecrets(secrets, r.Site)
	bundlefiles.CollectSecrets(secrets, r.Content)
}

// Exists reports whether something is installed.
func (r Record) Exists() bool { return r.Content != nil }

// Version changes with each write of the record.
func (r Record) Version() string { return r.stored.ResourceVersion }

// Source returns the recorded bundle, or nil.
func (r Record) Source() *bundlesource.Source {
	if !r.Exists() {
		return nil
	}
	source := &bundlesource.Source{Origin: r.Bundle, Bundle: r.Content}
	if oci.IsReference(r.Bundle.Reference) {
		source.Artifact.Repository, source.Artifact.Digest, _ = strings.Cut(r.Bundle.Reference, "@")
	}
	return source
}

// Choose returns the bundle that a command means: given, or else the recorded one.
func (r Record) Choose(given *bundlesource.Source) (*bundlesource.Source, error) {
	switch {
	case given != nil && !given.StandsFor(r.Bundle):
		return given, given.CheckImplied(r.Bundle)
	case r.Exists():
		return r.Source(), nil
	}
	return nil, bundlesource.ErrNone
}

// Recorded returns the site as the flags edit it.
func (r Record) Recorded() siteedit.Recorded {
	recorded := siteedit.Recorded{Site: r.Site, Removed: r.Removed}
	if r.Exists() {
		recorded.OtherGates = siteedit.GatesOutside(r.Site, r.Content)
	}
	return recorded
}

func (r Record) data() map[string]string {
	r.Header = yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Record"}
	r.Requires = desired.Requires(r.Site)
	if r.IsExported() {
		r.Requires = append(r.Requires, requires.Export)
	}
	if r.Previous.Overwritten {
		r.Requires = append(r.Requires, requires.Overwritten)
	}
	return map[string]string{stateKey: string(yamlfile.Marshal(r.State)), siteKey: string(r.Site.Marshal())}
}

// Changed reports whether the record differs from what the cluster has stored.
func (r Record) Changed() bool {
	return !maps.Equal(r.data(), r.stored.Data) || r.Uninstalling != metav1.HasAnnotation(r.stored.ObjectMeta, uninstallingAnnotation)
}

// Encode returns the ConfigMap to store. It has the resourceVersion that was read, so another run's write makes it conflict.
func (r Record) Encode() (object.Object, error) {
	next := corev1.ConfigMap{Data: r.data(), BinaryData: map[string][]byte{bundleKey: r.Content.Archive()}}
	next.ObjectMeta = *r.stored.ObjectMeta.DeepCopy()
	delete(next.Annotations, uninstallingAnnotation)
	flux.Disown(&next.ObjectMeta)
	if r.Uninstalling {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, uninstallingAnnotation, "true")
	}
	if r.SiteFile != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, siteFileAnnotation, r.SiteFile)
	}
	next.APIVersion = object.ConfigMap.APIVersion
	next.Kind = object.ConfigMap.Kind
	next.Namespace = r.Namespace
	next.Name = name
	if size := len(next.BinaryData[bundleKey]) + len(next.Data[stateKey]) + len(next.Data[siteKey]); size > object.MaxSize {
		return nil, hint.Errorf("the record would be %d KiB with the compressed bundle, and a ConfigMap holds %d KiB",
			size>>10, object.MaxSize>>10).WithHint("use --export, or move large data out of the recipe")
	}
	return flux.Mark(object.From(next), ""), nil
}

// StoredAs returns the record as it is once the cluster has stored it as o.
func (r Record) StoredAs(o object.Object) (Record, error) {
	r.stored = corev1.ConfigMap{}
	err := values.To(o, &r.stored)
	return r, err
}

// Unstored returns the record as one that the cluster has yet to create.
func (r Record) Unstored() Record {
	r.stored = corev1.ConfigMap{}
	return r
}

// Stored returns the ConfigMap that was read, or nil.
func (r Record) Stored() object.Object {
	if r.stored.Name == "" {
		return nil
	}
	return object.From(r.stored)
}

// Refs returns the names of owned objects.
func Refs(owned []Owned) (refs []object.Ref) {
	for _, o := range owned {
		refs = append(refs, o.Ref)
	}
	return refs
}

// Filled is a bundle and a site, as a command's arguments and the record make them together.
type Filled struct {
	Source *bundlesource.Source
	Edit   siteedit.Edited
	Stack  *desired.Stack
}

// Stack fills the recorded bundle with the recorded site. It returns nil for an empty record.
func (r Record) Stack() (*desired.Stack, error) {
	if !r.Exists() {
		return nil, nil
	}
	return desired.New(r.Content, r.Site, r.StackNamespace())
}

// Fill applies the site flags to the recorded site, and that to given or else the recorded bundle.
func (r Record) Fill(given *bundlesource.Source, flags *siteedit.Flags) (filled Filled, err error) {
	if len(flags.Files) == 0 {
		if err := r.CheckNotLost(); err != nil {
			return filled, err
		}
	}
	if filled.Source, err = r.Choose(given); err != nil {
		return filled, err
	}
	if filled.Edit, err = flags.Apply(r.Recorded(), filled.Source.Bundle); err != nil {
		return filled, err
	}
	filled.Stack, err = desired.New(filled.Source.Bundle, filled.Edit.Site, r.StackNamespace())
	return filled, bundlefiles.BakedIn(bundlefiles.Place{Export: r.Export.Folder, Fetched: r.Fetched()}, err)
}

// SignerToCheck returns whose signature has to be verified before f takes the place of before, or the zero Signer.
func (f Filled) SignerToCheck(before Record) site.Signer {
	return f.Edit.SignerToCheck(f.Edit.Restored || f.Source.IsOnRecord(before.Bundle))
}
