package fleet

import (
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
	// NotChecked counts the clusters with an error.
	NotChecked int `json:"notChecked"`
}

func (t *Totals) count(c ClusterForecast) {
	t.Clusters++
	t.Nodes += c.Nodes
	t.add(c.Drivers)
	if !c.WasChecked() {
		t.NotChecked++
		return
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
	// Unknown counts the clusters that those leave out, since nothing says what they run now.
	Unknown int `json:"unknown"`
}

func (t *DriverTotals) add(d *change.Drivers) {
	if d == nil || len(d.Unknown) > 0 {
		t.Unknown++
		return
	}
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
