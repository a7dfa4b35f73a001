// Package placement says where pods are scheduled, and what is wrong with that. Workloads and nodes go in, findings come out.
// check gives it rendered charts, status the live workloads, and install what the values alone can tell. It does no I/O.
package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// Input is what is judged.
type Input struct {
	Stack     *desired.Stack
	Workloads []workload.Workload
	Nodes     []node.Node
	// Live holds the cluster's namespaces and RuntimeClasses, where there is a cluster.
	Live map[object.Ref]object.Object
	// GPUNodes, unless nil, says which nodes have a GPU, in place of what their labels show.
	GPUNodes labels.Selector
	// GuessGPUNodes counts undiscovered workers as GPU nodes where no node shows a GPU, as is likely before a first install.
	GuessGPUNodes bool
	// InstalledExclusions are those on record, whose node labels should therefore be in place.
	InstalledExclusions []string
	// HasLeftovers says that releases from an earlier bundle keep running. One of them may be what lifts a gate.
	HasLeftovers bool
}

// Verdict is where the pods go, and what is wrong with that.
type Verdict struct {
	Matrix
	Findings []finding.Finding
	// Holds are the notes of the kind Held.
	Holds []finding.Finding
	// Unlabelled are the GPU nodes that get a driver as soon as NFD and the operator have labelled them.
	Unlabelled []string
}

// evaluation is one run of Evaluate.
type evaluation struct {
	Input
	rows       []*row
	groups     []*group
	nfdWorkers []*row
	// nfdRuns says that some NFD, the bundle's or another, has labelled nodes already.
	nfdRuns bool
	// causes gather the findings, so that one taint gives one finding however many pods it blocks.
	causes []*cause
	byKey  map[causeKey]*cause
	// needed holds each pair of an operand and a workload that it waits for, once their causes know of it.
	needed map[[2]*row]bool
}

// row is one workload, matched against each group of nodes.
type row struct {
	workload.Workload
	component *desired.Component
	matcher   Matcher
	cells     []cell
	// admitted are the selectors that admission adds to its pods.
	admitted []admittedSelector
	// nfdLabel and nfdSetting are what gpuLabel returns for an NFD worker.
	nfdLabel, nfdSetting string
}

// cell is one workload on one group.
type cell struct {
	Cell
	// lasting are the blocking taints that will not go by themselves.
	lasting []corev1.Taint
}

// schedulable reports whether the pod gets there, now or once a gate or a transient taint has gone.
func (c cell) schedulable() bool { return c.State == Lands || c.State == Waiting }

// Evaluate matches every workload against every node.
func Evaluate(in Input) Verdict {
	e := &evaluation{Input: in, byKey: map[causeKey]*cause{}, needed: map[[2]*row]bool{}}
	e.addRows()
	e.findNFDWorkers()
	e.checkNamespaces()
	e.findGPUNodes()
	e.groupNodes()
	e.match()
	e.checkDriverPools()
	for _, r := range e.rows {
		if r.Daemon && r.Class() != scheduling.System {
			e.checkDaemon(r)
		} else {
			e.checkController(r)
		}
		e.checkGates(r)
		e.checkAdmission(r)
		e.checkReboots(r)
	}
	for i := range e.groups {
		e.checkOperands(i)
	}
	e.checkNodeRules()
	e.checkStrandedGates()
	e.checkGuessedTaints()
	e.softenGuesses()
	return Verdict{Matrix: e.matrix(), Findings: e.findings(), Holds: e.holds(), Unlabelled: e.unlabelled()}
}

func (e *evaluation) addRows() {
	for _, w := range e.Workloads {
		if w.Daemon && w.TolerationPath != nil && w.TolerationPath.GateExempt != "" { // its operator adds the gates by itself
			for _, gate := range e.Stack.Gates.All() {
				w.Spec.Tolerate(exists(gate.Core().Key, gate.Core().Effect))
			}
		}
		r := &row{Workload: w, component: e.Stack.Component(w.Component)}
		e.admit(r)
		r.matcher = NewMatcher(r.Spec, r.Daemon)
		e.rows = append(e.rows, r)
	}
}

func (e *evaluation) match() {
	for _, r := range e.rows {
		r.cells = make([]cell, len(e.groups))
		for i, g := range e.groups {
			selected, blocking := r.matcher.Match(g.later)
			lasting := Lasting(blocking, e.Stack.Gates)
			paused := r.Operand != nil && gpuoperator.IsPaused(g.now.Labels[gpuoperator.DeployPrefix+r.Operand.Label])
			state := Lands
			switch {
			case !selected:
				state = NotSelected
			case len(lasting) > 0:
				state = Blocked
			case len(blocking) > 0, paused:
				state = Waiting
			}
			r.cells[i] = cell{Cell{State: state}, lasting}
		}
	}
}

// Lasting returns the taints that stay until someone removes them: those that are neither transient nor a gate.
func Lasting(taints []corev1.Taint, gates scheduling.Gates) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return node.IsTransient(t) || gates.Has(t) })
}
