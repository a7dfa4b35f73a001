package placement

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// group is a set of nodes that no workload can tell apart, so that one of them is matched for all.
type group struct {
	names []string
	// now is the first node as it is, and later as it will be once NFD, the operator and the site have labelled it.
	now, later node.Node
	excluded   bool
	// unprotected says that the site excludes the nodes, and that operands run or will start there all the same.
	unprotected bool
	// lacks, unless nil, is why no operand can start there although it could be scheduled.
	lacks *cause
}

// decidingLabels returns the label keys that can change an outcome, and whether a node's name can.
func (e *evaluation) decidingLabels() (keys []string, byName bool) {
	keys = append(slices.Clone(gpuoperator.SteeringLabels), gpuoperator.PresentLabel, gpuoperator.UpgradeStateLabel, corev1.LabelOSStable)
	keys = append(keys, gpuoperator.DiscoveredLabels...)
	for _, name := range append(gpuoperator.OperandNames(), "client", "operands") {
		keys = append(keys, gpuoperator.DeployPrefix+name)
	}
	for _, r := range e.rows {
		keys = slices.AppendSeq(keys, maps.Keys(r.Spec.NodeSelector))
		for _, admitted := range r.admitted {
			keys = slices.AppendSeq(keys, maps.Keys(admitted.selector))
		}
		byName = byName || r.Spec.NodeName != ""
		for _, term := range r.Spec.RequiredTerms() {
			byName = byName || len(term.MatchFields) > 0
			for _, expression := range term.MatchExpressions {
				keys = append(keys, expression.Key)
			}
		}
	}
	for _, rule := range e.Stack.NodeRules() {
		keys = append(keys, rule.Keys()...)
	}
	slices.Sort(keys)
	return slices.Compact(keys), byName
}

func (e *evaluation) groupNodes() {
	keys, byName := e.decidingLabels()
	rules := e.Stack.NodeRules()
	byKey := map[string]*group{}
	var key []byte
	for _, n := range e.Nodes {
		key = fmt.Append(key[:0], n.HasGPU, n.GPUIsGuess, n.MayHaveGPU(), n.HasNFDLabels(), n.NFDFoundNVIDIA(), n.Annotations, n.Taints)
		for _, label := range keys {
			if value, ok := n.Labels[label]; ok {
				key = append(append(key, '='), value...)
			}
			key = append(key, 0)
		}
		if byName {
			key = append(key, n.Name...)
		}
		g := byKey[string(key)]
		if g == nil {
			g = e.predict(n, rules)
			byKey[string(key)] = g
			e.groups = append(e.groups, g)
		}
		g.names = append(g.names, n.Name)
	}
}

func (e *evaluation) predict(n node.Node, rules []gpuoperator.NodeRule) *group {
	g := &group{now: n, later: n}
	later := maps.Clone(n.Labels)
	g.later.Labels = later
	for _, worker := range e.workersOn(n) {
		if n.HasGPU && worker.nfdLabel != "" {
			later[worker.nfdLabel] = "true"
		}
	}
	operator := e.Stack.Operator
	if operator == nil {
		return g
	}
	first := operator.Settle(later, n.Annotations, rules, n.HasGPU)
	if n.HasGPU {
		g.excluded = first.Excluded || later[gpuoperator.OperandsLabel] == "false" && !operator.UsesGPUCluster()
		installed := slices.ContainsFunc(rules, func(r gpuoperator.NodeRule) bool {
			return r.Excludes() && slices.Contains(e.InstalledExclusions, r.Selector.String()) && matchesAny(n, r)
		})
		g.unprotected = first.Excluded && (first.Waiting != "" || installed && len(first.Labels) > 0)
	}
	if n.HasGPU && !g.excluded {
		e.addComponentLabels(later)
	}
	return g
}

// addComponentLabels gives a GPU node the labels that a component sets for its own DaemonSets.
// Where those differ in the value that they select, the last one stands for them all: they share their tolerations.
func (e *evaluation) addComponentLabels(later map[string]string) {
	added := map[string]string{}
	for _, r := range e.rows {
		for key, value := range r.Spec.NodeSelector {
			if _, set := later[key]; r.isOwnLabel(key) && !set {
				added[key] = value
			}
		}
	}
	maps.Copy(later, added)
}
