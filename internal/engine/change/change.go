// Package change is the one judgement of a change: it compares what runs with the stack that is to replace it, and gives each node
// one effect with its cause. diff, install, exports and fleets all go by it. It does no I/O.
package change

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
)

// Effect is what a change does to one node's driver.
type Effect string

// The effects. The user is asked before Evict, Remove and Stall.
const (
	// None leaves the driver pod as it is. A node that gets its first driver has it too.
	None Effect = ""
	// Pending waits until someone deletes the pod.
	Pending Effect = "pending"
	// Restart replaces the pod. The node is cordoned meanwhile, and its workloads stay.
	Restart Effect = "restart"
	// Evict is a Restart for which the GPU workloads are evicted.
	Evict Effect = "evict"
	// Remove leaves the node without a working driver, or takes its pod outside the upgrade flow.
	Remove Effect = "remove"
	// Stall is an upgrade that fails on the node, or never reaches it.
	Stall Effect = "stall"
	// Unknown is for lack of a "before" to compare with.
	Unknown Effect = "unknown"
)

// Input is a change, and all that is known of the cluster.
type Input struct {
	Before Baseline
	After  *desired.Stack
	// Edit is how After's site came from the earlier one.
	Edit siteedit.Edited
	// Prune says that what has left the stack is uninstalled.
	Prune bool
	// Guarded says that aicr will hold the nodes, and see the upgrade through. Unguarded says that it applies the change without that.
	// A command that only looks sets neither.
	Guarded, Unguarded bool

	Nodes []node.Node
	// NodesUnknown has one imagined node stand for each pool, in place of Nodes.
	NodesUnknown bool
	// KubeVersion is the cluster's. Where it is "", the nodes' kubelets tell.
	KubeVersion string
	// Images are the registries' answers for compat.ImagesToLookUp.
	Images compat.ImageAnswers
	// These two are nil where the cluster has not been asked for them.
	DriverPods *DriverPods
	Workloads  *upgrade.Workloads
	// Objects say which of those that After's values name the cluster has. It is nil where there is no cluster.
	Objects map[object.Ref]compat.Presence
	// ConfigMaps has those of compat.SharingConfigMaps that could be read.
	ConfigMaps map[object.Ref]object.Object
}

// Judgement is what a change does.
type Judgement struct {
	// Drivers is nil where the nodes are not known.
	Drivers *Drivers
	// Findings are the effects with their causes, what the site gives up, and what does not suit the nodes.
	Findings []finding.Finding
	// Refusal, unless nil, says why the change must not be made. No node has an effect then.
	Refusal error
	// Questions are what the judgement had to assume the worst about. With the answers in its Input, judge again.
	Questions Questions
}

// Questions are what is costly to read, and what most changes can do without.
type Questions struct {
	DriverPods bool
	// WorkloadsOn are the nodes whose workloads matter.
	WorkloadsOn []string
}

// Drivers lists the nodes by their effects. An evicted node is among the Restarts too, and any other is in one list at most.
type Drivers struct {
	Pending   []string `json:"pending"`
	Restarts  []string `json:"restarts"`
	Evictions []string `json:"evictions"`
	Lost      []string `json:"lost"`
	Stalled   []string `json:"stalled"`
	Unknown   []string `json:"unknown"`
	// Pace is beside the lists in a report.
	Pace upgrade.Pace `json:"-"`
	// StoppedPods counts those that use a GPU on the nodes of Evictions and Lost, unless PodsUnknown.
	StoppedPods int  `json:"-"`
	PodsUnknown bool `json:"-"`
	// ToHold are the nodes, sorted, whose DaemonSet the change updates under an operator that then upgrades them.
	ToHold []string `json:"-"`
}

func (d *Drivers) add(name string, effect Effect) {
	switch effect {
	case None:
	case Pending:
		d.Pending = append(d.Pending, name)
	case Restart:
		d.Restarts = append(d.Restarts, name)
	case Evict:
		d.Restarts = append(d.Restarts, name)
		d.Evictions = append(d.Evictions, name)
	case Remove:
		d.Lost = append(d.Lost, name)
	case Stall:
		d.Stalled = append(d.Stalled, name)
	case Unknown:
		d.Unknown = append(d.Unknown, name)
	}
}

// Judge changes no part of its input.
func Judge(in Input) Judgement { return Open(in).Judge(in.DriverPods, in.Workloads) }

// Case is a change with all that is worked out before any of the Questions, so that each answer costs only the rest.
type Case struct {
	comparison *comparison
	refusal    error
	// broken and unsuited are what checkFit has found.
	broken, unsuited []finding.Finding
}

// Open does not look at in's DriverPods and Workloads.
func Open(in Input) *Case {
	c := newComparison(in)
	k := &Case{comparison: c, refusal: c.refusal()}
	k.broken, k.unsuited = c.checkFit()
	k.unsuited = append(k.unsuited, c.missingObjects(in.After)...)
	if k.refusal == nil {
		k.refusal = c.refuseUnworkable(k.unsuited)
	}
	return k
}

// Judge takes the answers that there are so far. Either may be nil.
func (k *Case) Judge(pods *DriverPods, workloads *upgrade.Workloads) Judgement {
	c := k.comparison
	c.DriverPods = pods
	c.Workloads = workloads
	c.questions = Questions{}
	out := Judgement{Findings: ofSite(c.Edit), Refusal: k.refusal}
	drivers := &Drivers{}
	if out.Refusal == nil {
		var effects []finding.Finding
		drivers, effects = c.effects(k.broken)
		out.Findings = slices.Concat(k.broken, effects, c.compareSharing(), c.beyondImaginedNodes(), c.askOfUnclearSwitches(), out.Findings)
		out.Questions = c.questions
		out.Questions.WorkloadsOn = slices.Compact(slices.Sorted(slices.Values(c.questions.WorkloadsOn)))
	}
	out.Findings = append(out.Findings, k.unsuited...)
	if !c.NodesUnknown {
		out.Drivers = drivers
	}
	return out
}

// effects gives each node its own. broken are the findings for the nodes that get a driver which cannot run.
func (c *comparison) effects(broken []finding.Finding) (*Drivers, []finding.Finding) {
	breaks := sets.New[string]()
	for _, f := range broken {
		breaks.Insert(f.Nodes...)
	}
	outcomes := map[string]outcome{}
	for _, n := range c.nodes {
		outcomes[n.Name] = c.outcomeOn(n)
	}
	outlook, warnings := c.forecast(outcomes)
	stalled := sets.New[string]()
	for _, stall := range outlook.Stalls {
		stalled.Insert(stall.Node)
	}

	drivers := &Drivers{Pace: outlook.Pace}
	var groups []*group
	for _, n := range c.nodes {
		o := outcomes[n.Name]
		if !o.unchanged && o.replacesPod() || o.goesBack {
			drivers.ToHold = append(drivers.ToHold, n.Name)
		}
		switch {
		case breaks.Has(n.Name) && o.effect == Pending: // the working driver stays until someone deletes its pod
			drivers.add(n.Name, Pending)
		case breaks.Has(n.Name):
			drivers.add(n.Name, Remove)
		case stalled.Has(n.Name) && o.replacesPod():
			drivers.add(n.Name, Stall)
		case o.effect != None:
			drivers.add(n.Name, o.effect)
			groups = addToGroup(groups, o, n.Name)
		}
	}
	slices.Sort(drivers.ToHold)
	c.countStoppedPods(drivers)
	var needed []finding.Finding
	if c.After.Operator != nil && !c.NodesUnknown {
		needed = neededEntries(c.Edit.Dropped, c.After.Operator.Component, groups, sets.List(breaks))
	}
	return drivers, slices.Concat(c.describe(groups), needed, warnings)
}

func (c *comparison) countStoppedPods(d *Drivers) {
	if nodes := slices.Concat(d.Evictions, d.Lost); len(nodes) > 0 {
		pods, known := c.gpuUsersOn(nodes)
		d.StoppedPods += len(pods)
		d.PodsUnknown = !known
	}
}

// gpuUsersOn names the pods that use a GPU on these nodes. It asks for the workloads if they have not been read.
func (c *comparison) gpuUsersOn(nodes []string) (pods []string, known bool) {
	switch {
	case c.Workloads == nil:
		c.questions.WorkloadsOn = append(c.questions.WorkloadsOn, nodes...)
		return nil, false
	case c.Workloads.Unread == upgrade.UnreadPods:
		return nil, false
	}
	for _, name := range nodes {
		pods = append(pods, c.Workloads.GPUUsersOn(name)...)
	}
	return pods, true
}
