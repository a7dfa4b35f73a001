package placement

import (
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// selectsNothing records that r's selector or affinity matches nothing. where is "no node" or "no GPU node".
func (e *evaluation) selectsNothing(r *row, unmet requirementSet, where string) {
	for i := range r.cells {
		r.cells[i].Fault = !r.Daemon || e.groups[i].now.HasGPU
	}
	if unmet == nil { // it names a node, or only nodes that cannot run it match
		f := finding.Errorf(NoNode, "%s that can run these pods matches their selector and affinity", where)
		e.cause("", f.WithFix(finding.Advise("label a node to match, or change the workload's values"))).affects(r, nil)
		return
	}
	c := e.cause(unmet.String(), finding.Errorf(NoNode, "%s has %s", where, unmet.String())).affects(r, nil)
	c.Label = unmet.label()
	c.needsGPU = r.Daemon && r.Class() != scheduling.System
	label, isConfigured := r.configuredIn(unmet)
	if !isConfigured {
		c.Fix.Advice = finding.Messagef("label a node to match, or change the workload's values")
		return
	}
	c.Label = label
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
		c.Fix.Advice = finding.Messagef("the bundle bakes it in; build it without that selector, or label a node to match")
	}
}

// configuredIn returns a label of unmet that the bundle or the site put into r's selector, and not the chart.
func (r *row) configuredIn(unmet requirementSet) (label string, found bool) {
	for _, d := range unmet {
		key, _, isLabel := strings.Cut(d.label, "=")
		if !isLabel || r.SelectorPath == nil {
			continue
		}
		if _, set := values.Get(r.component.Tree(), r.SelectorPath.Path.Child(key)); set {
			return d.label, true
		}
	}
	return "", false
}
