package gpuoperator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// BeforePrefix starts the node annotation that keeps a label's earlier value; "" means that it had none.
// It is written in the same patch as the label, so that an interrupted run loses nothing.
const BeforePrefix = "aicr/before."

const (
	preInstalled = "pre-installed"
	pausedMark   = "paused-for-"
	// NotLabelledYet is why an operand's label waits on a new node.
	NotLabelledYet = "the operator has not labelled it as a GPU node yet, and would strip the label"
	// UpgradeStateLabel tracks a node through a driver upgrade.
	UpgradeStateLabel = "nvidia.com/gpu-driver-upgrade-state"
	// SkipLabel, if "true", keeps a node waiting for its upgrade.
	SkipLabel = "nvidia.com/gpu-driver-upgrade.skip"
)

// The values of UpgradeStateLabel in which the operator is not working on the node.
const (
	UpgradeDone     = "upgrade-done"
	UpgradeRequired = "upgrade-required"
	UpgradeFailed   = "upgrade-failed"
)

// The values of UpgradeStateLabel at which a node may stay for a while.
const (
	WaitForJobsRequired = "wait-for-jobs-required"
	PodDeletionRequired = "pod-deletion-required"
	DrainRequired       = "drain-required"
	ValidationRequired  = "validation-required"
)

// The operator's notes on a node that is being upgraded.
const (
	// StaysCordonedAnnotation says that the node was cordoned before, so that the operator leaves it so.
	StaysCordonedAnnotation = "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable"
	// ValidationStartAnnotation is from when the validator's time runs.
	ValidationStartAnnotation = "nvidia.com/gpu-driver-upgrade-validation-start-time"
)

// BeforeRestart are the states in which the operator is yet to replace the node's driver pod.
var BeforeRestart = []string{UpgradeRequired, "cordon-required", WaitForJobsRequired, PodDeletionRequired, DrainRequired}

// IdleUpgradeStates are those in which the operator is not working on the node.
var IdleUpgradeStates = []string{"", UpgradeDone, UpgradeRequired, UpgradeFailed}

// KeepsCordoned reports whether a node is at a step of a driver upgrade after which the operator still has to uncordon it.
func KeepsCordoned(nodeLabels map[string]string) bool {
	state := nodeLabels[UpgradeStateLabel]
	return state == UpgradeFailed || !slices.Contains(IdleUpgradeStates, state)
}

// NodeChange is the merge patch that brings one node in line with the rules. A nil value removes the key.
type NodeChange struct {
	Labels, Annotations map[string]*string
	Excluded            bool
	// Unprotected says that the node should be excluded, and that another stack's labels let operands onto it.
	Unprotected bool
	// Waiting says why a wanted label is not set yet; Kept says why one never will be.
	Waiting, Kept string
}

// Empty reports whether there is nothing to write.
func (c NodeChange) Empty() bool { return len(c.Labels)+len(c.Annotations) == 0 }

func (c NodeChange) onlySigns() bool {
	_, signs := c.Annotations[OwnerAnnotation]
	return signs && len(c.Labels)+len(c.Annotations) == 1
}

// Describe lists the label changes, like "operands=false".
func (c NodeChange) Describe() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		if c.Labels[key] == nil {
			parts = append(parts, "- "+key)
		} else {
			parts = append(parts, "+ "+key+"="+*c.Labels[key])
		}
	}
	switch {
	case c.onlySigns():
		return "owner noted"
	case len(parts) == 0:
		return "earlier labels noted"
	}
	return strings.Join(parts, ", ")
}

// ApplyTo makes the label changes in nodeLabels.
func (c NodeChange) ApplyTo(nodeLabels map[string]string) {
	for key, value := range c.Labels {
		if value == nil {
			delete(nodeLabels, key)
		} else {
			nodeLabels[key] = *value
		}
	}
}

// ExclusionLabels names the deploy labels that are false on an excluded node.
func (o Operator) ExclusionLabels() []string {
	if o.UsesGPUCluster() { // it ignores operands=false
		return o.Labels()
	}
	return []string{"operands"}
}

// wanted returns the deploy labels that rules ask for on a node. Where two disagree, false wins.
func (o Operator) wanted(nodeLabels map[string]string, rules []NodeRule) (want map[string]string, excluded bool) {
	want = map[string]string{}
	for _, rule := range rules {
		switch {
		case rule.Shares(), !rule.Matches(nodeLabels):
		case rule.Excludes():
			excluded = true
		case want[rule.Operand] != "false":
			want[rule.Operand] = strconv.FormatBool(rule.Deploy)
		}
	}
	if excluded {
		clear(want)
		for _, name := range o.ExclusionLabels() {
			want[name] = "false"
		}
	}
	return want, excluded
}

// PlanNode works out the patch for one node. With no rules it undoes all that earlier ones did.
func (o Operator) PlanNode(nodeLabels, annotations map[string]string, rules []NodeRule) NodeChange {
	want, excluded := o.wanted(nodeLabels, rules)
	sharing := SharingRulesFor(nodeLabels, rules)
	rulesMatch := len(want)+len(sharing) > 0
	p := newNodePlan(nodeLabels, annotations, excluded)
	if want["operands"] != "" {
		p.exclude()
	} else {
		p.restoreUnwanted(want)
		p.setWanted(want, o.UsesGPUCluster())
	}
	// No upgrade touches the device plugin's label, and with one that is left behind the plugin would not start again.
	meanwhile := newNodePlan(nodeLabels, annotations, excluded)
	switch {
	case excluded: // its GPUs stay as they are
	case len(sharing) > 1:
		p.Kept = fmt.Sprintf("%s and %s both match", sharing[0], sharing[1])
	default:
		var rule NodeRule
		if len(sharing) == 1 {
			rule = sharing[0]
		}
		p.setMIGProfile(rule, o.Removed)
		p.setPluginConfig(rule)
		meanwhile.setPluginConfig(rule)
	}
	waits := len(p.Labels)+len(p.Annotations) > len(meanwhile.Labels)+len(meanwhile.Annotations)
	change := o.Owner.sign(p.NodeChange, annotations, rulesMatch)
	if change.Empty() || o.Removed || !MidUpgrade(nodeLabels) {
		return change
	}
	change = NodeChange{Excluded: excluded}
	if !meanwhile.Empty() {
		change = o.Owner.sign(meanwhile.NodeChange, annotations, rulesMatch)
	}
	switch {
	case waits && IsChangingMIG(nodeLabels):
		change.Waiting = "it is in the middle of a MIG change"
	case waits:
		change.Waiting = "it is in the middle of a driver upgrade"
	}
	return change
}

// IsPaused reports whether a deploy label's value keeps an operand off its node for the time of a driver upgrade.
func IsPaused(value string) bool { return strings.Contains(value, pausedMark) }

// BeforePause returns the value that a paused deploy label had.
func BeforePause(value string) string {
	before, _, _ := strings.Cut(value, pausedMark)
	return cmp.Or(strings.TrimSuffix(before, "_"), "true")
}

// Settle changes a node's labels to what they are once any driver upgrade has ended, and the site's rules and the operator have
// labelled it. It returns what the rules change before the operator does.
func (o Operator) Settle(nodeLabels, annotations map[string]string, rules []NodeRule, hasGPU bool) NodeChange {
	delete(nodeLabels, UpgradeStateLabel)
	for key, value := range nodeLabels {
		if strings.HasPrefix(key, DeployPrefix) && IsPaused(value) {
			nodeLabels[key] = "true"
		}
	}
	first := o.PlanNode(nodeLabels, annotations, rules)
	first.ApplyTo(nodeLabels)
	if hasGPU {
		o.LabelNode(nodeLabels)
		o.PlanNode(nodeLabels, nil, rules).ApplyTo(nodeLabels) // what had to wait for the operator
	}
	return first
}

// MidUpgrade reports whether the operator is replacing the node's driver.
func MidUpgrade(nodeLabels map[string]string) bool {
	for key, value := range nodeLabels {
		if strings.HasPrefix(key, DeployPrefix) && IsPaused(value) {
			return true
		}
	}
	return !slices.Contains(IdleUpgradeStates, nodeLabels[UpgradeStateLabel])
}

// nodePlan is a NodeChange in the making, beside the node as it is.
type nodePlan struct {
	NodeChange
	labels, annotations map[string]string
}

func newNodePlan(nodeLabels, annotations map[string]string, excluded bool) *nodePlan {
	return &nodePlan{
		NodeChange:  NodeChange{Labels: map[string]*string{}, Annotations: map[string]*string{}, Excluded: excluded},
		labels:      nodeLabels,
		annotations: annotations,
	}
}

// exclude sets operands=false. The operator then strips the other deploy labels, so those that are not its default are noted.
func (p *nodePlan) exclude() {
	for key, value := range p.labels {
		name, isDeployLabel := strings.CutPrefix(key, DeployPrefix)
		if isDeployLabel && name != "operands" && value != "true" && value != "" {
			p.remember(name)
		}
	}
	p.set("operands", "false")
}

// restoreUnwanted gives each label that no rule asks for its earlier value. A pre-installed one always gets it.
func (p *nodePlan) restoreUnwanted(want map[string]string) {
	for key, before := range p.annotations {
		name, isNote := strings.CutPrefix(key, BeforePrefix)
		if isNote && !isSharingName(name) && (want[name] == "" || before == preInstalled) {
			p.restore(name, before)
		}
	}
}

func (p *nodePlan) setWanted(want map[string]string, usesGPUCluster bool) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		switch {
		case p.label(name) == preInstalled:
			p.Kept = fmt.Sprintf("%s%s is %s", DeployPrefix, name, preInstalled)
		case p.label("operands") == "false" && !usesGPUCluster:
			p.Kept = OperandsLabel + "=false keeps every operand off already"
		case p.labels[PresentLabel] != "true":
			p.Waiting = NotLabelledYet
		default:
			p.set(name, want[name])
		}
	}
}

// label returns a label as the patch so far leaves it.
func (p *nodePlan) label(name string) string {
	value, changed := p.Labels[labelKey(name)]
	switch {
	case !changed:
		return p.labels[labelKey(name)]
	case value == nil:
		return ""
	default:
		return *value
	}
}

func (p *nodePlan) remember(name string) {
	if _, noted := p.annotations[BeforePrefix+name]; !noted {
		p.Annotations[BeforePrefix+name] = new(p.label(name))
	}
}

func (p *nodePlan) set(name, value string) {
	if p.label(name) != value {
		p.remember(name)
		p.Labels[labelKey(name)] = &value
	}
}

func (p *nodePlan) restore(name, before string) {
	p.Annotations[BeforePrefix+name] = nil
	if now := p.label(name); now == before || now == preInstalled {
		return
	}
	if before == "" {
		p.Labels[labelKey(name)] = nil
	} else {
		p.Labels[labelKey(name)] = &before
	}
}
