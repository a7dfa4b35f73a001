package change

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/pkg/site"
)

// The kinds of the effects.
const (
	PendingDriver   finding.Kind = "pending-driver"
	RestartsDriver  finding.Kind = "restarts-driver"
	EvictsWorkloads finding.Kind = "evicts-workloads"
	RemovesDriver   finding.Kind = "removes-driver"
	// BreaksDriver is the removal in which a working driver gives way to one that cannot run.
	BreaksDriver  finding.Kind = "breaks-driver"
	UnknownEffect finding.Kind = "unknown-effect"
)

// The kinds of the other consequences that every way of installing asks about.
const (
	// DropsEntries is a site file that lacks entries of the earlier site.
	DropsEntries finding.Kind = "drops-entries"
	// WeakensVerify is a site that drops or changes the signer that it asks for.
	WeakensVerify finding.Kind = "weakens-verify"
	// Uninstalls is the removal of a release.
	Uninstalls finding.Kind = "uninstalls"
)

// IsEffect reports whether f says that the change does something to a driver.
func IsEffect(f finding.Finding) bool {
	return finding.OfKind(PendingDriver, RestartsDriver, EvictsWorkloads, RemovesDriver, BreaksDriver, upgrade.StallsUpgrade)(f)
}

// IsOfSharing reports whether f says that the change has GPUs shared in another way, or in one that cannot work.
func IsOfSharing(f finding.Finding) bool {
	return finding.OfKind(ChangesMIG, RenamesMIGDevices, ChangesTimeSlicing, compat.UnworkableSharing)(f)
}

// group is the nodes with one outcome.
type group struct {
	outcome
	nodes []string
}

func addToGroup(groups []*group, o outcome, name string) []*group {
	if i := slices.IndexFunc(groups, func(g *group) bool { return g.outcome == o }); i >= 0 {
		groups[i].nodes = append(groups[i].nodes, name)
		return groups
	}
	return append(groups, &group{outcome: o, nodes: []string{name}})
}

// describe returns a finding for each group, the gravest first.
func (c *comparison) describe(groups []*group) (findings []finding.Finding) {
	order := []Effect{Remove, Evict, Restart, Pending, Unknown}
	slices.SortStableFunc(groups, func(a, b *group) int { return slices.Index(order, a.effect) - slices.Index(order, b.effect) })
	for _, g := range groups {
		var where any = g.nodes
		if c.NodesUnknown && len(g.nodes) == len(c.nodes) {
			where = "every GPU node"
		}
		f := c.finding(g, where)
		if c.NodesUnknown {
			f.Subjects = g.nodes
		} else {
			f.Nodes = g.nodes
		}
		findings = append(findings, f)
	}
	return findings
}

func (c *comparison) finding(g *group, where any) finding.Finding {
	switch g.effect {
	case Pending:
		const format = "%s, which reaches the driver pod on %s only once you delete it: the operator does not upgrade it by itself"
		return finding.Warningf(PendingDriver, format, g.cause, where)
	case Restart:
		return finding.Warningf(RestartsDriver, "this restarts the driver pod on %s, as %s", where, g.cause)
	case Evict:
		const format = "this restarts the driver pod on %s and evicts their GPU workloads, as %s"
		return finding.Warningf(EvictsWorkloads, format, where, g.cause).Asking()
	case Remove:
		return c.removal(g, where)
	default:
		return finding.Notef(UnknownEffect, "what this does to the driver on %s is not known, as %s", where, g.cause)
	}
}

// removal asks in every case but one: the user has named the nodes, and the cluster shows that no pod uses a GPU there.
func (c *comparison) removal(g *group, where any) finding.Finding {
	format := "this leaves %s without a driver, as %s; "
	if g.comesBack {
		format = "this replaces the driver pod on %s all at once, outside the upgrade flow, where aicr cannot guard it, as %s; "
	}
	f := finding.Warningf(RemovesDriver, format+"that stops any GPU workload there", where, g.cause).Asking()
	pods, known := c.gpuUsersOn(g.nodes)
	f.Workloads = pods
	if known && len(pods) == 0 {
		f.Message = finding.Messagef(format+"no pod uses a GPU there now", where, g.cause)
		f.NeedsConsent = !g.keptOff
	}
	if g.taint != "" {
		f.Severity = finding.Error
		f.Taint = g.taint
		f.Fix = finding.Advise("to keep the driver there, tolerate that taint")
	}
	return f
}

// ofSite returns what an edit gives up of the earlier site, without the user having named it.
func ofSite(edit siteedit.Edited) (findings []finding.Finding) {
	if dropped := siteedit.Strings(edit.Dropped); len(dropped) > 0 {
		// The user agrees to each entry, so this list is never cut short.
		f := finding.Warningf(DropsEntries, "this drops from the recorded site: %s", strings.Join(dropped, ", "))
		findings = append(findings, f.About("", dropped...).Asking())
	}
	if before, after := edit.ReplacedSigner, edit.Site.Verify; before != (site.Signer{}) {
		f := finding.Warningf(WeakensVerify, "the site stops asking for a signature by %s, and accepts any bundle", before)
		f.Subjects = []string{before.String()}
		if after != (site.Signer{}) {
			f = finding.Warningf(WeakensVerify, "the site accepts bundles signed by %s, in place of %s", after, before)
			f.Subjects = []string{before.String(), after.String()}
		}
		findings = append(findings, f.Asking())
	}
	return findings
}

// Reinstall is the finding for a release that had another name, namespace or chart, and that is therefore installed afresh.
func Reinstall(c desired.Component, was desired.Installed) (f finding.Finding, reinstalls bool) {
	reason, reinstalls := c.ReinstallFrom(was)
	return finding.Warningf(Uninstalls, "this uninstalls %s and installs it afresh, as %s", c.Name, reason).About(c.Name).Asking(), reinstalls
}
