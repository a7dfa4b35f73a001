package diagnosis

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// upgradeEventReason is that of the operator's events about a node.
	upgradeEventReason = "GPUDriverUpgrade"
	// operatorSleep is a little more than its upgrade controller sleeps when nothing wakes it.
	operatorSleep = 150 * time.Second
)

// poolOf returns the NVIDIADriver that a driver's pod comes from, or nil.
func (c *cluster) poolOf(pod Pod) object.Object {
	if set := c.setOf(pod); set != nil {
		owner := metav1.GetControllerOf(set)
		for _, driver := range c.Drivers {
			if owner != nil && owner.Kind == gpuoperator.NVIDIADriver.Kind && owner.Name == driver.Name() {
				return driver
			}
		}
	}
	return nil
}

// judgeFailedUpgrade finds why the operator has given a node up, unless a link that is broken says so.
func (c *cluster) judgeFailedUpgrade(s *stop) {
	if c.upgradeStateOf(s.node) != gpuoperator.UpgradeFailed || s.state == Excluded {
		return
	}
	driver, hasDriver := c.podOn(s.node, gpuoperator.DriverDaemonSet)
	isOutdated := c.isOutdated(driver)
	switch {
	case hasDriver && !driver.Ready && isOutdated && driver.Deleted.IsZero():
		s.pod = driver
		s.fail(staleDriverPod, "")
		s.variant = ""
		s.likeOthers = false
		s.certain = true
		return
	case !isOutdated && (s.state == Broken || s.state == Starting): // once the pod is ready, the operator goes on
		s.certain = s.certain || s.state == Broken && s.pod.Name == driver.Name
		return
	}
	hasRecovered := !isOutdated && driver.Ready && driver.Since.After(s.node.UpgradeStateSet) && !c.hasLasted(driver.Since, operatorSleep)
	*s = stop{node: s.node, link: UpgradeLink, since: s.node.UpgradeStateSet, certain: isOutdated}
	if hasRecovered {
		s.state = Starting
		s.progress = "its driver has recovered, and the operator has yet to see that"
		return
	}
	if cause, pods := c.blockersOn(s.node); len(pods) > 0 {
		s.fail(cause, "")
		s.blockers = pods
		return
	}
	s.fail(upgradeFailed, "")
	isAboutThis := func(e corev1.Event) bool {
		return e.Reason == upgradeEventReason && !timeOf(e).Before(s.since.Add(-time.Minute))
	}
	if event, found := c.lastWarning("Node", s.node.Name, isAboutThis); found {
		s.evidence = finding.Evidence{From: "the operator, of " + s.node.Name, Lines: []string{event.Message}}
	}
}

// evictionCauses are in the order in which a node's is chosen.
var evictionCauses = []struct {
	stall upgrade.Cause
	kind  finding.Kind
}{
	{upgrade.DaemonSetPod, evictionDaemonSet}, {upgrade.EmptyDir, evictionEmptyDir}, {upgrade.NoController, evictionNoController},
	{upgrade.TwoBudgets, evictionBudget}, {upgrade.Budget, evictionBudget},
}

// blockersOn returns the first reason for which the operator cannot evict from a node, with the pods that it holds for.
func (c *cluster) blockersOn(n node.Node) (cause finding.Kind, pods []string) {
	c.questions.WorkloadsOn = append(c.questions.WorkloadsOn, n.Name)
	blockers := c.Workloads.Blockers(upgrade.Node{Node: n, Need: upgrade.Eviction, Policy: c.upgradePolicyOn(n)}, nil)
	for _, cause := range evictionCauses {
		if i := slices.IndexFunc(blockers, func(s upgrade.Stall) bool { return s.Cause == cause.stall }); i >= 0 {
			return cause.kind, blockers[i].Pods
		}
	}
	return "", nil
}
