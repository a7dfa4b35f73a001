package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
)

// ReadmitsDriver is a node that gets the driver back although no rule was removed.
const ReadmitsDriver finding.Kind = "readmits-driver"

func (p *planner) findConsequences() {
	for _, r := range p.Releases {
		if f, reinstalls := r.reinstall(); reinstalls {
			p.report(f)
		}
	}
	for _, c := range p.Clients {
		if c.Relabel {
			p.checkReplacedPods(p.observed.Objects[c.Ref])
		}
	}
	p.checkReadmittedNodes()
	p.checkHandMadeChanges()
}

// reinstall says why Flux would uninstall the release and install it afresh.
func (r *ReleasePlan) reinstall() (f finding.Finding, reinstalls bool) {
	if r.Live() == nil {
		return f, false
	}
	live := flux.ReadRelease(r.Live())
	namespace := live.Spec.TargetNamespace
	if namespace == r.Namespace {
		namespace = live.GetStorageNamespace()
	}
	return change.Reinstall(r.Component, desired.Installed{Name: live.GetReleaseName(), Namespace: namespace, Chart: r.LiveChart.Name})
}

// checkReadmittedNodes asks about each node that gets the driver back although the user has removed no rule that matches it.
// An exclusion on a label that the operands write would otherwise undo itself.
func (p *planner) checkReadmittedNodes() {
	edit := p.request.Edit
	removed := slices.Concat(edit.Removed, edit.Dropped).NodeSelectors()
	rulesLeft := len(p.Stack.Site.ExcludeNodes) + len(p.Stack.Site.DeployLabels)
	if len(removed) > 0 && rulesLeft == 0 { // whichever rule it was, it has been removed
		return
	}
	var names []string
	for _, n := range p.Nodes {
		matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(n.Node.Labels)) }
		if n.readmitsDriver() && !slices.ContainsFunc(removed, matches) {
			names = append(names, n.Node.Name)
		}
	}
	if len(names) > 0 {
		const format = "this lets the driver back onto %s, whose labels no longer match the rule that kept it off"
		p.ask(finding.Warningf(ReadmitsDriver, format, names).OnNodes(names))
	}
}
