package upgrade

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/node"
)

// Outlook is how an upgrade goes.
type Outlook struct {
	// Stalls has at least one for each node that does not finish.
	Stalls []Stall
	Pace
}

// Pace is how long an upgrade takes, and what it costs meanwhile.
type Pace struct {
	// Rounds is how many batches of nodes the operator takes, one after the other.
	Rounds int `json:"rounds"`
	// NodesAtOnce and GPUsAtOnce are the most that it has out of service at a time.
	NodesAtOnce int   `json:"nodesAtOnce"`
	GPUsAtOnce  int64 `json:"gpusAtOnce"`
}

// Forecast plays an upgrade through. nodes are all that have a driver pod, since those that need nothing count towards the limits too.
// guarded says that aicr holds a node that would fail, and retries one that has. A hold of aicr's own is no stall.
func Forecast(nodes []Node, workloads *Workloads, guarded bool) Outlook {
	if stalls := CannotStart(nodes); len(stalls) > 0 {
		return Outlook{Stalls: stalls}
	}

	nodes = Automatic(nodes)
	f := &forecast{workloads: workloads, guarded: guarded, pools: map[string]*pool{}}
	for name, slots := range SlotsOf(nodes) {
		f.pools[name] = &pool{Slots: *slots}
	}
	var waiting []Node
	for _, n := range nodes {
		if f.admit(n) {
			waiting = append(waiting, n)
		}
	}
	if guarded {
		var canaries []Node
		canaries, waiting = splitCanaries(workloads.LeastBusyFirst(waiting))
		f.run(canaries)
	}
	f.run(waiting)

	for _, name := range slices.Sorted(maps.Keys(f.pools)) {
		f.conclude(f.pools[name])
	}
	return f.Outlook
}

// CannotStart returns a stall for each node that needs an upgrade, if any driver pod runs where its DaemonSet would not put one.
// The operator then counts more pods than it expects, and takes no node of any pool.
func CannotStart(nodes []Node) (stalls []Stall) {
	tainted := map[corev1.Taint][]string{}
	for _, n := range nodes {
		for _, taint := range n.Untolerated {
			tainted[taint] = append(tainted[taint], n.Name)
		}
	}
	byText := func(a, b corev1.Taint) int { return cmp.Compare(a.ToString(), b.ToString()) }
	for _, taint := range slices.SortedFunc(maps.Keys(tainted), byText) {
		why := Stall{Cause: Taint, Taint: taint, Detail: taint.ToString() + " on " + some(tainted[taint])}
		if node.IsTransient(taint) {
			why.Cause = TransientTaint
		}
		for _, n := range nodes {
			if n.Need != Nothing && n.Policy.Automatic {
				why.Node = n.Name
				stalls = append(stalls, why)
			}
		}
	}
	return stalls
}

// Obstacles returns why a node would not finish once the operator takes it.
func Obstacles(n Node, workloads *Workloads, spent Spent) []Stall {
	if n.Down {
		return []Stall{{Node: n.Name, Cause: NodeDown}}
	}
	return workloads.Blockers(n, spent)
}

// splitCanaries sets apart the first node of each kind.
func splitCanaries(nodes []Node) (canaries, rest []Node) {
	seen := map[Kind]bool{}
	for _, n := range nodes {
		if seen[n.Kind()] {
			rest = append(rest, n)
		} else {
			canaries = append(canaries, n)
		}
		seen[n.Kind()] = true
	}
	return canaries, rest
}

// forecast is one run of Forecast.
type forecast struct {
	Outlook
	workloads *Workloads
	guarded   bool
	pools     map[string]*pool
}

// pool is the nodes that share an upgrade policy.
type pool struct {
	Slots
	// queue waits for slots, begun has them already, and taken has had them.
	queue, begun, taken []Node
	// stuck keep their slots for good.
	stuck []string
	// down are cordoned or not ready for another reason than the upgrade.
	down []string
	// atOnce is the size of the largest batch.
	atOnce int
}

// admit notes what is in a node's way before its turn comes, and reports whether it waits for one.
func (f *forecast) admit(n Node) bool {
	p := f.pools[n.Policy.Pool]
	obstacles := Obstacles(n, f.workloads, nil)
	recovers := n.Need == Nothing && n.PodReady
	isRetried := f.guarded && n.Need != Nothing && len(obstacles) == 0

	switch {
	case n.HasFailed() && !recovers && !isRetried:
		f.fail(p, n, append(obstacles, Stall{Node: n.Name, Cause: Failed}))
		return false
	case n.HasBegun() && n.Need == Nothing && n.PodFails:
		f.fail(p, n, []Stall{{Node: n.Name, Cause: DriverFails}})
		return false
	case n.HasBegun() && len(obstacles) > 0 && (n.Down || n.AwaitsEviction()):
		f.fail(p, n, obstacles)
		return false
	case n.HasBegun(): // it finishes, and is uncordoned unless it was cordoned before
		if n.IsCordoned() && !n.StaysCordoned {
			p.Unavailable--
		}
		if n.Need != Nothing {
			p.begun = append(p.begun, n)
		}
		return false
	case n.IsUnavailable():
		p.down = append(p.down, n.Name)
	}

	switch {
	case n.Need == Nothing:
	case n.IsHeldByOthers():
		f.Stalls = append(f.Stalls, Stall{Node: n.Name, Cause: Skipped})
	case f.guarded && len(obstacles) > 0:
		f.Stalls = append(f.Stalls, obstacles...)
	default:
		return true
	}
	return false
}

func (f *forecast) fail(p *pool, n Node, why []Stall) {
	p.Take(n)
	p.stuck = append(p.stuck, n.Name)
	f.Stalls = append(f.Stalls, why...)
}

// run adds nodes to their pools' queues, and takes rounds until no pool can take another.
func (f *forecast) run(nodes []Node) {
	for _, n := range nodes {
		p := f.pools[n.Policy.Pool]
		p.queue = append(p.queue, n)
	}
	rounds := 0
	for _, name := range slices.Sorted(maps.Keys(f.pools)) {
		p := f.pools[name]
		own := 0
		if p.addBatch(p.begun) {
			own++
		}
		p.begun = nil
		for isFirst := true; f.round(p, isFirst); isFirst = false {
			own++
		}
		rounds = max(rounds, own)
	}
	f.Rounds += rounds
}

// round takes as many nodes as there are slots, and in the first one also those that are cordoned already.
// A node that finishes gives its slot back, so only one that does not is counted.
func (f *forecast) round(p *pool, isFirst bool) (tookAny bool) {
	free := min(p.Free(), len(p.queue))
	batch := slices.Clone(p.queue[:free])
	p.queue = p.queue[free:]
	if isFirst {
		p.queue = slices.DeleteFunc(p.queue, func(n Node) bool {
			if n.IsCordoned() {
				batch = append(batch, n)
			}
			return n.IsCordoned()
		})
	}

	for _, n := range batch {
		if obstacles := Obstacles(n, f.workloads, nil); len(obstacles) > 0 {
			f.fail(p, n, obstacles)
		}
	}
	return p.addBatch(batch)
}

// addBatch notes a batch of nodes that are out of service together, and reports whether it has any.
func (p *pool) addBatch(batch []Node) bool {
	p.taken = append(p.taken, batch...)
	p.atOnce = max(p.atOnce, len(batch))
	return len(batch) > 0
}

// conclude says why a pool's queue is left, and adds what the pool has out of service.
func (f *forecast) conclude(p *pool) {
	why := Stall{Cause: NoSlot, Detail: some(p.stuck)}
	switch {
	case p.Policy.IsPaused():
		why = Stall{Cause: Paused}
	case len(p.down) > 0 && (len(p.stuck) == 0 || len(p.down) >= p.Policy.UnavailableLimit(p.Nodes)):
		why = Stall{Cause: Unavailable, Detail: some(p.down)}
	}
	for _, n := range p.queue {
		why.Node = n.Name
		f.Stalls = append(f.Stalls, why)
	}

	slices.SortFunc(p.taken, func(a, b Node) int { return cmp.Compare(b.GPUs(), a.GPUs()) })
	for _, n := range p.taken[:p.atOnce] {
		f.NodesAtOnce++
		f.GPUsAtOnce += n.GPUs()
	}
}
