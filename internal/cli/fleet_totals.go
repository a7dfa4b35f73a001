package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/bundlesource"
)

// totals are the rows from which a reviewer decides: what has changed, and what that does to drivers and workloads.
func (r *forecastReport) totals() (rows [][]string) {
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	addUnlessNone := func(label string, count fleet.Count, noun string) {
		if count.Total > 0 {
			add(label, count.Of(noun))
		}
	}
	t := r.Totals
	isDiff := slices.ContainsFunc(r.Clusters, func(c fleet.ClusterForecast) bool { return c.Diff != nil })
	add("Clusters", fmt.Sprintf("%d, with %s", t.Clusters, report.Count(t.Nodes, "node")))
	add("Snapshots", r.ages())
	if isDiff {
		add("Bundle", r.bundleChanges())
		add("Charts", report.Some(r.distinctChanges(diff.Components, diff.Change.String), 4))
		add("Sites changed", r.siteChanges())
	}
	if !isDiff && t.Unknown == t.Clusters {
		add("Driver restarts", "unknown; aicr fleet diff counts them")
	} else {
		add("Driver restarts", t.Restarts.AtLeast("node", t.Unknown))
		add("Evictions", t.Evictions.AtLeast("node", t.Unknown))
		add("Left without a driver", t.Lost.AtLeast("node", t.Unknown))
		add("GPU pods stopped", t.StoppedPods.AtLeast("pod", t.PodsUnknown))
	}
	addUnlessNone("Stalled", t.Stalled, "node")
	addUnlessNone("Pending", t.Pending, "node")
	add("Other restarts", report.Some(r.distinctChanges(diff.Restarts, func(c diff.Change) string { return "pods of " + c.Component }), 4))
	add("Findings", t.Errors.Of("finding"))
	addUnlessNone("Warnings", t.Warnings, "warning")
	if t.NotChecked > 0 {
		add("Not checked", report.Count(t.NotChecked, "cluster"))
	}
	return rows
}

// ages is "" where every cluster was asked itself.
func (r *forecastReport) ages() string {
	var saved []time.Time
	undated := 0
	for _, c := range r.Clusters {
		switch {
		case !c.Taken.IsZero():
			saved = append(saved, c.Taken)
		case !c.IsLive && c.Nodes > 0:
			undated++
		}
	}
	var parts []string
	if len(saved) > 0 {
		oldest := slices.MinFunc(saved, time.Time.Compare)
		parts = append(parts, fmt.Sprintf("%d, up to %s old (%s)", len(saved), command.Age(oldest), oldest.Format(time.DateOnly)))
	}
	if undated > 0 {
		parts = append(parts, fmt.Sprintf("%d of unknown age", undated))
	}
	return strings.Join(parts, "; ")
}

func (r *forecastReport) bundleChanges() string {
	var texts []string
	clusters := map[string]int{}
	for _, c := range r.Clusters {
		text := bundlesource.ShortIdentity(c.Old.Bundle.Identity) + " → " + bundlesource.ShortIdentity(r.bundle.Identity)
		switch {
		case c.Diff == nil:
			continue
		case c.Old.IsUnknownBundle():
			text = "unknown"
		case c.Old.Bundle.Identity == "":
			text = "the first"
		case c.Old.Bundle.Identity == r.bundle.Identity:
			text = "unchanged"
		}
		clusters[text]++
		if clusters[text] == 1 {
			texts = append(texts, text)
		}
	}
	if len(texts) > 1 {
		for i, text := range texts {
			texts[i] += " in " + report.Count(clusters[text], "cluster")
		}
	}
	return r.bundle.Name + ": " + report.Some(texts, 4)
}

func (r *forecastReport) siteChanges() string {
	var changed, parts []string
	unknown := 0
	for _, c := range r.Clusters {
		if c.Old.SiteDiffers {
			changed = append(changed, c.Name)
		} else if c.Old.SiteFrom == fleet.NoSource || c.Diff == nil {
			unknown++
		}
	}
	if len(changed) > 0 {
		parts = append(parts, report.Some(changed, 8))
	}
	if unknown > 0 {
		parts = append(parts, "unknown for "+report.Count(unknown, "cluster"))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, "; ")
}

// distinctChanges words the changes of one kind in all clusters, each text once.
func (r *forecastReport) distinctChanges(kind diff.Kind, word func(diff.Change) string) (texts []string) {
	for _, c := range r.Clusters {
		for _, change := range changesOf(c) {
			if change.Kind == kind && !slices.Contains(texts, word(change)) {
				texts = append(texts, word(change))
			}
		}
	}
	return texts
}
