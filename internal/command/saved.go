package command

import (
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/version"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/render/chart"
)

// Stale is a snapshot, or a file of nodes, that stands for a cluster and is over a week old.
const Stale finding.Kind = "stale-snapshot"

const staleAfter = 7 * 24 * time.Hour

// SavedAt returns when the target's snapshot or its nodes were saved. It is zero for a live cluster, and where nothing tells.
func (t Target) SavedAt(nodes []node.Node) (at time.Time) {
	for _, n := range nodes {
		if n.LastHeard.After(at) {
			at = n.LastHeard
		}
	}
	if t.Client != nil && at.IsZero() {
		at, _ = t.Client.Taken()
	}
	return at.UTC()
}

// Age words the time since savedAt as kubectl does, like 9d.
func Age(savedAt time.Time) string { return duration.ShortHumanDuration(max(time.Since(savedAt), 0)) }

// WarnIfStale takes what SavedAt returns.
func WarnIfStale(savedAt time.Time) []finding.Finding {
	if savedAt.IsZero() || time.Since(savedAt) <= staleAfter {
		return nil
	}
	f := finding.Warningf(Stale, "this goes by what was saved %s ago, and misses any taint or node that has come since", Age(savedAt))
	return []finding.Finding{f.WithFix(finding.Advise("save it again"))}
}

// DescribeAge adds the age of what a report goes by, if savedAt tells.
func DescribeAge(doc *report.Doc, savedAt time.Time) {
	if !savedAt.IsZero() {
		doc.Text("This goes by what was saved " + Age(savedAt) + " ago, at " + savedAt.Format(time.RFC3339) + ".")
	}
}

// ForNodes returns a renderer for the oldest kubelet among nodes, or the given one if none says its version.
func ForNodes(renderer chart.Renderer, nodes []node.Node) chart.Renderer {
	var oldest node.Node
	var lowest *version.Version
	for _, n := range nodes {
		if v, err := version.ParseSemantic(n.KubeletVersion); err == nil && (lowest == nil || v.LessThan(lowest)) {
			oldest = n
			lowest = v
		}
	}
	own, err := chart.Assuming(renderer.Finder, oldest.KubeletVersion)
	if err != nil {
		return renderer
	}
	own.Assumption += ". That is the lowest kubelet version of the nodes, on " + oldest.Name + "; --kube-version sets another"
	return own
}
