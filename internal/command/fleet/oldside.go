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
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// RunsOther is a cluster that does not run the old side, so that a rollout does more or less there than the diff says.
const RunsOther finding.Kind = "runs-other"

// Source is where an old site comes from.
type Source string

// The sources, of which the first that has the site counts.
const (
	FromBase     Source = "base"
	FromCluster  Source = "cluster"
	FromExport   Source = "export"
	FromSnapshot Source = "snapshot"
	// NoSiteFiles is an entry without any, whose site no change to the files can reach.
	NoSiteFiles Source = "no-site-files"
	// NoSource leaves the effect unknown.
	NoSource Source = "unknown"
)

// OldSide is what one cluster is compared with.
type OldSide struct {
	// Bundle is zero where aicr has installed none, and where nothing tells.
	Bundle   bundlesource.Origin `json:"bundle,omitzero"`
	SiteFrom Source              `json:"siteFrom"`
	// SiteDiffers says that the new side has another site.
	SiteDiffers bool `json:"siteDiffers"`

	// isReleases says that it is the Helm releases of a cluster with no record, if that has any.
	isReleases bool
}

func (o OldSide) isUnknown() bool {
	return o.SiteFrom == NoSource || o.IsUnknownBundle()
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
func (v view) stored() (record.Record, Source) {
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

// sides makes the two of one cluster. Where the old one is what the cluster or its snapshot runs, the judgement starts from that,
// with its labels and pods, as an install's would.
func (r *forecaster) sides(ctx context.Context, v view) (sides diff.Sides, old OldSide, err error) {
	stored, from := v.stored()
	old.SiteFrom = from
	oldBundle := cmp.Or(r.Old, stored.Source())
	newFlags, oldFlags := v.siteFlags(siteFiles(v.Cluster)), &siteedit.Flags{}
	baseFiles := r.baseFiles(v.Name)
	hasOnlyReleases := v.reader != nil && from != FromExport && !stored.Exists()
	if hasOnlyReleases && (oldBundle == nil || len(baseFiles) == 0) {
		old.isReleases = true
		sides, err = diff.ClusterSides(ctx, v.reader, v.recorded, r.New, newFlags)
		return sides, old, err
	}

	if oldBundle != nil {
		old.Bundle = oldBundle.Origin
	}
	oldBundle = cmp.Or(oldBundle, r.New)
	oldSite := stored.Site
	switch {
	case len(baseFiles) > 0:
		old.SiteFrom = FromBase
		oldFlags = v.siteFlags(baseFiles)
		edited, err := oldFlags.Apply(stored.Recorded(), oldBundle.Bundle)
		if err != nil {
			return sides, old, fmt.Errorf("--base: %w", err)
		}
		oldSite = edited.Site
		if !stored.Exists() { // what the new files leave out of it is then dropped, or kept, as from a record
			stored.Site = oldSite
		}
	case from == NoSource:
		oldFlags = newFlags
	}

	runsIt := v.recorded.IsSameStack(record.Record{State: record.State{Bundle: old.Bundle}, Site: oldSite})
	if v.recorded.Exists() && runsIt {
		sides, err = diff.ClusterSides(ctx, v.reader, v.recorded, r.New, newFlags)
	} else {
		sides, err = diff.FillSides(stored, oldBundle, r.New, oldFlags, newFlags)
		sides.Findings = append(sides.Findings, v.whyNotWhatRuns(old)...)
	}
	if err != nil {
		return sides, old, err
	}
	if len(baseFiles) > 0 && !isSameFile(r.Base.Path(), v.fleet.File.Path()) && slices.EqualFunc(baseFiles, newFlags.Files, isSameFile) {
		f := finding.Warningf(diff.Compared, "the base names the very same site files, so a change to those does not show")
		sides.Findings = append(sides.Findings, f.WithFix(finding.Advise("give --base the fleet file in a checkout of the base branch")))
	}
	old.SiteDiffers = !bytes.Equal(sides.Old.Stack.Site.Marshal(), sides.New.Stack.Site.Marshal())
	return sides, old, nil
}

// whyNotWhatRuns says how far an old side holds that is not seen to run.
func (v view) whyNotWhatRuns(old OldSide) (findings []finding.Finding) {
	unknown := func(what, fix string) {
		f := finding.Warningf(change.UnknownEffect, "nothing shows which %s it has now, so what a change to that does is unknown", what)
		findings = append(findings, f.WithFix(finding.Advise("%s, or give its entry a snapshot in place of nodes", fix)))
	}
	if v.passedOver != nil {
		const format = "it could not be asked, so only its files count: %s"
		findings = append(findings, finding.Warningf(diff.Compared, format, hint.Cause(v.passedOver)))
	}
	if old.SiteFrom == NoSource {
		unknown("site", "add --base with the fleet file from before the change")
	}
	if old.SiteFrom == NoSiteFiles {
		findings = append(findings, finding.Notef(diff.Compared, "it has no site file, and nothing shows its record, so its site counts as empty"))
	}
	if old.IsUnknownBundle() {
		unknown("bundle", "name the old bundle before the new one")
	}
	if v.reader != nil {
		const text = "it was last seen with another bundle or site than the old side has, so a rollout may do more there than this says"
		fix := finding.Advise("roll the old side out, and take its snapshot again; with one bundle and no --base, this compares with what it has")
		findings = append(findings, finding.Warningf(RunsOther, text).WithFix(fix))
	}
	return findings
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
