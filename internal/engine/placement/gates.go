package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// PassesGate is a toleration that lets a pod onto nodes that are not hardened yet.
	PassesGate finding.Kind = "passes-gate"
	// StrandedGate is a gate on a node that nothing is there to lift.
	StrandedGate finding.Kind = "stranded-gate"
)

// ToleratesGate returns the finding for a workload that tolerates a gate, unless rules state why it may.
func ToleratesGate(w workload.Workload, rules componentspec.Rules, gates scheduling.Gates) (f finding.Finding, found bool) {
	if w.TolerationPath != nil && w.TolerationPath.GateExempt != "" || rules.OtherPods[w.Name] != "" {
		return f, false
	}
	err := gates.Check(w.Spec.TolerationList()...)
	if err == nil {
		return f, false
	}
	return finding.Errorf(PassesGate, "the toleration %s", hint.Cause(err)).About(w.Component, w.Name), true
}

func (e *evaluation) checkGates(r *row) {
	gates := e.Stack.Gates
	f, found := ToleratesGate(r.Workload, r.component.Scheduling, gates)
	if !found {
		return
	}
	c := e.cause(r.Component+gates.Check(r.Spec.TolerationList()...).Error(), f).affects(r, nil)
	fromTemplate := gates.Check(r.Marked.TolerationList()...) != nil
	fromBaseList := r.TolerationPath != nil && r.TolerationPath.Base != nil && gates.Check(*r.TolerationPath.Base...) != nil
	if fromTemplate && !fromBaseList {
		c.Fix.Advice = finding.Messagef("the chart's template adds it; look for a value that turns it off")
	} else {
		c.replaceList(r, componentspec.SafeReplacement(e.withoutWildcards(r), gates))
	}
	for i, g := range e.groups {
		if r.cells[i].State == Lands && slices.ContainsFunc(g.now.Taints, gates.Has) {
			r.cells[i].Fault = true
			c.affects(nil, g)
		}
	}
}

// withoutWildcards returns r's tolerations that pass no gate, and one for each other taint that the wildcard let it past.
func (e *evaluation) withoutWildcards(r *row) []scheduling.Toleration {
	safe := componentspec.Safe(r.Spec.TolerationList(), e.Stack.Gates)
	for i, g := range e.groups {
		if !g.now.HasGPU || r.cells[i].State != Lands {
			continue
		}
		for _, taint := range Lasting(g.now.Taints, e.Stack.Gates) {
			safe = append(safe, scheduling.Additions(safe, []scheduling.Toleration{e.tolerationFor(taint)})...)
		}
	}
	return safe
}

func (e *evaluation) checkStrandedGates() {
	if e.HasLeftovers {
		return
	}
	for _, f := range StrandedGates(e.Nodes, e.Stack.IsStrandedGate) {
		e.report(f)
	}
}

// StrandedGates reports each gate that nodes still have when nothing is there to lift it.
// aicr never lifts a gate itself, since it cannot know that a node is hardened.
func StrandedGates(nodes []node.Node, isStranded func(corev1.Taint) bool) (findings []finding.Finding) {
	byGate := map[string][]string{}
	for _, n := range nodes {
		for _, taint := range n.Taints {
			if isStranded(taint) {
				byGate[taint.ToString()] = append(byGate[taint.ToString()], n.Name)
			}
		}
	}
	for _, gate := range slices.Sorted(maps.Keys(byGate)) {
		gated := slices.Sorted(slices.Values(byGate[gate]))
		f := finding.Errorf(StrandedGate,
			"%s: gated by %s, with nothing left to release it; lift the gate only once the node is hardened", gated, gate)
		f.Taint = gate
		f.Nodes = gated
		f.Fix = finding.Run(slices.Concat([]string{"kubectl", "taint", "nodes"}, gated, []string{gate + "-"})...)
		findings = append(findings, f)
	}
	return findings
}
