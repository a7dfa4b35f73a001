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

// demand is one thing that a pod asks of a node: an entry of its selector, or its required affinity as a whole.
type demand struct {
	// label is the entry, as KEY=VALUE. An affinity has terms instead.
	label string
	terms []corev1.NodeSelectorTerm
}

func (r *row) demands() (all []demand) {
	for _, label := range scheduling.Selector(r.Spec.NodeSelector).Pairs() {
		all = append(all, demand{label: label})
	}
	if terms := r.Spec.RequiredTerms(); len(terms) > 0 {
		all = append(all, demand{terms: terms})
	}
	return all
}

func (d demand) isMetBy(g *group) bool {
	var spec workload.Spec
	if key, value, isLabel := strings.Cut(d.label, "="); isLabel {
		spec.NodeSelector = map[string]string{key: value}
	} else {
		required := &corev1.NodeSelector{NodeSelectorTerms: d.terms}
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	selected, _ := NewMatcher(spec, false).Match(g.later)
	return selected
}

// wanted returns the labels that would help a node to meet d. An expression with no values takes any.
func (d demand) wanted() map[string]string {
	if key, value, isLabel := strings.Cut(d.label, "="); isLabel {
		return map[string]string{key: value}
	}
	labels := map[string]string{}
	for _, term := range d.terms {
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

func (d demand) String() string {
	if d.label != "" {
		return "the label " + d.label
	}
	var terms []string
	for _, term := range d.terms {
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

// clash is some demands of one pod that no node meets together, although one meets any fewer of them.
type clash []demand

// findClash returns nil if some group meets all that r demands.
func findClash(r *row, groups []*group) clash {
	c := clash(r.demands())
	if c.isMetByAny(groups) {
		return nil
	}
	for i := len(c) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(c), i, i+1); len(fewer) > 0 && !fewer.isMetByAny(groups) {
			c = fewer
		}
	}
	return c
}

func (c clash) isMetByAny(groups []*group) bool {
	return slices.ContainsFunc(groups, func(g *group) bool {
		return !slices.ContainsFunc(c, func(d demand) bool { return !d.isMetBy(g) })
	})
}

// mayEnd reports whether some group would meet c once it has those of the wanted labels that come later.
// A label that other nodes have already is not on its way to one that NFD has seen.
func (c clash) mayEnd(groups []*group, comesLater func(key string) bool) bool {
	isWritten := func(key string) bool {
		return slices.ContainsFunc(groups, func(g *group) bool { return g.now.Labels[key] != "" })
	}
	var labelled []*group
	for _, g := range groups {
		next := group{later: g.later}
		next.later.Labels = maps.Clone(g.later.Labels)
		for _, d := range c {
			for key, value := range d.wanted() {
				if _, has := g.later.Labels[key]; !has && comesLater(key) && (!g.now.Discovered() || !isWritten(key)) {
					next.later.Labels[key] = value
				}
			}
		}
		labelled = append(labelled, &next)
	}
	return c.isMetByAny(labelled)
}

// label returns the one label that would end c, or "".
func (c clash) label() string {
	if len(c) != 1 {
		return ""
	}
	if pairs := scheduling.Selector(c[0].wanted()).Pairs(); len(pairs) == 1 {
		return pairs[0]
	}
	return ""
}

func (c clash) String() string {
	var texts []string
	for _, d := range c {
		texts = append(texts, d.String())
	}
	return strings.Join(texts, " together with ")
}
