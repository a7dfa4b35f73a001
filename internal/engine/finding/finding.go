// Package finding is the one type in which every command states a problem, a consequence or a note. It stays data until cli prints it.
// A kind of finding is a constant beside the rule that raises it; nothing here depends on the kind.
package finding

import (
	"cmp"
	"slices"

	"aicr.example/aicr/pkg/bundle"
)

// Kind names a class of problem. It is part of the JSON output, so a released one never changes.
type Kind string

// Severity says whether a finding fails the command.
type Severity string

const (
	// Error means that something will not run, or will run where it must not.
	Error Severity = "error"
	// Warning is advice, or rests on a guess.
	Warning Severity = "warning"
	// Note is something that the user may not expect, or that was not checked. It fails no command, even with --strict.
	Note Severity = "note"
)

// Finding is one cause, with all that it affects.
type Finding struct {
	Kind     Kind
	Severity Severity
	Message  Message
	// NeedsConsent marks a consequence of a change that the user has to agree to first.
	NeedsConsent bool

	Component string
	// Subjects are what it is about, apart from nodes and workloads: objects, value paths or entries of a site.
	Subjects     []string
	Taint, Label string
	Nodes        []string
	// Workloads are affected directly, and Indirect because they need one of those.
	Workloads, Indirect []string

	Evidence Evidence
	Fix      Fix
	Place    Place
}

// Evidence is others' text that a finding quotes.
type Evidence struct {
	// From says whose it is, like "the log of gpu-operator/nvidia-driver-daemonset-x7k2p, container nvidia-driver-ctr".
	From  string   `json:"from"`
	Lines []string `json:"lines"`
}

// Place is where a fix has to be made, beyond what the user's own command line says.
type Place struct {
	// Cluster is the entry's name in a fleet file, and Flags pick that cluster and its site files.
	Cluster string
	Flags   []Flag
	// SiteFile, unless "", is the last of the files from which a fleet makes the cluster's site. A fix lasts only if that has it.
	SiteFile string
	// Bundle is the one that the finding is about, and OnRecord the identity of the one that the cluster or its export has.
	Bundle   *bundle.Bundle
	OnRecord string
	// Export, unless "", is the folder from which the cluster is deployed. A fix then changes that.
	Export string
	// Fetched is the bundle's oci://HOST/NAME@DIGEST, where Flux fetches it from there. A new bundle then goes to the same repository,
	// since moving an export from a registry to files can uninstall its releases.
	Fetched string
}

// At returns the findings with what place says added to their own places.
func At(place Place, findings []Finding) []Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if place.Cluster != "" { // the entry says whether there is a file now, whatever the record remembers
			f.Place.SiteFile = ""
		}
		findings[i].Place = Place{
			Cluster:  cmp.Or(place.Cluster, f.Place.Cluster),
			Flags:    slices.Concat(f.Place.Flags, place.Flags),
			SiteFile: cmp.Or(place.SiteFile, f.Place.SiteFile),
			Bundle:   cmp.Or(f.Place.Bundle, place.Bundle),
			OnRecord: cmp.Or(f.Place.OnRecord, place.OnRecord),
			Export:   cmp.Or(place.Export, f.Place.Export),
			Fetched:  cmp.Or(place.Fetched, f.Place.Fetched),
		}
	}
	return findings
}

// Errorf returns a finding of severity Error. Its arguments are those of Messagef.
func Errorf(kind Kind, format string, args ...any) Finding {
	return Finding{Kind: kind, Severity: Error, Message: Messagef(format, args...)}
}

// Warningf returns a finding of severity Warning. Its arguments are those of Messagef.
func Warningf(kind Kind, format string, args ...any) Finding {
	return Finding{Kind: kind, Severity: Warning, Message: Messagef(format, args...)}
}

// Notef returns a finding of severity Note. Its arguments are those of Messagef.
func Notef(kind Kind, format string, args ...any) Finding {
	return Finding{Kind: kind, Severity: Note, Message: Messagef(format, args...)}
}

// About returns f with its component and subjects set.
func (f Finding) About(component string, subjects ...string) Finding {
	f.Component = component
	f.Subjects = slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool { return subject == "" })
	return f
}

// IsAbout reports whether subject is among f's subjects.
func (f Finding) IsAbout(subject string) bool { return slices.Contains(f.Subjects, subject) }

// Asking returns f as a consequence that needs the user's consent.
func (f Finding) Asking() Finding {
	f.NeedsConsent = true
	return f
}

// As returns f with another severity.
func (f Finding) As(severity Severity) Finding {
	f.Severity = severity
	return f
}

// OnNodes returns f with its nodes set.
func (f Finding) OnNodes(nodes []string) Finding {
	f.Nodes = nodes
	return f
}

// WithFix returns f with its fix set.
func (f Finding) WithFix(fix Fix) Finding {
	f.Fix = fix
	return f
}

// Split divides findings into those that match and the rest.
func Split(findings []Finding, match func(Finding) bool) (matching, rest []Finding) {
	for _, f := range findings {
		if match(f) {
			matching = append(matching, f)
		} else {
			rest = append(rest, f)
		}
	}
	return matching, rest
}

// Select returns the findings that match.
func Select(findings []Finding, match func(Finding) bool) []Finding {
	matching, _ := Split(findings, match)
	return matching
}

// IsWarning reports whether f makes the exit status 1 only under --strict.
func IsWarning(f Finding) bool { return f.Severity == Warning }

// IsNote reports whether f fails no command.
func IsNote(f Finding) bool { return f.Severity == Note }

// IsError reports whether f makes the exit status 1.
func IsError(f Finding) bool { return f.Severity == Error }

// OfSeverity returns a test for any of severities.
func OfSeverity(severities ...Severity) func(Finding) bool {
	return func(f Finding) bool { return slices.Contains(severities, f.Severity) }
}

// OfKind returns a test for any of kinds.
func OfKind(kinds ...Kind) func(Finding) bool {
	return func(f Finding) bool { return slices.Contains(kinds, f.Kind) }
}
