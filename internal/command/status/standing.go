package status

import (
	"slices"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// Standing is what a cluster shows of the bundle and the site on its record.
type Standing string

// The standings.
const (
	// Healthy proves them. A node that is down, an operand that no GPU depends on and a mere pause do not count against that.
	Healthy Standing = "healthy"
	// Failing makes them no way back.
	Failing Standing = "failing"
	// Unsettled is a cluster that is on its way to them, or has drifted from them.
	Unsettled Standing = "unsettled"
	// Unseen is a cluster of whose GPU nodes too little could be seen.
	Unseen Standing = "unseen"
)

func isOnTrial(n node.Node) bool {
	return n.Mark.Step.IsUnproven()
}

// HasHolds reports whether any node awaits the guard.
func (r *Report) HasHolds() bool { return r.hasHolds }

// IsChanging reports whether something has yet to bring the cluster to its record. A node may be broken all the same.
func (r *Report) IsChanging() bool {
	isUnready := func(release health.ReleaseStatus) bool { return release.State != flux.Ready }
	isDrift := func(f finding.Finding) bool { return f.Kind == plan.Drifted && finding.IsError(f) }
	return r.onTrial || r.Upgrade != nil || r.driversAreOutdated ||
		slices.ContainsFunc(r.Releases, isUnready) || slices.ContainsFunc(r.Findings, isDrift)
}

// Standing judges a report that has a record.
func (r *Report) Standing() Standing {
	up := map[diagnosis.State]int{}
	down := 0
	for _, n := range r.Nodes {
		if n.Link == "node" {
			down++
		} else {
			up[n.State]++
		}
	}
	works := r.GPUNodes[diagnosis.Working]+up[diagnosis.Degraded] > 0
	hasFailed := func(release health.ReleaseStatus) bool { return release.State == flux.Failed }
	isOperatorFault := func(f diagnosis.Fault) bool { return len(f.Nodes) == 0 }
	lacksPods := func(f finding.Finding) bool {
		return f.Kind == health.NotReady && finding.IsError(f) || f.Kind == diagnosis.StillStarting
	}
	switch {
	case up[diagnosis.Broken] > 0, slices.ContainsFunc(r.Releases, hasFailed), slices.ContainsFunc(r.Faults, isOperatorFault):
		return Failing
	case r.IsChanging(), up[diagnosis.Starting] > 0:
		return Unsettled
	case down == 0 && slices.ContainsFunc(r.Findings, lacksPods): // a node that is down has unready pods
		return Unsettled
	case !works && up[diagnosis.Unchecked] > 0:
		return Unseen
	case !works && down+up[diagnosis.Waiting] > 0:
		return Unsettled
	}
	return Healthy
}
