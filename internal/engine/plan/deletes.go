package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
)

// Leftover is what has left the bundle or was disabled, and keeps running.
const Leftover finding.Kind = "leftover"

// planDeletes takes the inventory for the next record, and finds what the last one has beyond it.
func (p *planner) planDeletes() {
	wanted := record.Inventory(p.Stack)
	var unread []record.Owned
	for _, owned := range p.observed.Record.Objects {
		switch {
		case isPolicy(owned), slices.ContainsFunc(wanted, func(o record.Owned) bool { return o.Same(owned.Ref) }):
		case p.isInputOfARelease(owned):
			unread = append(unread, owned)
		default:
			p.Leftovers = append(p.Leftovers, owned)
		}
	}
	p.Record.Objects = slices.Concat(p.policyInventory(), wanted, unread, p.Leftovers)
	p.Deletes = record.Refs(unread)
	if p.request.Prune {
		p.Deletes = append(p.Deletes, record.Refs(p.Leftovers)...)
		p.refuse(checkDeletable(record.Refs(p.Leftovers), p.observed))
	}
	switch names := p.leftoverNames(); {
	case len(names) == 0:
	case p.request.Prune:
		for _, owned := range p.Leftovers { // one each, so that no list that the user agrees to is cut short
			f := finding.Warningf(change.Uninstalls, "this uninstalls what has left the stack: %s", leftoverName(owned))
			if owned.Kind == flux.HelmRelease.Kind {
				p.ask(f.About(owned.Component))
			} else if owned.Namespace != p.Stack.Namespace {
				p.ask(f.About(owned.Component, owned.String()))
			}
		}
	default:
		f := finding.Warningf(Leftover, "no longer in the stack, and running until --prune uninstalls it: %s", names)
		p.report(f.WithFix(finding.Install(finding.Flag{Name: "--prune"})))
	}
}

// isInputOfARelease picks a source or ConfigMap of a release that stays. Once the release no longer reads it, it goes unasked.
func (p *planner) isInputOfARelease(owned record.Owned) bool {
	c := p.Stack.Component(owned.Component)
	if c == nil || !c.HasChart() || owned.Namespace != p.Stack.Namespace {
		return false
	}
	isValues := owned.Kind == object.ConfigMap.Kind && (owned.Name == flux.DefaultsName(c.Name) || owned.Name == flux.SiteName(c.Name))
	return isValues || owned.Group() == flux.OCIRepository.Group()
}

// leftoverNames leaves out the sources and the ConfigMaps that go with a release.
func (p *planner) leftoverNames() (names []string) {
	for _, owned := range p.Leftovers {
		if owned.Kind == flux.HelmRelease.Kind || owned.Namespace != p.Stack.Namespace {
			names = append(names, leftoverName(owned))
		}
	}
	return names
}

func leftoverName(owned record.Owned) string {
	if owned.Kind == flux.HelmRelease.Kind {
		return "the release " + owned.Name
	}
	return owned.String()
}

// checkDeletable refuses what a deletion would not really remove.
func checkDeletable(refs []object.Ref, observed Observed) error {
	for _, ref := range refs {
		live := observed.Objects[ref]
		if owner, isOwned := otherOwner(live); isOwned {
			return hint.Errorf("%s now belongs to %s", ref, owner).WithHint("remove it there")
		}
		if ref.Kind == flux.HelmRelease.Kind && flux.IsSuspended(live) {
			return hint.Errorf("the release %s is suspended, so Flux would delete its HelmRelease and leave all its workloads running", ref.Name).
				WithHint("resume it first: flux resume helmrelease %s -n %s", ref.Name, ref.Namespace)
		}
	}
	return nil
}
