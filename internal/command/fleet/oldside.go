package fleet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/site"
)

const (
	// RunsOther is a cluster that does not run the old side, so that a rollout does more or less there than the diff says.
	RunsOther finding.Kind = "runs-other"
	// Moves is an entry that now leads to another cluster, namespace or folder.
	Moves finding.Kind = "entry-moves"
)

// SiteSource is where an old site comes from.
type SiteSource string

// The sources, of which the first that has the site counts.
const (
	FromBase     SiteSource = "base"
	FromCluster  SiteSource = "cluster"
	FromExport   SiteSource = "export"
	FromSnapshot SiteSource = "snapshot"
	// NoSiteFiles is an entry without any, whose site no change to the files can reach.
	NoSiteFiles SiteSource = "no-site-files"
	// NoSource leaves the effect unknown.
	NoSource SiteSource = "unknown"
)

// OldSide is what one cluster is compared with.
type OldSide struct {
	// Bundle is zero where aicr has installed none, and where nothing tells.
	Bundle   bundlesource.Origin `json:"bundle,omitzero"`
	SiteFrom SiteSource          `json:"siteFrom"`
	// SiteDiffers says that the new side has another site.
	SiteDiffers bool `json:"siteDiffers"`

	// isReleases says that it is the Helm releases of a cluster with no record, if that has any.
	isReleases bool
	// isNotWhatRuns says that the cluster has another bundle or site, or that its entry now leads elsewhere.
	isNotWhatRuns bool
}

// IsUnknown reports whether a rollout may start from something else than this.
func (o OldSide) IsUnknown() bool {
	return o.SiteFrom == NoSource || o.IsUnknownBundle() || o.isNotWhatRuns
}

// IsUnknownBundle reports whether nothing has told which bundle the cluster runs, or that it runs none.
func (o OldSide) IsUnknownBundle() bool { return o.Bundle.Identity == "" && !o.isReleases }

// baseFiles returns the site files that a cluster has in the base, if any.
func (r *forecaster) baseFiles(name string) []string {
	if r.Base == nil {
		return nil
	}
	c, _ := r.Base.Named(name)
	return siteFiles(c)
}

// stored returns the latest record of the cluster that there is to be had. An export is written with each rollout, and a snapshot is not.
func (v view) stored() (record.Record, SiteSource) {
	switch {
	case v.target().IsLive():
		return v.recorded, FromCluster
	case v.hasExport:
		return v.exported, FromExport
	case v.reader != nil:
		return v.recorded, FromSnapshot
	case len(siteFiles(v.Cluster)) == 0:
		return v.recorded, NoSiteFiles
	}
	return v.recorded, NoSource
}

// sides fills the old and the new side of one cluster's diff.
func (r *forecaster) sides(ctx context.Context, v view) (sides diff.Sides, old OldSide, err error) {
	stored, from := v.stored()
	newFlags := v.siteFlags(siteFiles(v.Cluster))
	baseFiles := r.baseFiles(v.Name)
	hasOnlyReleases := v.reader != nil && from != FromExport && !stored.Exists()
	if hasOnlyReleases && (r.Old == nil || len(baseFiles) == 0) {
		adopts := v.Export == "" // an export takes a release's name from the site alone
		sides, err = diff.ReleaseSides(ctx, v.reader, v.recorded, r.New, newFlags, adopts)
		return sides, OldSide{SiteFrom: from, isReleases: true}, err
	}
	was, err := r.oldStack(v, newFlags)
	if err != nil {
		return sides, old, err
	}
	if v.recorded.Exists() && v.recorded.HasStack(was.Bundle, was.site) {
		// The judgement then starts from its labels and pods, as an install's would.
		sides, err = diff.ClusterSides(ctx, v.reader, v.recorded, r.New, newFlags)
	} else {
		if !stored.Exists() { // what the new files leave out of the old site is then dropped, or kept, as from a record
			stored.Site = was.site
		}
		sides, err = diff.FillSides(stored, was.bundle, r.New, was.flags, newFlags)
		sides.Findings = append(sides.Findings, v.whyNotWhatRuns(was)...)
	}
	if err != nil {
		return sides, old, err
	}
	if len(baseFiles) > 0 && !isSameFile(r.Base.Path(), v.fleet.File.Path()) && slices.EqualFunc(baseFiles, newFlags.Files, isSameFile) {
		f := finding.Warningf(diff.Compared, "the base names the very same site files, so a change to those does not show")
		sides.Findings = append(sides.Findings, f.WithFix(finding.Advise("give --base the fleet file in a checkout of the base branch")))
	}
	was.SiteDiffers = !bytes.Equal(sides.Old.Stack.Site.Marshal(), sides.New.Stack.Site.Marshal())
	return sides, was.OldSide, nil
}

// oldStack is an old side with what it is made from. Where a part is unknown, the new side's stands in for it.
type oldStack struct {
	OldSide
	bundle *bundlesource.Source
	flags  *siteedit.Flags
	// site is what flags make of the stored one.
	site site.Site
}

func (r *forecaster) oldStack(v view, newFlags *siteedit.Flags) (oldStack, error) {
	stored, from := v.stored()
	old := oldStack{OldSide: OldSide{SiteFrom: from}, bundle: r.New, flags: &siteedit.Flags{}, site: stored.Site}
	if known := cmp.Or(r.Old, stored.Source()); known != nil {
		old.bundle = known
		old.Bundle = known.Origin
	}
	switch baseFiles := r.baseFiles(v.Name); {
	case len(baseFiles) > 0:
		old.SiteFrom = FromBase
		old.flags = v.siteFlags(baseFiles)
		edited, err := old.flags.Apply(stored.Recorded(), old.bundle.Bundle)
		if err != nil {
			return old, fmt.Errorf("--base: %w", err)
		}
		old.site = edited.Site
	case from == NoSource:
		old.flags = newFlags
	}
	return old, nil
}

// whyNotWhatRuns says, of an old side that no record shows to be running, what is unknown about it or differs.
func (v view) whyNotWhatRuns(old oldStack) (findings []finding.Finding) {
	unknown := func(what, fix string) {
		f := finding.Warningf(change.UnknownEffect, "nothing shows which %s it has now, so what a change to that does is unknown", what)
		findings = append(findings, f.WithFix(finding.Advise("%s, or give its entry a snapshot in place of nodes", fix)))
	}
	if v.ignoredFailure != nil {
		const format = "it could not be asked, so only its files count: %s"
		findings = append(findings, finding.Warningf(diff.Compared, format, hint.Cause(v.ignoredFailure)))
	}
	if old.SiteFrom == NoSource {
		unknown("site", "add --base with the fleet file from before the change")
	}
	if old.SiteFrom == NoSiteFiles {
		const message = "it has no site file, and nothing shows its record, so its site counts as empty"
		findings = append(findings, finding.Notef(diff.Compared, message))
	}
	if old.IsUnknownBundle() {
		unknown("bundle", "name the old bundle before the new one")
	}
	switch stored, from := v.stored(); {
	case from == NoSource, from == NoSiteFiles, old.IsUnknownBundle():
	case !stored.HasStack(old.Bundle, old.site):
		const format = "its %s has another bundle or site than the old side, so what a rollout does there is unknown"
		fix := finding.Advise("to compare with what it has, give one bundle and no --base; if the old side has been rolled out since, " +
			"run aicr fleet snapshot")
		where := map[SiteSource]string{FromCluster: "record", FromExport: "export", FromSnapshot: "snapshot"}[from]
		findings = append(findings, finding.Warningf(RunsOther, format, where).WithFix(fix))
	case v.reader != nil:
		findings = append(findings, finding.Warningf(diff.Compared, "its snapshot does not show the last export, so only its nodes count"))
	}
	return findings
}

// moves reports what the change does to where the cluster has its stack from. No forecast covers that.
func (r *forecaster) moves(v view) ([]finding.Finding, error) {
	findings, err := export.ChangeOfDeployer(v.Export, v.Deployer, v.Namespace)
	if r.Base == nil || len(findings) > 0 {
		return findings, err
	}
	was, found := r.Base.Named(v.Name)
	note := func(field, before, after string) {
		if found && before != after {
			const format = "its entry's %s changes from %q to %q, and what that does is unknown"
			findings = append(findings, finding.Warningf(Moves, format, field, before, after))
		}
	}
	note("export", r.Base.Relative(was.Export), v.fleet.File.Relative(v.Export))
	note("namespace", was.Namespace, v.Namespace)
	if was.Context != "" && v.Context != "" { // one that comes or goes only changes whether the cluster is watched
		note("context", was.Context, v.Context)
	}
	return findings, err
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
