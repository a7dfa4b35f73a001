package desired

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// NodeRules returns the site's exclusions, deploy labels and sharing.
func (st *Stack) NodeRules() (rules []gpuoperator.NodeRule) {
	add := func(text string, rule gpuoperator.NodeRule) {
		rule.Selector, _ = gpuoperator.ParseNodeSelector(text) // site.Fill has checked it
		rules = append(rules, rule)
	}
	for _, text := range st.Site.ExcludeNodes {
		add(text, gpuoperator.NodeRule{})
	}
	for _, entry := range st.Site.DeployLabels {
		for _, operand := range slices.Sorted(maps.Keys(entry.Labels)) {
			add(entry.Nodes, gpuoperator.NodeRule{Operand: operand, Deploy: entry.Labels[operand]})
		}
	}
	for _, share := range st.Site.Sharing {
		add(share.Nodes, gpuoperator.NodeRule{Sharing: gpuoperator.Sharing{TimeSlicing: share.TimeSlicing, MIG: share.MIG}})
	}
	return rules
}

// ExternalClients returns the site's GPU clients that are not in the bundle.
func (st *Stack) ExternalClients() (refs []object.Ref) {
	for _, client := range st.Site.GPUClients {
		if ref, err := gpuoperator.ParseWorkload(client); err == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}

// IsStrandedGate reports whether a node's taint is a gate that stays even once the node is hardened. A hardening operator lifts the gate
// that its values name, by key and effect, or else a built-in one. The site answers for the gates that it added.
func (st *Stack) IsStrandedGate(gate corev1.Taint) bool {
	if !st.Gates.Has(gate) {
		return false
	}
	builtin := scheduling.Gates{}
	addedBySite := st.Site.Gates.Has(gate) && !builtin.Has(gate)
	for _, c := range st.Components {
		isHardeningOperator := len(c.Scheduling.GatePaths) > 0
		if isHardeningOperator && (addedBySite || c.liftsGate(gate)) {
			return false
		}
	}
	return true
}

func (c Component) liftsGate(gate corev1.Taint) bool {
	lifted, _ := c.Scheduling.Gates(c.Name, c.Values) // site.Fill has checked them
	if len(lifted) == 0 {
		lifted = scheduling.Gates{}.All()
	}
	return slices.ContainsFunc(lifted, func(t scheduling.Taint) bool {
		taint := t.Core()
		return taint.MatchTaint(&gate)
	})
}
