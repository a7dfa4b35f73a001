// Package siteedit defines the site flags, and applies them to a site. It knows no cluster and no command line library.
package siteedit

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// Flags are the site flags as typed. A trailing "-" on an argument removes that entry. The zero value changes nothing.
type Flags struct {
	// Files are the site files that together replace the recorded site.
	Files []string
	// Restore, unless nil, is an earlier site of the cluster's that takes the place of the recorded one.
	// Signers, gates and release names stay.
	Restore *site.Site
	// Signer, unless nil, is what the verify flags name. With --verify-key - alone, that is the zero Signer.
	Signer *site.Signer
	// EndSigners is --verify-key -, without which the signers in force stay.
	EndSigners bool
	// Secrets, unless nil, learn of those in each site that Apply sees.
	Secrets *redact.Secrets

	// args are by the flag's name in Table.
	args map[string]*[]string
	// fileData is kept by path, since a file may be a pipe that can be read only once.
	fileData map[string][]byte
}

// Args returns the list that holds the arguments of the flag called name, for a flag parser to fill.
func (f *Flags) Args(name string) *[]string {
	if f.args == nil {
		f.args = map[string]*[]string{}
	}
	if f.args[name] == nil {
		f.args[name] = new([]string)
	}
	return f.args[name]
}

// Add gives more arguments to the flag called name, as in Add("toleration", "team:NoSchedule"). It returns f.
func (f *Flags) Add(name string, args ...string) *Flags {
	list := f.Args(name)
	*list = append(*list, args...)
	return f
}

// Recorded is a stored site.
type Recorded struct {
	Site site.Site
	// Removed are the arguments that last removed something. Running an interrupted command again must finish it,
	// so repeating one of these is no error, while removing what was never there is.
	Removed Removals
	// OtherGates are what GatesOutside gave when the site was stored.
	OtherGates scheduling.Gates
	// InForce, unless nil, is the site as it was stored. An export's site file may have been edited since.
	InForce *site.Site
}

// Edited is the site after the flags.
type Edited struct {
	Recorded
	// FromFile says that a --site file took the place of the recorded site.
	FromFile bool
	// Restored says that the flags' Restore did. Its bundle was verified when it came.
	Restored bool
	// Dropped are the recorded entries that a --site file leaves out and no flag named.
	Dropped []Entry
	// ReplacedSigner, unless it is the zero Signer, was in force before and is not the site's any more.
	ReplacedSigner site.Signer
	// namesSigner says that a flag gave the signer, or that it is new.
	namesSigner bool
	// endsSigners is the flags' EndSigners.
	endsSigners bool
}

// AlsoReplacing returns the edit as it is when it takes the place of a second site too, of which no flag has named anything.
func (r Edited) AlsoReplacing(other Recorded, b *bundle.Bundle) (Edited, error) {
	other.Site = withoutDeparted(other.Site, b)
	r.Site = WithReleaseNames(r.Site, other.Site.ReleaseNames)
	r.Site.Gates = slices.Concat(r.Site.Gates, other.Site.Gates, without(other.OtherGates, r.OtherGates)).Added()
	own := r.Site.Verify
	if err := r.keepSigners(other.Site); err != nil {
		return Edited{}, err
	}
	r.namesSigner = r.namesSigner || r.Site.Verify != own
	other.Site.Verify = r.Site.Verify // ReplacedSigner has that
	r.Dropped = slices.Concat(r.Dropped, without(without(Entries(other.Site), Entries(r.Site)), r.Dropped))
	return r, nil
}

// Apply returns the recorded site, or the one in the file, with the flags applied.
func (f *Flags) Apply(recorded Recorded, b *bundle.Bundle) (Edited, error) {
	CollectSecrets(f.Secrets, recorded.Site)
	recorded.Site = withoutDeparted(recorded.Site, b)
	e := &editor{site: recorded.Site, bundle: b, removedEarlier: recorded.Removed}
	// What the flags would remove from the recorded site was named: a file may lack it, and it does not count as dropped.
	withoutFile := &editor{site: recorded.Site, bundle: b, lenient: true}
	inForce := *cmp.Or(recorded.InForce, &recorded.Site)
	if f.Restore != nil {
		e.site = *f.Restore
		e.site.Verify = cmp.Or(inForce.Verify, e.site.Verify)
		e.site.Flux.Verify = cmp.Or(inForce.Flux.Verify, e.site.Flux.Verify)
	}
	if len(f.Files) > 0 {
		var err error
		if e.site, err = f.readFiles(b); err != nil {
			return Edited{}, err
		}
		if err := withoutFile.applyFlags(f); err != nil {
			return Edited{}, err
		}
		e.removedEarlier = slices.Concat(recorded.Removed, withoutFile.removed)
	}
	if err := e.applyFlags(f); err != nil {
		return Edited{}, err
	}
	CollectSecrets(f.Secrets, e.site)
	e.site = WithReleaseNames(WithReleaseNames(e.site, recorded.Site.ReleaseNames), withoutDeparted(inForce, b).ReleaseNames)
	if len(f.Files) > 0 { // a file need not repeat the order that an adoption has recorded
		e.site = KeepOrder(b, e.site, listsInForce(b, recorded.Site))
	}

	result := Edited{Recorded: Recorded{Site: e.site, Removed: e.removed, OtherGates: GatesOutside(e.site, b)}, FromFile: len(f.Files) > 0}
	result.endsSigners = f.EndSigners
	if err := result.keepSigners(inForce); err != nil {
		return Edited{}, err
	}
	result.namesSigner = f.Signer != nil || inForce.Verify != result.Site.Verify
	if f.Restore != nil {
		result.Restored = true
		result.namesSigner = f.Restore.Verify != result.Site.Verify
	}
	// Nothing removes a gate: not a site file, a later bundle or a changed value. The site keeps what they lack.
	lostGates := without(recorded.OtherGates, result.OtherGates)
	result.Site.Gates = slices.Concat(e.site.Gates, recorded.Site.Gates, lostGates).Added()

	slices.SortFunc(result.Removed, func(a, b Entry) int { return strings.Compare(a.String(), b.String()) })
	if len(result.Removed) == 0 && slices.Equal(Entries(result.Site), Entries(recorded.Site)) {
		result.Removed = recorded.Removed
	}
	if result.FromFile || result.Restored {
		withoutFile.site.Verify = result.Site.Verify // ReplacedSigner has that
		result.Dropped = without(Entries(withoutFile.site), Entries(result.Site))
	}
	return result, nil
}

// GatesOutside returns the gates that hold without being in the site's own list: the bundle's, and those that the site's values name.
func GatesOutside(s site.Site, b *bundle.Bundle) scheduling.Gates {
	gates := slices.Clone(b.Gates)
	for _, c := range b.Components {
		named, _ := c.Scheduling.Gates(c.Name, s.Values[c.Name]) // site.Fill reports one that cannot be read
		gates = append(gates, named...)
	}
	return gates.Added()
}

// without returns the items of list that are not in drop.
func without[S ~[]T, T comparable](list, drop S) S {
	return slices.DeleteFunc(slices.Clone(list), sets.New(drop...).Has)
}
