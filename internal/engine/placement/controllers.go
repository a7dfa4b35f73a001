package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/pkg/scheduling"
)

// NoNode is a controller or a hook that has no node at all, or a selector that matches no GPU node.
const NoNode finding.Kind = "no-node"

// none is the index of no group.
const none = -1

func first(found, next int) int {
	if found == none {
		return next
	}
	return found
}

// checkController wants one node, any at all.
func (e *evaluation) checkController(r *row) {
	cheapest := none
	expiring := none
	gated := none
	onLeavingNode := false
	for i, cell := range r.cells {
		g := e.groups[i]
		switch {
		case g.now.IsWindows() && r.Spec.NodeSelector[corev1.LabelOSStable] != "windows":
		case slices.ContainsFunc(g.now.Taints, node.IsLeaving):
			onLeavingNode = onLeavingNode || cell.schedulable()
		case cell.State == Lands && len(r.matcher.expiring(g.later)) > 0:
			expiring = first(expiring, i)
		case cell.State == Waiting && r.liftsGates() && slices.ContainsFunc(g.now.Taints, e.Stack.Gates.Has):
			gated = first(gated, i)
		case cell.schedulable():
			return
		case cell.State == Blocked && (cheapest == none || cost(cell, g) < cost(r.cells[cheapest], e.groups[cheapest])):
			cheapest = i
		}
	}
	switch {
	case expiring != none:
		r.cells[expiring].Fault = e.checkExpiry(r, e.groups[expiring])
	case cheapest != none:
		r.cells[cheapest].Fault = true
		for _, taint := range r.cells[cheapest].lasting {
			e.blockedBy(taint, r, e.groups[cheapest], scheduling.System)
		}
	case gated != none:
		r.cells[gated].Fault = true
		e.everyNodeIsGated(r, e.groups[gated])
	case !onLeavingNode: // otherwise its nodes are being replaced
		e.selectsNothing(r, unmetRequirements(r, e.groups), "no node")
	}
}

func (r *row) liftsGates() bool { return len(r.component.Scheduling.GatePaths) > 0 }

// hasNoNode reports whether a controller can be scheduled nowhere.
func (r *row) hasNoNode() bool { return !slices.ContainsFunc(r.cells, cell.schedulable) }

// cost ranks where a controller had best go: past the fewest taints, off the GPUs, and off the control plane.
func cost(cell cell, g *group) int {
	cost := 4 * len(cell.lasting)
	if g.now.HasGPU {
		cost += 2
	}
	if slices.ContainsFunc(cell.lasting, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node-role.kubernetes.io/") }) {
		cost++
	}
	return cost
}

func (e *evaluation) everyNodeIsGated(r *row, g *group) {
	gate := g.now.Taints[slices.IndexFunc(g.now.Taints, e.Stack.Gates.Has)]
	f := finding.Errorf(NoNode, "every node is gated, so the operator that lifts the gate has nowhere to run")
	f.Taint = gate.ToString()
	e.cause("gated", f).affects(r, g).replaceList(r, append(r.Spec.TolerationList(), exists(gate.Key, gate.Effect)))
}
