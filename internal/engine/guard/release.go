package guard

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// holdBack holds each node again that has been released, has not begun, and should not any more.
func (r *round) holdBack(mayGoOn bool) {
	hasCanary := sets.New[upgrade.Kind]()
	for _, n := range r.moving {
		if n.Mark.Step == gpuoperator.Canary && (n.HasBegun() || n.Need == upgrade.Nothing) {
			hasCanary.Insert(n.Kind())
		}
	}
	for _, n := range r.moving {
		if n.Need == upgrade.Nothing || n.HasBegun() {
			continue
		}
		mayProceed := r.proven.Has(n.Kind())
		if n.Mark.Step == gpuoperator.Canary { // two runs may each have picked one
			mayProceed = !hasCanary.Has(n.Kind())
			hasCanary.Insert(n.Kind())
		}
		if !mayGoOn || !mayProceed || len(upgrade.Obstacles(n.Node, r.Workloads, nil)) > 0 {
			r.Edits = slices.DeleteFunc(r.Edits, func(e Edit) bool { return e.Node.Name == n.Name })
			r.mark(n, gpuoperator.Held)
		}
	}
	if !mayGoOn {
		r.Edits = slices.DeleteFunc(r.Edits, func(e Edit) bool { return e.Wakes })
	}
}

// release lets no more nodes go than the operator takes at once, so that all the others are still held if this run is killed.
func (r *round) release() {
	slots := upgrade.SlotsOf(upgrade.Automatic(r.upgradeNodes()))
	spent := upgrade.Spent{}
	for _, n := range r.Nodes {
		isMoving := n.Mark.Step == gpuoperator.Canary || n.Mark.Step == gpuoperator.Released && !n.isThrough()
		if pool := slots[n.Policy.Pool]; pool != nil && (n.Pod != "" && n.HasBegun() || isMoving && !n.IsHeld()) {
			pool.Take(n.Node)
			r.Workloads.Spend(n.Node, spent)
		}
	}

	let := func(n upgrade.Node, step gpuoperator.Step) bool {
		pool := slots[n.Policy.Pool]
		if pool.Free() == 0 && !n.IsCordoned() && !n.HasBegun() || len(upgrade.Obstacles(n, r.Workloads, spent)) > 0 {
			return false
		}
		edit := Edit{Node: n.Node, Mark: marked(n.Node, step)}
		if n.HasBegun() {
			edit.State = gpuoperator.UpgradeRequired
		} else {
			pool.Take(n)
		}
		r.Workloads.Spend(n, spent)
		r.Edits = append(r.Edits, edit)
		return true
	}

	queue := r.queue()
	for _, n := range queue {
		if !r.proven.Has(n.Kind()) && !r.canaries.Has(n.Kind()) && let(n, gpuoperator.Canary) {
			r.canaries.Insert(n.Kind())
		}
	}
	for _, n := range queue {
		if len(r.canaries) == 0 && r.proven.Has(n.Kind()) {
			let(n, gpuoperator.Released)
		}
	}
}

// queue has first the nodes that an earlier try has left behind, so that a bad driver stays with them. Last come those that had no
// working GPU before, as they prove nothing.
func (r *round) queue() []upgrade.Node {
	rank := map[string]int{}
	var nodes []upgrade.Node
	for _, n := range r.waiting {
		switch {
		case n.HasBegun(), n.Mark.Tried:
			rank[n.Name] = -1
		case !n.works():
			rank[n.Name] = 1
		}
		nodes = append(nodes, n.Node)
	}
	nodes = r.Workloads.LeastBusyFirst(nodes)
	slices.SortStableFunc(nodes, func(a, b upgrade.Node) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
	return nodes
}

// conclude sets the phase. Once nothing moves, the proofs are kept only for nodes that a later run may release.
func (r *round) conclude(cannotStart []upgrade.Stall) {
	isMoving := slices.ContainsFunc(r.moving, func(n Node) bool { return n.Mark.Step == gpuoperator.Canary || !n.isThrough() })
	isLasting := slices.ContainsFunc(cannotStart, func(s upgrade.Stall) bool { return s.Cause == upgrade.Taint })
	r.Phase = Busy
	switch {
	case len(r.Edits)+len(r.Deletes) > 0:
		return
	case len(r.Failures) > 0:
		r.Phase = Failed
		for _, n := range r.Nodes {
			if n.Policy.Automatic && n.HasBegun() && !n.HasFailed() && !n.isStuck() && !slices.Contains(r.Failures, n.Name) {
				r.Begun = append(r.Begun, n.Name)
			}
		}
		return
	case len(cannotStart) > 0 && !isLasting:
		r.WaitsFor = "the operator takes no node until this taint goes: " + cannotStart[0].Detail
		return
	case isMoving && !isLasting:
		return
	}
	if i := slices.IndexFunc(r.Nodes, r.isWorthWaitingFor); i >= 0 && !isLasting {
		r.WaitsFor = "the operator is still at work on " + r.Nodes[i].Name
		return
	}

	if len(r.waiting) == 0 && !slices.ContainsFunc(r.left, func(n Node) bool { return n.IsHeldByAicr() }) && !isMoving {
		for _, n := range r.moving {
			r.unmark(n)
		}
	}
	switch {
	case len(r.Edits) > 0:
	case len(r.waiting)+len(r.left) == 0 && !isMoving:
		r.Phase = Idle
	default:
		r.explain()
	}
}

// isWorthWaitingFor picks a node that goes on without the guard, and whose end either finishes the upgrade or frees a slot.
func (r *round) isWorthWaitingFor(n Node) bool {
	goesOn := n.Pod != "" && n.Policy.Automatic && n.HasBegun() && !n.HasFailed() && !n.PodFails && !n.Down
	return goesOn && (len(r.waiting) > 0 || r.isPicked(n) && n.Need != upgrade.Nothing)
}

// explain says why the nodes that are left cannot go, unless a budget is about to let one.
func (r *round) explain() {
	isLeft := sets.New[string]()
	var held, paused []string
	var lastMove time.Time
	for _, n := range slices.Concat(r.waiting, r.left, r.moving) {
		lastMove = slices.MaxFunc([]time.Time{lastMove, n.SkipSet, n.UpgradeStateSet}, time.Time.Compare)
		switch isPicked := r.isPicked(n); {
		case isPicked && n.Mark.Paused:
			paused = append(paused, n.Name)
		case isPicked && !n.isThrough():
			isLeft.Insert(n.Name)
		}
		if n.IsHeldByAicr() && !n.Mark.Paused {
			held = append(held, n.Name)
		}
	}

	stalls := upgrade.Forecast(r.upgradeNodes(), r.Workloads, true).Stalls
	stalls = slices.DeleteFunc(stalls, func(s upgrade.Stall) bool { return !isLeft.Has(s.Node) })
	for _, n := range r.waiting {
		own := upgrade.Obstacles(n.Node, r.Workloads, nil)
		mayPass := len(own) > 0 && !slices.ContainsFunc(own, func(s upgrade.Stall) bool { return !s.MayPass })
		if patience := time.Duration(n.Policy.PodDeletion.TimeoutSeconds) * time.Second; mayPass && r.Now.Sub(lastMove) < patience {
			r.WaitsFor = "the PodDisruptionBudget " + own[0].Detail + " has yet to allow the evictions from " + n.Name
			return
		}
	}

	r.Phase = Blocked
	for _, f := range upgrade.Findings("the driver upgrade", stalls) {
		r.Findings = append(r.Findings, f.As(finding.Error))
	}
	resume := finding.Run("aicr", "rollout", "resume")
	if len(paused) > 0 {
		f := finding.Errorf(diagnosis.UpgradeHeld, "the driver upgrade is not finished, as it is paused on %s", paused)
		r.Findings = append(r.Findings, f.OnNodes(paused).WithFix(resume))
	}
	if len(held) > 0 {
		f := finding.Warningf(diagnosis.UpgradeHeld, "aicr holds %s until the upgrade is resumed", held)
		if slices.ContainsFunc(held, isLeft.Has) {
			f.Severity = finding.Error
		}
		r.Findings = append(r.Findings, f.OnNodes(held).WithFix(resume))
	}
	if len(isLeft) > 0 && !slices.ContainsFunc(r.Findings, finding.IsError) {
		f := finding.Errorf(upgrade.StallsUpgrade, "the driver upgrade is not finished on %s", sets.List(isLeft))
		r.Findings = append(r.Findings, f.OnNodes(sets.List(isLeft)).WithFix(finding.Run("aicr", "status")))
	}
}
