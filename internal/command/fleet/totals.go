package fleet

import (
	"slices"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// Totals are over all clusters.
type Totals struct {
	Clusters int `json:"clusters"`
	Nodes    int `json:"nodes"`
	DriverTotals
	// Errors and Warnings are counted in each cluster that has them.
	Errors   Count `json:"findings"`
	Warnings Count `json:"warnings"`
	// NotChecked counts the clusters that could not be checked or compared.
	NotChecked int `json:"notChecked"`
	// Changed counts those in which a diff finds any change, and Asks those in which an install would ask first.
	Changed int `json:"changed"`
	Asks    int `json:"asks"`
}

func (t *Totals) count(c ClusterForecast) {
	t.Clusters++
	t.Nodes += c.Nodes
	t.add(c.Drivers, c.isUnknown())
	if !c.WasChecked() {
		t.NotChecked++
		return
	}
	if c.Diff != nil && (c.Diff.Fails(false) || c.Old.SiteDiffers) {
		t.Changed++
	}
	if slices.ContainsFunc(c.Findings, func(f finding.Finding) bool { return f.NeedsConsent }) {
		t.Asks++
	}
	t.Errors.add(len(finding.Select(c.Findings, finding.IsError)))
	t.Warnings.add(len(finding.Select(c.Findings, finding.IsWarning)))
}

// DriverTotals count nodes.
type DriverTotals struct {
	Pending   Count `json:"pending"`
	Restarts  Count `json:"restarts"`
	Evictions Count `json:"evictions"`
	Lost      Count `json:"lost"`
	Stalled   Count `json:"stalled"`
	// Unknown counts the clusters in which there may be more, since nothing says all that they run now.
	Unknown int `json:"unknown"`
	// StoppedPods counts the pods with a GPU that are evicted or lose their driver, and PodsUnknown the clusters that do not show theirs.
	StoppedPods Count `json:"stoppedPods"`
	PodsUnknown int   `json:"podsUnknown"`
}

// add counts one cluster. d may be nil only if isUnknown.
func (t *DriverTotals) add(d *change.Drivers, isUnknown bool) {
	if isUnknown {
		t.Unknown++
	}
	if isUnknown || d.PodsUnknown {
		t.PodsUnknown++
	}
	if d == nil {
		return
	}
	t.StoppedPods.add(d.StoppedPods)
	t.Pending.add(len(d.Pending))
	t.Restarts.add(len(d.Restarts))
	t.Evictions.add(len(d.Evictions))
	t.Lost.add(len(d.Lost))
	t.Stalled.add(len(d.Stalled))
}

// Count is a number of things, and of the clusters that have any.
type Count struct {
	Total    int `json:"total"`
	Clusters int `json:"clusters"`
}

// add counts one cluster's things.
func (c *Count) add(n int) {
	c.Total += n
	c.Clusters += min(n, 1)
}

// Of words the count, like "3 nodes in 2 clusters".
func (c Count) Of(noun string) string {
	if c.Total == 0 {
		return "none"
	}
	return report.Count(c.Total, noun) + " in " + report.Count(c.Clusters, "cluster")
}

// AtLeast is Of where some clusters may have more. It never says "none" then.
func (c Count) AtLeast(noun string, unknownClusters int) string {
	unknown := "unknown for " + report.Count(unknownClusters, "cluster")
	switch {
	case unknownClusters == 0:
		return c.Of(noun)
	case c.Total == 0:
		return unknown
	}
	return c.Of(noun) + "; beyond that " + unknown
}
