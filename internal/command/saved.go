package command

import (
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/version"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/render/chart"
)

// SavedAge is how old the snapshot or the file of nodes is that stands for a cluster.
const SavedAge finding.Kind = "saved-age"

// staleAfter is the age at which that becomes a warning.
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
	return at
}

// Age says how old what was saved is, if savedAt tells.
func Age(savedAt, now time.Time) []finding.Finding {
	age := max(now.Sub(savedAt), 0)
	switch {
	case savedAt.IsZero():
		return nil
	case age <= staleAfter:
		return []finding.Finding{finding.Notef(SavedAge, "this goes by what was saved %s ago", duration.ShortHumanDuration(age))}
	}
	f := finding.Warningf(SavedAge, "this goes by what was saved %s ago, and misses any taint or node that has come since",
		duration.ShortHumanDuration(age))
	return []finding.Finding{f.WithFix(finding.Advise("save it again"))}
}

// ForNodes returns a renderer for the oldest kubelet among nodes, or the given one if none says its version.
func ForNodes(renderer chart.Renderer, nodes []node.Node) chart.Renderer {
	var oldest string
	var lowest *version.Version
	for _, n := range nodes {
		if v, err := version.ParseSemantic(n.KubeletVersion); err == nil && (lowest == nil || v.LessThan(lowest)) {
			oldest = n.KubeletVersion
			lowest = v
		}
	}
	own, err := chart.Assuming(renderer.Finder, oldest)
	if err != nil {
		return renderer
	}
	own.Assumption += ". That is the lowest kubelet version of the nodes; --kube-version sets another"
	return own
}
