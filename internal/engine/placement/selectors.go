package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// selectsNothing records that r's selector or affinity matches nothing. label is the part that no node has, or "".
// where is "no node" or "no GPU node".
func (e *evaluation) selectsNothing(r *row, label, where string) {
	for i := range r.cells {
		r.cells[i].Fault = !r.Daemon || e.groups[i].now.HasGPU
	}
	if label == "" {
		f := finding.Errorf(NoNode, "%s matches the whole selector and affinity", where)
		e.cause("", f.WithFix(finding.Advise("label a node to match, or change the workload's values"))).affects(r, nil)
		return
	}
	c := e.cause(label, finding.Errorf(NoNode, "%s has the label %s", where, label)).affects(r, nil)
	c.Label = label
	c.needsGPU = r.Daemon && r.Class() != scheduling.System
	labelNode := finding.Command{"kubectl", "label", "node", "NAME", label}
	if !r.isConfigured(label) {
		c.Fix.Advice = finding.Messagef("label a node: %s", labelNode)
		return
	}
	site := e.Stack.Site
	key, _, _ := strings.Cut(label, "=")
	path := r.SelectorPath.Path.Child(key)
	_, fromValues := values.Get(site.Values[r.Component], path)
	_, fromSelector := r.SelectorPath.For(site.Accelerated, site.System)[key]
	switch {
	case fromSelector && values.Covered(r.component.Placeholders, r.SelectorPath.Path):
		c.addInstallFlag(r.SelectorPath.Class.SelectorFlag(), key+"-")
	case fromValues:
		c.addInstallFlag("--unset", r.Component+":"+path.String())
	case key == gpuoperator.DeployPrefix+site.DeploySelectors[r.Component]:
		c.addInstallFlag("--deploy-selector", r.Component+"-")
	default:
		c.Fix.Advice = finding.Messagef("the bundle bakes it in; build it without that selector, or label a node: %s", labelNode)
	}
}

// missingLabel returns a KEY=VALUE that r asks for and none of the groups has, or "".
func missingLabel(r *row, groups []*group) string {
	anyHas := func(key string, wanted ...string) bool {
		return slices.ContainsFunc(groups, func(g *group) bool {
			value, labelled := g.later.Labels[key]
			return labelled && slices.Contains(wanted, value)
		})
	}
	for _, pair := range scheduling.Selector(r.Spec.NodeSelector).Pairs() {
		if key, value, _ := strings.Cut(pair, "="); !anyHas(key, value) {
			return pair
		}
	}
	for _, term := range r.Spec.RequiredTerms() {
		for _, wanted := range term.MatchExpressions {
			if wanted.Operator == corev1.NodeSelectorOpIn && len(wanted.Values) > 0 && !anyHas(wanted.Key, wanted.Values...) {
				return wanted.Key + "=" + wanted.Values[0]
			}
		}
	}
	return ""
}

// isConfigured reports whether the bundle or the site put label into r's selector, and not the chart.
func (r *row) isConfigured(label string) bool {
	if r.SelectorPath == nil {
		return false
	}
	key, _, _ := strings.Cut(label, "=")
	_, set := values.Get(r.component.Tree(), r.SelectorPath.Path.Child(key))
	return set
}
