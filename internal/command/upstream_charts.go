package command

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/render/chart"
)

const (
	// UnverifiedCharts are locked, and could not be compared with their source.
	UnverifiedCharts finding.Kind = "unverified-charts"
	// UnpinnedCharts are locked, and nothing compares them when or after the deployer fetches them.
	UnpinnedCharts finding.Kind = "unpinned-charts"
)

// VerifyCharts compares with the lock each chart that tool fetches by its version, and refuses one that has changed.
// It also refuses one that it cannot get, unless it is among those deployed already, the user has said --offline, or a script verifies it.
func (u *Upstream) VerifyCharts(
	ctx context.Context, st *desired.Stack, tool deployer.Tool, deployed []componentspec.Chart,
) (notes []finding.Finding, err error) {
	var charts []componentspec.Chart
	for _, c := range st.Components {
		if c.Chart.IsLocked() && !tool.Pins(c.Chart) && !slices.Contains(charts, c.Chart) {
			charts = append(charts, c.Chart)
		}
	}
	if u == nil || len(charts) == 0 {
		return nil, nil
	}
	finder := u.finder(st.MirrorFolder())
	finder.Preload(ctx, charts)
	var unverified, added []string
	why := "--offline is set"
	for _, c := range charts {
		isNew := !slices.ContainsFunc(deployed, func(old componentspec.Chart) bool {
			return old.Unlocked() == c.Unlocked() && old.UsesOCIRepository() == c.UsesOCIRepository() // another source fetches it anew
		})
		if isNew {
			added = append(added, c.Name)
		}
		_, err := finder.Find(ctx, c)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !errors.Is(err, chart.ErrUnavailable):
			return nil, hint.Errorf("%s", hint.Cause(err)).
				WithHint("install from a mirror that has the locked chart, with the site's flux.chartMirror").
				WithHint("or review the change, run aicr recipe lock --force, and build a new bundle")
		case !tool.RunsInCluster(): // its script verifies each chart as it fetches it
		case u.Offline:
			unverified = append(unverified, c.Name)
		case isNew:
			return nil, hint.Errorf("a locked chart has to be verified before the cluster fetches it: %s", hint.Cause(err)).
				WithHint("run this where the chart's repository can be reached, or add --offline to go ahead unverified")
		default:
			unverified = append(unverified, c.Name)
			why = hint.Cause(err)
		}
	}
	return chartNotes(tool, unverified, added, why), nil
}

func chartNotes(tool deployer.Tool, unverified, added []string, why string) (notes []finding.Finding) {
	if len(unverified) > 0 {
		f := finding.Notef(UnverifiedCharts, "the charts %s were not compared with the lock: %s", unverified, why)
		if tool.MakesHelmReleases() {
			f.Fix = finding.Advise("aicr status compares what Flux has fetched")
		}
		notes = append(notes, f.About("", unverified...))
	}
	if len(added) > 0 && tool.RunsInCluster() && !tool.MakesHelmReleases() {
		const format = "Argo CD fetches the charts %s by version, and reports no digest, so a later change to one goes unseen"
		f := finding.Notef(UnpinnedCharts, format, added).About("", added...)
		notes = append(notes, f.WithFix(finding.Advise("set flux.chartMirror to a registry whose tags cannot be moved")))
	}
	return notes
}
