package plan

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Drifted is a difference between the cluster and its record.
const Drifted finding.Kind = "drift"

// Drift words the writes of a plan that was made from the record alone. Each is a way in which the cluster has left it.
func (p *Plan) Drift() []finding.Finding {
	var drift []finding.Finding
	for _, o := range p.Objects() {
		explained := func(f finding.Finding) bool {
			return f.Kind == LeftByInstall && f.IsAbout(o.String()) && finding.IsError(f)
		}
		if o.Changed() && !slices.ContainsFunc(p.Findings, explained) {
			f := finding.Errorf(Drifted, "%s %s", o.Ref, p.howChanged(o))
			drift = append(drift, f.About("", o.String()).WithFix(Reapply(p.Record, o.Live)))
		}
	}
	for _, r := range p.Releases {
		if !r.Changed() && r.interrupted() && !p.Record.IsExported() {
			drift = append(drift, finding.Errorf(Drifted, "an install of %s was interrupted", r.Name).About(r.Name, "").WithFix(finding.Install()))
		}
	}
	return slices.Concat(drift, p.policyDrift(), p.labelDrift())
}

func (p *Plan) labelDrift() []finding.Finding {
	nodes := nodesByReason{}
	for _, n := range p.Nodes {
		nodes.add(n.howChanged(), n.Node.Name)
	}
	drift := nodes.findings(finding.Errorf, Drifted, "%s: %s")
	for _, c := range p.Clients {
		name := gpuoperator.WorkloadName(c.Ref)
		f := finding.Errorf(Drifted, "the selector of the GPU client %s needs %s", name, c.Describe())
		if !c.Relabel {
			f = finding.Warningf(Drifted, "the GPU client %s is not handed back to its owner, whose next upgrade may fail on a conflict", name)
		}
		drift = append(drift, f.About("", name))
	}
	drift = append(drift, p.Pending...)
	for i := range drift {
		drift[i].Fix = relabel(p.Record)
	}
	return drift
}

func (p *Plan) howChanged(o *Object) string {
	isStaleSite := slices.ContainsFunc(p.Releases, func(r *ReleasePlan) bool { return r.Site == o && o.Live.Map("data")[r.ValuesKey] == nil })
	switch {
	case o.Live == nil:
		return "is missing"
	case isStaleSite:
		return "was computed for another bundle, so Flux stops on it"
	case o.appliedBefore() && !p.Record.IsExported():
		return "was edited by hand"
	}
	return "differs from the record"
}

func (n NodePatch) howChanged() string {
	switch {
	case n.readmitsDriver():
		return "no rule of the site matches its labels any more, and it still has the deploy labels of one"
	case len(n.Labels) == 0:
		return ""
	case n.Excluded:
		return "an exclusion covers the node, but it lacks " + strings.TrimPrefix(n.Describe(), "+ ")
	}
	return "a label was reset or never set; it needs " + n.Describe()
}
