package guard

import (
	"slices"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Edit is one write to a node.
type Edit struct {
	Node node.Node
	// Mark takes the place of the node's, and the skip label follows it. The zero Mark removes both.
	Mark gpuoperator.Mark
	// State, unless "", puts the node back to that state of the operator's.
	State string
	// Wakes flips the skip label between "false" and none, which mean the same. The operator looks again when the label changes,
	// and otherwise only every two minutes.
	Wakes bool
}

// Ref names the node.
func (e Edit) Ref() object.Ref { return object.Node.In("", e.Node.Name) }

// Patch returns the merge patch. It fails if the node has changed since it was read.
func (e Edit) Patch() values.Map {
	n := e.Node
	change := n.Remark(e.Mark)
	if e.Wakes {
		change.Labels[gpuoperator.SkipLabel] = nil
		if n.Labels[gpuoperator.SkipLabel] != "false" {
			change.Labels[gpuoperator.SkipLabel] = new("false")
		}
	}
	if e.State != "" {
		change.Labels[gpuoperator.UpgradeStateLabel] = &e.State
		change.Annotations[gpuoperator.ValidationStartAnnotation] = nil // the next driver gets its own time
	}

	// The operator notes a cordon only when it first finds the node outdated, and would lift one that came during the hold.
	if n.IsHeldByAicr() && !e.Mark.Holds() && n.Labels[gpuoperator.UpgradeStateLabel] == gpuoperator.UpgradeRequired {
		change.Annotations[gpuoperator.StaysCordonedAnnotation] = nil
		if n.IsCordoned() && !n.Mark.OperatorsCordon && e.State != gpuoperator.UpgradeDone {
			change.Annotations[gpuoperator.StaysCordonedAnnotation] = new("true")
		}
	}
	return values.Map{"metadata": values.Map{"resourceVersion": n.ResourceVersion, "labels": change.Labels, "annotations": change.Annotations}}
}

// marked returns the node's mark at another step. A node without one gets what has to be remembered of it.
func marked(n node.Node, step gpuoperator.Step) gpuoperator.Mark {
	m := n.Mark
	if m.Step == "" && !n.IsHeld() {
		m.Skip = n.Labels[gpuoperator.SkipLabel]
	}
	if m.Step == "" {
		m.GPUs = n.OfferedGPUs()
		m.Sharing = gpuoperator.SharingOf(n.Labels)
		m.Product = n.Labels[node.ProductLabel]
	}
	wasRetried := n.IsCordoned() && !n.StaysCordoned && n.Labels[gpuoperator.UpgradeStateLabel] == gpuoperator.UpgradeRequired
	m.OperatorsCordon = wasRetried && (m.OperatorsCordon || !m.Holds())
	m.Tried = m.Tried && step != gpuoperator.Proven || step.IsUnproven()
	m.Step = step
	m.Replaces = ""
	m.Since = time.Time{}
	m.Pod = ""
	return m
}

// Hold holds the named nodes, before a change to their drivers is written. now is the same for each call about one change.
func Hold(drivers []diagnosis.Driver, names []string, now time.Time) (edits []Edit) {
	now = now.UTC().Truncate(time.Second)
	for _, d := range drivers {
		isHeld := d.IsHeld() && d.Mark.Step == gpuoperator.Held && d.Mark.Since.Equal(now) && d.Mark.Replaces == d.DaemonSet
		if _, isNamed := slices.BinarySearch(names, d.Name); !isNamed || isHeld || d.IsHeldByOthers() {
			continue
		}
		m := marked(d.Node.Node, gpuoperator.Held)
		if offered := d.OfferedGPUs(); offered > 0 && !m.Tried {
			m.GPUs = offered
			m.Sharing = gpuoperator.SharingOf(d.Labels)
		}
		m.Replaces = d.DaemonSet
		m.Since = now
		edits = append(edits, Edit{Node: d.Node.Node, Mark: m})
	}
	return edits
}

// Pause holds nodes until Unpause. One that has begun goes on to its end.
func Pause(drivers []diagnosis.Driver) (edits []Edit) {
	for _, d := range drivers {
		if d.IsHeldByOthers() || d.IsHeld() && d.Mark.Paused {
			continue
		}
		m := d.Mark
		switch m.Step {
		case "", gpuoperator.Proven: // a proof is of no use after the change that may come
			m = marked(d.Node.Node, gpuoperator.Held)
		case gpuoperator.Canary, gpuoperator.Released:
			m = marked(d.Node.Node, m.Step)
		case gpuoperator.Held:
		}
		m.Replaces = d.DaemonSet
		m.Paused = true
		edits = append(edits, Edit{Node: d.Node.Node, Mark: m})
	}
	return edits
}

// Unpause hands paused nodes to the guard. They stay held until that releases them.
func Unpause(drivers []diagnosis.Driver) (edits []Edit) {
	for _, d := range drivers {
		if !d.Mark.Paused {
			continue
		}
		m := d.Mark
		m.Paused = false
		if d.Need != upgrade.Nothing && !d.HasBegun() {
			m.Step = gpuoperator.Held
		}
		edits = append(edits, Edit{Node: d.Node.Node, Mark: m})
	}
	return edits
}
