// Package guard decides the next step of a guarded upgrade: which nodes to hold, to release and to count as proven, and when to stop.
// It goes by the nodes' marks, so that any run can take over from another. The operator does every cordon, eviction and restart.
// It does no I/O.
package guard

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Node is a GPU node, with the diagnosis's verdict on it.
type Node struct {
	diagnosis.Driver
	Verdict diagnosis.Node
}

// Test is how the site's test stands on a canary.
type Test struct {
	Passed, Failed bool
	Says           string
	Evidence       finding.Evidence
}

// Input is one look at the cluster.
type Input struct {
	Now       time.Time
	Nodes     []Node
	Workloads *upgrade.Workloads
	// Behind says that a driver's DaemonSet is seen to lack a change. OperatorTold is when the operator last got one, or started.
	Behind       bool
	OperatorTold time.Time
	// Selector, unless nil, picks the nodes that may be touched.
	Selector labels.Selector
	// HasTest says that the site has one. Tests has the answers for an earlier Decision's ToTest.
	HasTest bool
	Tests   map[string]Test
	// MayRetry are the nodes that had failed before this run began, and that it has not tried again yet.
	MayRetry sets.Set[string]
	// ReplacesPods deletes the failing pod of an outdated driver where the operator does not upgrade by itself.
	ReplacesPods bool
}

// Phase is how the upgrade as a whole stands.
type Phase int

// The phases. Only Busy has anything to write.
const (
	// Idle has no node left to upgrade, and no mark left but for those of a pause.
	Idle Phase = iota
	Busy
	// Blocked has nodes left that cannot go.
	Blocked
	// Failed has stopped at a node, and holds all that have not begun.
	Failed
)

// Decision is what to do next.
type Decision struct {
	Phase Phase
	Edits []Edit
	// Deletes are pods of the operator's that have failed, each as NAMESPACE/NAME, by node.
	Deletes map[string]string
	// ToTest are the canaries on which the site's test is due.
	ToTest []Node
	// WaitsFor, unless "", is what keeps the upgrade from its next node.
	WaitsFor string
	// Failures are the nodes at which it has stopped.
	Failures []string
	// Begun, once it has Failed, are the other nodes that the operator has taken, so that a hold comes too late.
	Begun []string
	// Findings say why it is Blocked, or what has failed that no diagnosis shows.
	Findings []finding.Finding
}

// round is one run of Decide.
type round struct {
	Input
	Decision
	// moving are released and not proven yet. waiting may be released, and left are outdated and not aicr's to release.
	moving, waiting, left []Node
	// canaries and proven have the kinds with such a node.
	canaries, proven sets.Set[upgrade.Kind]
}

// IsNeeded reports whether there is an upgrade to guard, or a mark to clear.
func IsNeeded(drivers []diagnosis.Driver) bool {
	return slices.ContainsFunc(drivers, func(d diagnosis.Driver) bool {
		isDue := d.Need != upgrade.Nothing || d.HasBegun() || d.State() == gpuoperator.UpgradeRequired
		return d.AwaitsGuard() || (d.Pod != "" || d.AwaitsPod) && d.Policy.Automatic && isDue
	})
}

// Decide returns the next step. Once its writes show in the cluster, look again.
func Decide(in Input) Decision {
	r := &round{Input: in, canaries: sets.New[upgrade.Kind](), proven: sets.New[upgrade.Kind]()}
	r.Deletes = map[string]string{}
	if r.awaitsOperator() {
		r.Phase = Busy
		r.WaitsFor = "the operator has not updated the driver's DaemonSet yet"
		return r.Decision
	}

	r.findProofs()
	for _, n := range in.Nodes {
		r.sort(n)
	}
	stalls := upgrade.CannotStart(r.upgradeNodes())
	for _, n := range r.moving {
		r.follow(n, len(stalls) > 0)
	}

	mayGoOn := len(r.Failures) == 0 && len(stalls) == 0
	r.holdBack(mayGoOn)
	if mayGoOn && len(r.Deletes) == 0 && !slices.ContainsFunc(r.Edits, func(e Edit) bool { return !e.Wakes }) {
		r.release()
	}
	r.conclude(stalls)
	return r.Decision
}

// awaitsOperator reports whether the nodes only look as they do because a change has not reached the DaemonSets.
// A setting that the operator ignores never does, so that wait has an end.
func (r *round) awaitsOperator() bool {
	return r.Behind || slices.ContainsFunc(r.Nodes, func(n Node) bool {
		isUnchanged := n.Mark.Replaces != "" && n.Mark.Replaces == n.DaemonSet && r.mayWrite(n)
		isRecent := r.Now.Sub(n.Mark.Since) < diagnosis.OperatorDelay || r.Now.Sub(r.OperatorTold) < diagnosis.OperatorDelay
		return !n.Settled || isUnchanged && isRecent
	})
}

// mayWrite reports whether the guard may write to a node.
func (r *round) mayWrite(n Node) bool {
	return r.isPicked(n) && !n.IsHeldByOthers() && !n.Mark.Paused
}

func (r *round) isPicked(n Node) bool {
	return r.Selector == nil || r.Selector.Matches(labels.Set(n.Labels))
}

func (r *round) findProofs() {
	for _, n := range r.Nodes {
		switch {
		case n.IsHeldByOthers():
		case n.Mark.Step == gpuoperator.Canary:
			r.canaries.Insert(n.Kind())
		case n.isProven():
			r.proven.Insert(n.Kind())
		}
	}
	r.proven = r.proven.Difference(r.canaries)
}

func (n Node) isCurrent() bool { return n.Pod != "" && n.Need == upgrade.Nothing }

func (n Node) isProven() bool {
	return n.Mark.Step == gpuoperator.Proven && n.isCurrent() && n.Mark.Pod == n.Pod && !n.HasBegun()
}

// isStuck reports whether the operator will not come back to an outdated pod by itself.
func (n Node) isStuck() bool {
	return n.Need != upgrade.Nothing && (n.HasFailed() || n.State() == gpuoperator.ValidationRequired)
}

// sort puts a node in its list, and brings its mark in line with what the operator has done.
func (r *round) sort(n Node) {
	step := n.Mark.Step
	isReleased := step.IsUnproven()
	hasNoDriver := n.Verdict.State == diagnosis.Excluded || n.Pod == "" && !n.AwaitsPod && (!isReleased || n.works())

	switch {
	case n.IsHeldByOthers() && step != "":
		r.unmark(n)
	case !r.mayWrite(n):
		if n.Need != upgrade.Nothing && n.Policy.Automatic || isReleased && !n.IsHeldByOthers() {
			r.left = append(r.left, n)
		}
	case hasNoDriver || !n.Policy.Automatic:
		r.unmark(n)
		if r.ReplacesPods && n.Need != upgrade.Nothing && n.Verdict.State == diagnosis.Broken && r.MayRetry.Has(n.Name) {
			r.Deletes[n.Name] = n.Namespace + "/" + n.Pod
		}

	case n.isStuck() && n.HasFailed() && !r.MayRetry.Has(n.Name):
		r.Failures = append(r.Failures, n.Name)
	case n.isStuck() && step == gpuoperator.Held:
		r.waiting = append(r.waiting, n)
	case n.isStuck():
		r.mark(n, gpuoperator.Held)
	case isReleased, n.isProven():
		r.moving = append(r.moving, n)
	case n.HasBegun(), n.isCurrent() && (step == gpuoperator.Proven || n.Mark.OperatorsCordon || r.isUnprovenFirstOfKind(n)):
		r.adopt(n)
	case n.isCurrent():
		r.unmark(n)
	case step != gpuoperator.Held || !n.IsHeld():
		r.mark(n, gpuoperator.Held)
	default:
		r.waiting = append(r.waiting, n)
	}
}

// isUnprovenFirstOfKind reports whether a node is the first of its kind to have the new driver, by another way, and has no GPU yet.
func (r *round) isUnprovenFirstOfKind(n Node) bool {
	if n.works() || n.Down || n.Verdict.State == diagnosis.Waiting || r.proven.Has(n.Kind()) || r.canaries.Has(n.Kind()) {
		return false
	}
	hasOutdated := false
	for _, other := range r.Nodes {
		if other.Kind() == n.Kind() && other.isCurrent() && other.works() {
			return false
		}
		hasOutdated = hasOutdated || other.Kind() == n.Kind() && other.Need != upgrade.Nothing
	}
	return hasOutdated
}

// adopt takes over a node that is on its way without the guard's leave.
func (r *round) adopt(n Node) {
	if r.proven.Has(n.Kind()) || r.canaries.Has(n.Kind()) {
		r.mark(n, gpuoperator.Released)
		return
	}
	r.canaries.Insert(n.Kind())
	r.mark(n, gpuoperator.Canary)
}

func (r *round) mark(n Node, step gpuoperator.Step) {
	r.Edits = append(r.Edits, Edit{Node: n.Node.Node, Mark: marked(n.Node.Node, step)})
}

// unmark also takes a node out of the operator's queue if its change has been undone. The operator would cordon it all the same.
func (r *round) unmark(n Node) {
	if n.Mark.Step == "" {
		return
	}
	edit := Edit{Node: n.Node.Node}
	if n.isCurrent() && n.IsHeldByAicr() && n.State() == gpuoperator.UpgradeRequired {
		edit.State = gpuoperator.UpgradeDone
	}
	r.Edits = append(r.Edits, edit)
}

// upgradeNodes are those that count towards the operator's limits.
func (r *round) upgradeNodes() (nodes []upgrade.Node) {
	for _, n := range r.Nodes {
		if n.Pod != "" || n.Mark.Step != "" {
			nodes = append(nodes, n.Node)
		}
	}
	return nodes
}
