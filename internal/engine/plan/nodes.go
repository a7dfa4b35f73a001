package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// LabelsPending is a GPU node whose labels cannot be set yet.
	LabelsPending finding.Kind = "labels-pending"
	// LabelsKept is a node where a label that a rule asks for is never set.
	LabelsKept finding.Kind = "labels-kept"
)

// NodePatch is the change to one node's labels.
type NodePatch struct {
	Node node.Node
	gpuoperator.NodeChange
}

// Ref names the node.
func (n NodePatch) Ref() object.Ref { return object.Node.In("", n.Node.Name) }

// Patch returns the merge patch. It fails if the node has changed since it was read, so that it never overwrites a label
// which the operator has just paused.
func (n NodePatch) Patch() values.Map {
	return values.Map{"metadata": values.Map{"resourceVersion": n.Node.ResourceVersion, "labels": n.Labels, "annotations": n.Annotations}}
}

// Undo returns the merge patch that takes Patch back.
func (n NodePatch) Undo() values.Map {
	earlier := func(changed map[string]*string, before map[string]string) values.Map {
		undo := values.Map{}
		for key := range changed {
			undo[key] = nil
			if value, had := before[key]; had {
				undo[key] = value
			}
		}
		return undo
	}
	metadata := values.Map{"labels": earlier(n.Labels, n.Node.Labels), "annotations": earlier(n.Annotations, n.Node.Annotations)}
	return values.Map{"metadata": metadata}
}

// readmitsDriver reports whether the patch lifts a label that keeps the driver off the node, as no rule asks for it any more.
func (n NodePatch) readmitsDriver() bool {
	return !n.Excluded && slices.ContainsFunc([]string{"operands", "driver"}, func(name string) bool {
		note, touched := n.Annotations[gpuoperator.BeforePrefix+name]
		_, relabelled := n.Labels[gpuoperator.DeployPrefix+name]
		return touched && note == nil && relabelled && n.Node.Labels[gpuoperator.DeployPrefix+name] == "false"
	})
}

// Labeller plans the labels that a site's rules ask for. With no rules it undoes them.
type Labeller struct {
	operator gpuoperator.Operator
	rules    []gpuoperator.NodeRule
	// liftsHolds also removes the marks of a guarded upgrade, with their skip labels.
	liftsHolds bool
	// awaitsConfigs says that the device plugin still reads another ConfigMap, which may lack a pool's key.
	awaitsConfigs bool
}

// Plan returns the patch for one node, which may be empty.
func (l Labeller) Plan(n node.Node) NodePatch {
	patch := NodePatch{Node: n, NodeChange: l.operator.PlanNode(n.Labels, n.Annotations, l.rules)}
	if key := patch.Labels[gpuoperator.PluginConfigLabel]; l.awaitsConfigs && key != nil && l.sharesByTime(n) {
		patch.NodeChange = l.operator.PlanNode(n.Labels, n.Annotations, slices.DeleteFunc(slices.Clone(l.rules), isTimeSlicing))
		patch.Waiting = "the device plugin gets the pool's configuration only once the change is applied"
	}
	if l.liftsHolds && n.Mark.Step != "" {
		unmarked := n.Remark(gpuoperator.Mark{})
		maps.Copy(unmarked.Labels, patch.Labels)
		maps.Copy(unmarked.Annotations, patch.Annotations)
		patch.Labels = unmarked.Labels
		patch.Annotations = unmarked.Annotations
		patch.Node.Annotations = labels.Merge(n.Annotations, labels.Set{gpuoperator.MarkAnnotation: n.Mark.String()}) // for Undo
	}
	return patch
}

func isTimeSlicing(rule gpuoperator.NodeRule) bool { return rule.Sharing.TimeSlicing > 0 }

func (l Labeller) sharesByTime(n node.Node) bool {
	return slices.ContainsFunc(gpuoperator.SharingRulesFor(n.Labels, l.rules), isTimeSlicing)
}

// PlanLive is Plan for a node that has been read again.
func (l Labeller) PlanLive(live object.Object) (NodePatch, error) {
	var current corev1.Node
	err := values.To(live, &current)
	return l.Plan(node.From(&current)), err
}

// Patches returns a patch for each node that has to change.
func (l Labeller) Patches(nodes []node.Node) (patches []NodePatch) {
	for _, n := range nodes {
		if patch := l.Plan(n); !patch.Empty() {
			patches = append(patches, patch)
		}
	}
	return patches
}

// owner is the stack as it was or as it will be, so that one which loses its operator still undoes its marks.
func (p *planner) owner() gpuoperator.Owner {
	owner := ownerOf(p.observed.Record)
	owner.HasOperator = owner.HasOperator || p.Stack.Operator != nil
	return owner
}

func ownerOf(recorded record.Record) gpuoperator.Owner {
	_, hasOperator := recorded.Operator()
	return gpuoperator.Owner{Namespace: recorded.StackNamespace(), HasOperator: hasOperator}
}

func (p *planner) planNodes() {
	p.Labeller = Labeller{operator: gpuoperator.Operator{Owner: p.owner()}}
	if p.Stack.Operator != nil {
		p.Labeller = Labeller{operator: *p.Stack.Operator, rules: p.Stack.NodeRules()}
		p.Labeller.awaitsConfigs = p.request.Scope == LabelsOnly && p.pluginReadsOtherConfigs()
	}
	waiting, mayHaveGPU, kept := nodesByReason{}, nodesByReason{}, nodesByReason{}
	var unprotected []string
	for _, n := range p.observed.Nodes {
		patch := p.Labeller.Plan(n)
		p.everyNode = append(p.everyNode, patch)
		if !patch.Empty() {
			p.Nodes = append(p.Nodes, patch)
		}
		if patch.Unprotected {
			unprotected = append(unprotected, n.Name)
		}
		kept.add(patch.Kept, n.Name)
		if p.Stack.Site.Enforce && patch.Waiting == gpuoperator.NotLabelledYet { // the policy sets them as the operator labels the node
			continue
		}
		if n.HasGPU {
			waiting.add(patch.Waiting, n.Name)
		} else if !n.Discovered() {
			mayHaveGPU.add(patch.Waiting, n.Name)
		}
	}
	if len(unprotected) > 0 {
		const format = "%s cannot be excluded, as a stack in another namespace has set the deploy labels there"
		p.refuse(hint.Errorf(format, report.Some(unprotected, 5)).
			WithHint("exclude it in the stack that its annotation %s names; if that stack is gone, remove the annotation",
				gpuoperator.OwnerAnnotation))
	}
	p.Pending = slices.Concat(p.Pending,
		waiting.findings(finding.Errorf, LabelsPending, labelsPendingFormat),
		mayHaveGPU.findings(finding.Warningf, LabelsPending, labelsPendingFormat))
	p.Findings = append(p.Findings, kept.findings(finding.Warningf, LabelsKept, "%s: left alone, as %s")...)
}

// pluginReadsOtherConfigs is for a run that leaves the release alone. A label that names a missing key would halt the plugin.
func (p *planner) pluginReadsOtherConfigs() bool {
	if !slices.ContainsFunc(p.Stack.NodeRules(), isTimeSlicing) {
		return false
	}
	if p.observed.Policies == nil {
		p.Questions.Policies = true
		return true
	}
	return slices.ContainsFunc(*p.observed.Policies, func(policy object.Object) bool {
		name := gpuoperator.Operator{Values: policy.Map("spec")}.PluginConfigMap()
		return name != "" && name != p.Stack.Operator.PluginConfigMap()
	})
}

const labelsPendingFormat = "the labels of %s are left for a later run: %s"

type nodesByReason map[string][]string

func (m nodesByReason) add(reason, name string) {
	if reason != "" {
		m[reason] = append(m[reason], name)
	}
}

// findings returns one for each reason. format takes the nodes, then the reason.
func (m nodesByReason) findings(
	newFinding func(finding.Kind, string, ...any) finding.Finding, kind finding.Kind, format string,
) (findings []finding.Finding) {
	for _, reason := range slices.Sorted(maps.Keys(m)) {
		findings = append(findings, newFinding(kind, format, m[reason], reason).OnNodes(m[reason]))
	}
	return findings
}

// servedGPUNodes returns the GPU nodes that get operands once the plan is applied.
func (p *planner) servedGPUNodes() (nodes []node.Node) {
	for _, n := range p.everyNode {
		excludedByHand := n.Node.Labels[gpuoperator.OperandsLabel] == "false" && len(n.Labels) == 0
		if n.Node.HasGPU && !n.Excluded && !excludedByHand {
			nodes = append(nodes, n.Node)
		}
	}
	return nodes
}
