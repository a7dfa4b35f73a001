package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
)

// ReplacesUnknownSite is a change to a stack whose record is missing, so that its site is not known for sure.
const ReplacesUnknownSite finding.Kind = "replaces-unknown-site"

// WasInstalled reports whether install made a live object, and no other tool has taken it over since.
func WasInstalled(live object.Object) bool {
	_, isOwned := otherOwner(live)
	return live.Annotation(appliedAnnotation) != "" && !isOwned
}

// checkRecordIsNotLost lets no change to a running stack go ahead unasked while its record is missing.
func (p *planner) checkRecordIsNotLost() {
	recorded := p.observed.Record
	// A user who may not list HelmReleases sees them only here.
	isInstalled := slices.ContainsFunc(p.Releases, func(r *ReleasePlan) bool { return WasInstalled(r.Live()) })
	recorded.Lost = recorded.Lost || isInstalled && !recorded.Exists()
	if !recorded.Lost {
		return
	}
	var changed []string
	for _, action := range p.Actions() {
		if action.Verb != Unchanged && action.Verb != Reconciled {
			changed = append(changed, action.String())
		}
	}
	switch {
	case !recorded.Exists() && !p.request.Edit.FromFile:
		p.refuse(recorded.CheckNotLost())
	case !recorded.Exists():
		const format = "the record and its copy are missing, so nothing shows what the site file drops from the running site; " +
			"see that it has the node rules, GPU clients, gates, platform, signer, enforce and flux settings, which aicr import cannot find"
		p.ask(finding.Warningf(ReplacesUnknownSite, format).About("", changed...))
	case len(changed) > 0:
		const format = "%s is missing, so this goes by its copy, which may be out of date; it changes %s"
		p.ask(finding.Warningf(ReplacesUnknownSite, format, record.Ref(recorded.Namespace), changed).About("", changed...))
	}
}
