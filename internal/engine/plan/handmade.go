package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// UndoesHandChange is a change that someone made in the cluster, that running pods may depend on, and that the plan removes.
const UndoesHandChange finding.Kind = "undoes-hand-change"

func (p *planner) checkHandMadeChanges() {
	for _, r := range p.Releases {
		if r.Changed() {
			p.checkHandEditedRelease(r)
		}
		for _, o := range r.Manifests {
			if o.Changed() {
				p.checkHandEditedManifest(r, o)
			}
		}
	}
	p.checkHandPatchedPolicy()
}

func (p *planner) checkHandEditedRelease(r *ReleasePlan) {
	writer, edited := r.valuesWriter()
	if !edited {
		return
	}
	live := p.liveValues(r)
	for _, t := range r.Scheduling.Tolerations {
		if !componentspec.IsManifestPath(t.Path) {
			p.checkHandTolerations(r, t, live, fmt.Sprintf("%s added to the values of %s", writer, r.Name))
		}
	}
	p.checkHandValues(r, live, writer)
}

func (p *planner) checkHandEditedManifest(r *ReleasePlan, o *Object) {
	for _, t := range r.Scheduling.Tolerations {
		if t.Path[0] != o.Want.Key() {
			continue
		}
		if writer, edited := o.Live.OtherWriter(t.Path[1:]...); edited {
			p.checkHandTolerations(r, t, values.Map{t.Path[0]: values.Map(o.Live)}, fmt.Sprintf("%s added to %s", writer, o.Ref))
		}
	}
}

// valuesWriter names someone other than aicr who has written the release's values.
func (r *ReleasePlan) valuesWriter() (writer string, found bool) {
	for _, field := range []string{"values", "valuesFrom"} {
		if writer, found = r.Live().OtherWriter("spec", field); found {
			return writer, true
		}
	}
	for _, o := range withoutNil(r.Defaults, r.Site) {
		if writer, found = o.Live.OtherWriter("data"); found {
			return writer, true
		}
	}
	return "", false
}

// checkHandPatchedPolicy looks at the ClusterPolicy, which the operator's next Helm upgrade may write again.
func (p *planner) checkHandPatchedPolicy() {
	r := p.operatorRelease()
	if r == nil || r.Live() == nil || !r.Reconcile {
		return
	}
	t, _ := r.Scheduling.TolerationAt(gpuoperator.TolerationsPath) // its registry entry may lack the path
	t.Path = gpuoperator.TolerationsPath
	t.Class = scheduling.Accelerated
	everything := []scheduling.Toleration{{Operator: corev1.TolerationOpExists}}
	if nodes, _ := p.nodesNeeding(everything, r, t); len(nodes) == 0 {
		return
	}
	if p.observed.Policies == nil {
		p.Questions.Policies = true
		return
	}
	fromValues, _ := t.List(p.liveValues(r))
	for _, policy := range *p.observed.Policies {
		writer, edited := policy.OtherWriter(slices.Concat(values.Path{"spec"}, t.Path)...)
		live, _ := t.List(policy.Map("spec"))
		if edited && len(scheduling.Additions(fromValues, live)) > 0 && !strings.HasPrefix(writer, "helm") {
			p.checkHandTolerations(r, t, policy.Map("spec"), fmt.Sprintf("%s added to %s", writer, policy.Ref()))
		}
	}
}

func (p *planner) checkHandTolerations(r *ReleasePlan, t componentspec.TolerationPath, live values.Map, origin string) {
	before, _ := t.List(live) // a list that cannot be read tolerates nothing
	nodes, taints := p.nodesNeeding(before, r, t)
	if len(nodes) == 0 {
		return
	}
	var keep []finding.Flag
	for _, taint := range taints {
		keep = append(keep, finding.Flag{Name: t.Class.TolerationFlag(), Value: taint})
	}
	const format = "this removes a toleration that %s, and that pods on %s depend on; to keep it, record it in the site"
	p.ask(finding.Warningf(UndoesHandChange, format, origin, nodes).About(r.Name, t.Path.String()).OnNodes(nodes).
		WithFix(finding.Install(keep...)))
}

// nodesNeeding returns the nodes that take pods with the tolerations before and not with those that r gets at t, and their taints.
func (p *planner) nodesNeeding(before []scheduling.Toleration, r *ReleasePlan, t componentspec.TolerationPath) (nodes, taints []string) {
	after, err := t.List(r.Tree())
	if err != nil {
		return nil, nil
	}
	candidates := p.observed.Nodes
	if t.Class == scheduling.Accelerated {
		candidates = p.servedGPUNodes()
	}
	for _, n := range candidates {
		// No flag may keep a toleration of a gate, so there is nothing to offer for that.
		lost := node.Untolerated(placement.Lasting(n.Taints, p.Stack.Gates), slices.Concat(after, t.Fixed))
		if len(lost) == 0 || !placement.Tolerates(before, lost) {
			continue
		}
		nodes = append(nodes, n.Name)
		for _, taint := range lost {
			taints = append(taints, taint.ToString())
		}
	}
	slices.Sort(taints)
	return nodes, slices.Compact(taints)
}

// checkHandValues asks about other values that a running release has from neither the record nor the plan.
func (p *planner) checkHandValues(r *ReleasePlan, live values.Map, writer string) {
	recorded := p.observed.Record
	if state, _ := flux.StateOf(r.Live()); !recorded.Exists() || state != flux.Ready && len(flux.ReadRelease(r.Live()).Status.History) == 0 {
		return
	}
	var before values.Map
	stack, err := recorded.Stack()
	if err != nil {
		const format = "the record does not tell which values of %s were set by hand, so all count as such: %s"
		p.report(finding.Warningf(NotChecked, format, r.Name, err))
	}
	if c := stack.Component(r.Name); c != nil {
		before = c.Values
	}
	for _, path := range values.Leaves(live) {
		value, _ := values.Get(live, path)
		was, _ := values.Get(before, path)
		next, _ := values.Get(r.Values, path)
		if _, isTolerations := r.Scheduling.TolerationAt(path); isTolerations || values.Equal(value, was) || values.Equal(value, next) {
			continue
		}
		name := r.Name + ":" + path.String()
		keep := finding.Flag{Name: "--set-json", Value: name + "=" + string(values.JSON(value))}
		fix := finding.Install(keep)
		if !values.Covered(r.Placeholders, path) {
			fix.BundleFlags = []finding.Flag{{Name: "--dynamic", Value: name}}
		}
		if !values.Equal(redact.Mask(path, value), value) { // pasted, that command would set it to what hides it
			fix = finding.Advise("put the value in a Secret, and name that with --set-secret; if it is no secret, set it with --set-json")
		}
		const format = "this undoes %s, which %s set on the running release; to keep it, record it in the site"
		p.ask(finding.Warningf(UndoesHandChange, format, name, writer).About(r.Name, path.String()).WithFix(fix))
	}
}

// operatorRelease returns the GPU Operator's release, or nil.
func (p *planner) operatorRelease() *ReleasePlan {
	for _, r := range p.Releases {
		if p.Stack.Operator != nil && r.Name == p.Stack.Operator.Component {
			return r
		}
	}
	return nil
}
