package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// walk is on its way along one node's chain. Each step returns nil for a link that is ready, or that the node does not have.
type walk struct {
	*cluster
	node node.Node
	// ready is when the last of the links so far became ready. The next one's time runs from then.
	ready time.Time
	// offering is the last link so far that offers the GPUs to the scheduler, and its pod.
	offering    *link
	offeringPod Pod
}

// follow returns the first link of a node's chain that is not ready.
func (c *cluster) follow(n node.Node) *stop {
	w := &walk{cluster: c, node: n, ready: n.ReadyChanged}
	steps := []func() *stop{w.isWanted, w.isUp, w.isDiscovered, w.isLabelled}
	if !c.saw(UnreadPods) {
		steps = append(steps, w.withoutPods)
	}
	for _, l := range chain().Links {
		if l.UpTo != "" { // the MIG manager pauses what comes after, and a layout that is half made fails the validator
			steps = append(steps, w.hasMIGLayout)
		}
		steps = append(steps, func() *stop { return w.runs(l) })
		if l.Offers {
			steps = append(steps, w.hasRegistered)
		}
	}
	steps = append(steps, w.offersGPUs, w.offersReplicas, w.letsUpgradeStart)
	for _, l := range c.companions {
		steps = append(steps, func() *stop { return w.runsBeside(l) })
	}
	for _, step := range steps {
		if s := step(); s != nil {
			return s
		}
	}
	return w.stopAt("", Working, time.Time{})
}

func (w *walk) stopAt(link string, state State, since time.Time) *stop {
	return &stop{node: w.node, link: link, state: state, since: since}
}

// pending returns a stop that is progress, until it has lasted as long as its cause's patience.
func (w *walk) pending(link string, since time.Time, progress string, cause finding.Kind, detail string) *stop {
	s := w.stopAt(link, Starting, since)
	s.progress = progress
	if w.hasLasted(since, causeNamed(cause).Patience.Duration) {
		s.fail(cause, detail)
	}
	return s
}

func (w *walk) deployLabel(operand string) string {
	return w.node.Labels[gpuoperator.DeployPrefix+operand]
}

func (w *walk) isWanted() *stop {
	keepsAny := slices.ContainsFunc(w.exclusion, func(name string) bool { return w.deployLabel(name) != "false" })
	if !keepsAny || slices.ContainsFunc(w.node.Taints, node.IsLeaving) {
		return w.stopAt("labels", Excluded, time.Time{})
	}
	return nil
}

func (w *walk) isUp() *stop {
	if !w.node.Down {
		return nil
	}
	return w.pending("node", w.node.ReadyChanged, "the node is not ready", nodeDown, "")
}

func (w *walk) isDiscovered() *stop {
	isSet := func(label string) bool { return w.node.Labels[label] == "true" }
	if !w.saw(UnreadNodes) || isSet(gpuoperator.PresentLabel) || slices.ContainsFunc(gpuoperator.DiscoveredLabels, isSet) {
		return nil
	}
	const progress = "NFD has yet to label the node"
	since := latest(w.node.Created, w.node.ReadyChanged, w.policyChanged)
	if w.node.HasNFDLabels() {
		return w.pending("discovery", latest(since, w.node.Labelled), progress, placement.NotLabelled, "")
	}
	if w.saw(UnreadPods) {
		if s := w.runs(chain().Discovery); s != nil {
			return s
		}
	}
	if held := w.heldBy(w.node.Taints); held != nil {
		return held
	}
	return w.pending("discovery", latest(since, w.ready), progress, notDiscovered, "")
}

func (w *walk) isLabelled() *stop {
	if !w.saw(UnreadNodes) || w.node.Labels[gpuoperator.PresentLabel] == "true" {
		return nil
	}
	since := latest(w.node.Created, w.node.Labelled, w.policyChanged)
	return w.pending("labels", since, "the operator has yet to label the node", noDeployLabels, "")
}

// withoutPods ends the walk for a user who may not list pods. Allocatable GPUs do not show that the driver still runs.
func (w *walk) withoutPods() *stop { return w.stopAt("", Unchecked, time.Time{}) }

// runs judges one DaemonSet on the node.
func (w *walk) runs(l link) *stop {
	pod, found := w.podOn(w.node, l.DaemonSet)
	if label := w.deployLabel(l.name()); gpuoperator.IsPaused(label) && len(w.sets[l.DaemonSet]) > 0 {
		s := w.pending(l.name(), latest(w.ready, w.node.Labelled), l.name()+" is paused", leftPaused, "")
		s.variant = strings.Join(resumed(s), " ")
		s.certain = s.state == Broken
		return s
	}
	if !found {
		return w.lacksPod(l)
	}
	s := w.judgePod(l, pod)
	if s == nil && l.Offers {
		w.offering = &l
		w.offeringPod = pod
	}
	return s
}

// runsBeside is runs for an operand that no GPU depends on.
func (w *walk) runsBeside(l link) *stop {
	s := w.runs(l)
	if s != nil {
		s.gpusWork = true
	}
	return s
}

func (w *walk) lacksPod(l link) *stop {
	if !w.saw(UnreadNodes) {
		return nil
	}
	since := latest(w.ready, w.node.Created, w.node.Labelled)
	for _, set := range w.sets[l.DaemonSet] {
		selected, blocking := set.matcher.Match(w.node)
		if !selected {
			continue
		}
		if lasting := placement.Lasting(blocking, w.gates); len(lasting) > 0 {
			s := w.stopAt(l.name(), Broken, since).fail(placement.BlockedOnGPU, "DaemonSet/"+set.Name+" does not tolerate "+namesOf(lasting))
			s.certain = true
			s.pod = Pod{Namespace: set.Namespace, Owner: "DaemonSet/" + set.Name}
			return s
		}
		if held := w.heldBy(blocking); held != nil {
			held.link = l.name()
			return held
		}
		s := w.pending(l.name(), latest(since, set.lastPod), l.name()+" has no pod yet", noPod, "DaemonSet/"+set.Name+" has made none")
		s.pod = Pod{Namespace: set.Namespace, Owner: "DaemonSet/" + set.Name}
		return s
	}
	return w.lacksDaemonSet(l, latest(since, w.policyChanged))
}

// heldBy returns a stop if a gate or a transient taint is among taints. A cordon holds no DaemonSet.
func (w *walk) heldBy(taints []corev1.Taint) *stop {
	holding := slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeUnschedulable || !node.IsTransient(t) && !w.gates.Has(t)
	})
	if len(holding) == 0 {
		return nil
	}
	s := w.stopAt("discovery", Waiting, w.node.Created)
	s.progress = "pods wait for the taint " + namesOf(holding) + " to go"
	return s
}

// lacksDaemonSet returns a stop if the policy asks for an operand on the node, and no DaemonSet selects it.
func (w *walk) lacksDaemonSet(l link, since time.Time) *stop {
	operand := gpuoperator.OperandOf(l.DaemonSet)
	if operand == nil || w.deployLabel(operand.Label) != "true" || operand.Also != "" || !w.saw(UnreadDaemonSets) {
		return nil
	}
	isDriver := l.DaemonSet == gpuoperator.DriverDaemonSet
	isOn := values.At[bool](w.operator.Values, operand.Section, "enabled") || isDriver && w.operator.UsesGPUCluster() && len(w.drivers) > 0
	if !isOn || !isDriver && (len(w.sets[l.DaemonSet]) > 0 || !slices.Contains(operand.Modes, "container")) {
		return nil
	}
	progress := "the operator has yet to make the DaemonSet for " + l.name()
	if isDriver && w.operator.UsesDriverPools() && w.saw(UnreadDrivers) {
		switch claiming := w.operator.DriversFor(w.drivers, w.node.Labels); {
		case len(claiming) > 1:
			s := w.stopAt(l.name(), Broken, since).fail(placement.TwoDrivers, fmt.Sprint(claiming[0].Name, " and ", claiming[1].Name))
			s.certain = w.hasLasted(w.policyChanged, OperatorDelay) // one may be about to go
			return s
		case len(claiming) == 0 && w.isValidated():
			return nil
		case len(claiming) == 0:
			return w.pending(l.name(), since, "no NVIDIADriver selects the node", placement.NoDriver, "")
		}
	}
	return w.pending(l.name(), since, progress, noPod, "the operator has made no DaemonSet for "+l.name()+" that selects the node")
}

// isValidated reports whether a validator has found a driver on the node.
func (w *walk) isValidated() bool {
	return slices.ContainsFunc(chain().Links, func(l link) bool {
		pod, _ := w.podOn(w.node, l.DaemonSet)
		return pod.Ready && strings.HasSuffix(l.DaemonSet, "-validator")
	})
}

func namesOf(taints []corev1.Taint) string {
	var names []string
	for _, taint := range taints {
		names = append(names, taint.ToString())
	}
	return strings.Join(names, ", ")
}
