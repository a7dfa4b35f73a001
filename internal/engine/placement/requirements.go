package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/pkg/scheduling"
)

// requirement is one thing that a pod asks of a node: an entry of its selector, or its required affinity as a whole.
type requirement struct {
	// label is the entry, as KEY=VALUE. An affinity has terms instead.
	label string
	terms []corev1.NodeSelectorTerm
}

func (r *row) requirements() (all []requirement) {
	for _, label := range scheduling.Selector(r.Spec.NodeSelector).Pairs() {
		all = append(all, requirement{label: label})
	}
	if terms := r.Spec.RequiredTerms(); len(terms) > 0 {
		all = append(all, requirement{terms: terms})
	}
	return all
}

func (req requirement) isMetBy(g *group) bool {
	var spec workload.Spec
	if key, value, isLabel := strings.Cut(req.label, "="); isLabel {
		spec.NodeSelector = map[string]string{key: value}
	} else {
		required := &corev1.NodeSelector{NodeSelectorTerms: req.terms}
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	selected, _ := NewMatcher(spec, false).Match(g.later)
	return selected
}

// wanted returns the labels that would help a node to meet req. An expression with no values takes any.
func (req requirement) wanted() map[string]string {
	if key, value, isLabel := strings.Cut(req.label, "="); isLabel {
		return map[string]string{key: value}
	}
	labels := map[string]string{}
	for _, term := range req.terms {
		for _, expression := range term.MatchExpressions {
			switch {
			case expression.Operator == corev1.NodeSelectorOpExists:
				labels[expression.Key] = ""
			case expression.Operator == corev1.NodeSelectorOpIn && len(expression.Values) > 0:
				labels[expression.Key] = expression.Values[0]
			}
		}
	}
	return labels
}

func (req requirement) String() string {
	if req.label != "" {
		return "the label " + req.label
	}
	var terms []string
	for _, term := range req.terms {
		var parts []string
		for _, e := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			part := fmt.Sprint(e.Key, " ", e.Operator)
			if len(e.Values) > 0 {
				part += " (" + report.Some(e.Values, 3) + ")"
			}
			parts = append(parts, part)
		}
		terms = append(terms, strings.Join(parts, " and "))
	}
	return "what the affinity asks for (" + strings.Join(terms, ", or ") + ")"
}

// requirementSet is some requirements of one pod, which a node has to meet together.
type requirementSet []requirement

// unmetRequirements returns some of r's that no group meets together, although one meets any fewer of them.
// It returns nil if some group meets all that r has.
func unmetRequirements(r *row, groups []*group) requirementSet {
	set := requirementSet(r.requirements())
	if set.isMetByAny(groups) {
		return nil
	}
	for i := len(set) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(set), i, i+1); len(fewer) > 0 && !fewer.isMetByAny(groups) {
			set = fewer
		}
	}
	return set
}

func (set requirementSet) isMetByAny(groups []*group) bool {
	return slices.ContainsFunc(groups, func(g *group) bool {
		return !slices.ContainsFunc(set, func(req requirement) bool { return !req.isMetBy(g) })
	})
}

// mayBeMetLater reports whether some group would meet set once it has those of the wanted labels that come later.
// A label that other nodes have already is not on its way to one that NFD has seen.
func (set requirementSet) mayBeMetLater(groups []*group, comesLater func(key string) bool) bool {
	isWritten := func(key string) bool {
		return slices.ContainsFunc(groups, func(g *group) bool { return g.now.Labels[key] != "" })
	}
	var labelled []*group
	for _, g := range groups {
		next := group{later: g.later}
		next.later.Labels = maps.Clone(g.later.Labels)
		for _, req := range set {
			for key, value := range req.wanted() {
				if _, has := g.later.Labels[key]; !has && comesLater(key) && (!g.now.Discovered() || !isWritten(key)) {
					next.later.Labels[key] = value
				}
			}
		}
		labelled = append(labelled, &next)
	}
	return set.isMetByAny(labelled)
}

// label returns the one label with which a node would meet set, or "".
func (set requirementSet) label() string {
	if len(set) != 1 {
		return ""
	}
	if pairs := scheduling.Selector(set[0].wanted()).Pairs(); len(pairs) == 1 {
		return pairs[0]
	}
	return ""
}

func (set requirementSet) String() string {
	var texts []string
	for _, req := range set {
		texts = append(texts, req.String())
	}
	return strings.Join(texts, " together with ")
}
