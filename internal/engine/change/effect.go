package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// outcome is one node's effect with its cause. Nodes with the same outcome share a finding.
type outcome struct {
	effect Effect
	// cause completes "as …".
	cause string
	// unchanged says that the change leaves the node's DaemonSet alone, so that a pod which is outdated stays so.
	// goesBack says that it gives the DaemonSet again what an outdated pod runs.
	unchanged, goesBack bool
	// The rest tells removals apart. comesBack says that another pod takes the place of the one that goes, keptOff that a deploy label
	// takes it off, and taint is one that it no longer tolerates.
	comesBack, keptOff bool
	taint              string
}

// replacesPod reports whether the operator takes the node through its upgrade flow.
func (o outcome) replacesPod() bool { return o.effect == Restart || o.effect == Evict }

// comparison is one run of Judge.
type comparison struct {
	Input
	// nodes are those with a GPU, or the imagined ones.
	nodes []node.Node
	// was and now say which drivers claim each node.
	was, now map[string]node.Claim
	// configs has the settings of each driver that has been looked at.
	configs   map[configKey]config
	questions Questions
}

func newComparison(in Input) *comparison {
	c := &comparison{Input: in, configs: map[configKey]config{}}
	before, after := in.Before.Stack, in.After
	c.nodes = slices.DeleteFunc(slices.Clone(in.Nodes), func(n node.Node) bool { return !n.HasGPU })
	if in.NodesUnknown {
		c.nodes = imagineNodes(before, after)
		before = withoutNodeRules(before)
		after = withoutNodeRules(after)
	}
	c.was = node.Claims(before, c.nodes)
	c.now = node.Claims(after, c.nodes)
	// An earlier export's rules may never have been applied: that was left to aicr label, and from now on is not.
	startsEnforcing := before != nil && !before.Site.Enforce && after.Site.Enforce
	if in.Before.Live || startsEnforcing && !in.NodesUnknown {
		c.trustDeployLabels()
	}
	return c
}

// trustDeployLabels goes by the labels that the nodes have, where the earlier site would give them others: a rule may have come to
// match a node since, and the operator may have yet to find a new one.
func (c *comparison) trustDeployLabels() {
	for _, n := range c.nodes {
		if claim, found := c.was[n.Name]; found {
			claim.Deploys = isLabelledForDriver(n) || claim.Deploys && n.Labels[gpuoperator.PresentLabel] == "true"
			c.was[n.Name] = claim
		}
	}
}

func isLabelledForDriver(n node.Node) bool {
	return n.Labels[gpuoperator.DriverLabel] == "true" && n.Labels[gpuoperator.OperandsLabel] != "false"
}

// keptOff is the outcome of a deploy label that the site sets to false.
var keptOff = outcome{effect: Remove, cause: "the site keeps the driver off", keptOff: true}

// outcomeOn goes from what takes a driver away to what only replaces its pod.
func (c *comparison) outcomeOn(n node.Node) outcome {
	turnsOff := c.now[n.Name].KeptOff && isLabelledForDriver(n)
	if turnsOff && (c.Before.Stack == nil || c.Before.Stack.Operator == nil) { // whichever operator runs there obeys the label
		return keptOff
	}
	if c.Before.Unknown != nil {
		if !c.now[n.Name].Deploys && !isLabelledForDriver(n) {
			return outcome{}
		}
		return outcome{effect: Unknown, cause: c.Before.Unknown.Error()}
	}
	was, claimed := c.driverBefore(n)
	if !claimed {
		if turnsOff && c.Before.Live && c.mayRunADriver(n) { // aicr label comes before the stack that it goes by
			return keptOff
		}
		return outcome{}
	}
	o := c.compare(n, was)
	if o.effect != None {
		c.questions.DriverPods = c.DriverPods == nil
	}
	if !c.hasPod(n, was) {
		return outcome{}
	}
	return o
}

// mayRunADriver goes by the pods alone, and asks for them.
func (c *comparison) mayRunADriver(n node.Node) bool {
	c.questions.DriverPods = c.DriverPods == nil
	_, runs := c.DriverPods.on(n.Name)
	return runs || c.DriverPods == nil || c.DriverPods.Forbidden
}

// byHand stands for an NVIDIADriver that is no part of the stack.
var byHand = gpuoperator.Driver{Name: "(applied by hand)"}

// driverBefore returns the driver that is meant for the node now.
func (c *comparison) driverBefore(n node.Node) (driver gpuoperator.Driver, found bool) {
	claim := c.was[n.Name]
	if !claim.Deploys {
		return driver, false
	}
	if len(claim.Drivers) > 0 {
		// Of several, the operator keeps to the one that had the node first.
		i := slices.IndexFunc(claim.Drivers, func(d gpuoperator.Driver) bool { return d.Name == n.Labels[gpuoperator.OwnerLabel] })
		return claim.Drivers[max(i, 0)], true
	}
	operator := c.Before.Stack.Operator
	return byHand, operator.UsesDriverPools() && operator.ManagesDriver() && len(c.now[n.Name].Drivers) == 0
}

// hasPod reports whether the node runs a driver pod, or is about to. One that a taint keeps off may have come before the taint.
func (c *comparison) hasPod(n node.Node, was gpuoperator.Driver) bool {
	pods := c.DriverPods
	if _, runs := pods.on(n.Name); runs {
		return true
	}
	if pods == nil && n.HasRunADriver() || pods != nil && pods.Forbidden {
		return true
	}
	if was.Name == byHand.Name && pods != nil {
		return false
	}
	return len(c.untolerated(c.Before.Stack, was, n)) == 0
}

func (c *comparison) compare(n node.Node, was gpuoperator.Driver) outcome {
	before, after := c.Before.Stack.Operator, c.After.Operator
	claim := c.now[n.Name]
	if after == nil {
		if !c.Prune {
			return outcome{}
		}
		return outcome{effect: Remove, cause: "the GPU Operator is uninstalled"}
	}
	if cause, drops := after.DropsDriver(*before); drops {
		return outcome{effect: Remove, cause: cause}
	}
	switch {
	case claim.KeptOff:
		return keptOff
	case !claim.Deploys:
		return outcome{effect: Remove, cause: "sandboxWorkloads gives the GPUs to virtual machines"}
	case len(claim.Drivers) > 1: // the operator refuses them all, and leaves the pod
		return outcome{}
	case len(claim.Drivers) == 0 && was.Name == byHand.Name:
		return c.replacement(n, was, was)
	case len(claim.Drivers) == 0:
		return outcome{effect: Remove, cause: "no NVIDIADriver selects them any more"}
	}
	now := claim.Drivers[0]
	if lost := c.lostTaints(n, was, now); lost != "" {
		return outcome{effect: Remove, cause: "the driver no longer tolerates the taint " + lost, taint: lost}
	}
	if cause, atOnce := c.deletesDaemonSet(was, now); atOnce {
		return outcome{effect: Remove, cause: cause, comesBack: true}
	}
	// The operator orphans the ClusterPolicy's pods, and takes them through the upgrade flow.
	o := outcome{effect: Evict, cause: "NVIDIADrivers take over from the ClusterPolicy's driver"}
	if was.Name == now.Name {
		o = c.replacement(n, was, now)
	}
	return o
}

// deletesDaemonSet says why the pod goes with its DaemonSet, or stops being selected by it. No upgrade policy has a say in that.
func (c *comparison) deletesDaemonSet(was, now gpuoperator.Driver) (cause string, deletes bool) {
	before, after := c.Before.Stack.Operator, c.After.Operator
	earlier := c.Before.Stack.Component(before.Component)
	if cause, reinstalls := c.After.Component(after.Component).ReinstallFrom(earlier.Installed()); reinstalls {
		return "the GPU Operator is installed afresh: " + cause, true
	}
	switch {
	case was.Name == "" && now.Name == "":
		return "driver.usePrecompiled changes, which takes other DaemonSets", was.Precompiled != now.Precompiled
	case was.Name == "":
		return "NVIDIADrivers are turned on", !after.HasDefaultPool()
	case now.Name == "":
		return "NVIDIADrivers are turned off", true
	}
	return fmt.Sprintf("they move from %s to %s", was.Key(), now.Key()), was.Name != now.Name
}

// replacement is the outcome on a node that stays with its DaemonSet. The operator replaces a pod that differs from the template.
func (c *comparison) replacement(n node.Node, was, now gpuoperator.Driver) outcome {
	after := c.After.Operator
	running, wanted := c.configOf(c.Before.Stack, was), c.configOf(c.After, now)
	o := stronger(c.chartChange(now), running.changeTo(wanted))
	resumes := wanted.upgradesNow() && !running.upgradesNow()
	if o.effect == None && !resumes {
		return c.heldBack(n)
	}

	pod, seen := c.DriverPods.on(n.Name)
	switch {
	case o.effect == None && (c.DriverPods == nil || !c.DriverPods.SawRevisions):
		o = outcome{effect: Evict, cause: "automatic upgrades are turned on, and aicr cannot see which pods are outdated"}
	case seen && pod.Outdated == Evict && resumes:
		// Even if the change goes back to what the pod runs: the upgrade flow starts before the operator has updated the DaemonSet.
		o = stronger(o, outcome{effect: Evict, cause: "upgrades go on while the pod is outdated"})
	case seen && pod.Outdated != None:
		o = stronger(c.chartChange(now), pod.changeTo(running, wanted))
	case seen && wanted.namesImage(pod.Image): // the earlier change has not reached the DaemonSet
		o = stronger(c.chartChange(now), running.withImageOf(wanted).changeTo(wanted))
	}
	switch {
	case o.effect != None && !after.Upgrades(now):
		o.effect = Pending
	case o.effect == None:
		o.goesBack = pod.Outdated != None && after.Upgrades(now)
	case o.effect == Restart && after.RestartEvicts():
		o.effect = Evict
	}
	return o
}

// heldBack is the outcome of an earlier change, on a node that the guard would now release or try again.
func (c *comparison) heldBack(n node.Node) outcome {
	waits := n.IsHeldByAicr() && !n.Mark.Paused || n.Labels[gpuoperator.UpgradeStateLabel] == gpuoperator.UpgradeFailed
	if !c.Guarded || !waits {
		return outcome{unchanged: true}
	}
	c.questions.DriverPods = c.DriverPods == nil
	pod, _ := c.DriverPods.on(n.Name)
	return outcome{effect: pod.Outdated, cause: "an earlier upgrade goes on", unchanged: true}
}

// chartChange is what the chart does to a driver's pods, whatever the values are.
func (c *comparison) chartChange(driver gpuoperator.Driver) outcome {
	was := c.Before.Stack.Component(c.Before.Stack.Operator.Component).Chart
	now := c.After.Component(c.After.Operator.Component).Chart
	if was.Version != now.Version {
		from := cmp.Or(was.Version, "another version")
		return outcome{effect: Evict, cause: fmt.Sprintf("the GPU Operator goes from %s to %s", from, now.Version)}
	}
	// Flux adds the digest to the version of a chart from a registry, and the chart puts its version on the ClusterPolicy's pods.
	switch {
	case driver.Name != "":
	case was.Repository != now.Repository && (was.UsesOCIRepository() || now.UsesOCIRepository()):
		return outcome{effect: Restart, cause: "the chart now comes from " + now.Repository}
	case was.UsesOCIRepository() != now.UsesOCIRepository():
		return outcome{effect: Restart, cause: "the chart's plainVersion changes"}
	case now.Lock.Manifest == "" || now.Lock.Manifest == was.Lock.Manifest:
	case was.Lock.Manifest == "":
		return outcome{effect: Restart, cause: "the chart is now pinned, perhaps to another digest than it had"}
	default:
		return outcome{effect: Restart, cause: "the chart has another digest"}
	}
	return outcome{}
}

// stronger returns the outcome that does more to a pod, and of equal ones the first.
func stronger(a, b outcome) outcome {
	order := []Effect{None, Restart, Evict}
	if slices.Index(order, b.effect) > slices.Index(order, a.effect) {
		return b
	}
	return a
}

// lostTaints names the node's taints that its driver tolerates now, and will not. A gate counts like any other taint.
func (c *comparison) lostTaints(n node.Node, was, now gpuoperator.Driver) string {
	earlier := c.untolerated(c.Before.Stack, was, n)
	return taintNames(slices.DeleteFunc(c.untolerated(c.After, now, n), func(t corev1.Taint) bool { return slices.Contains(earlier, t) }))
}

func taintNames(taints []corev1.Taint) string {
	var names []string
	for _, taint := range taints {
		names = append(names, taint.ToString())
	}
	return strings.Join(names, ", ")
}

func (c *comparison) untolerated(st *desired.Stack, driver gpuoperator.Driver, n node.Node) []corev1.Taint {
	lasting := slices.DeleteFunc(slices.Clone(n.Taints), node.IsTransient)
	return node.Untolerated(lasting, c.configOf(st, driver).tolerations)
}
