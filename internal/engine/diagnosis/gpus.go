package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// The links that are no operand's. GPUsLink is the last of the chain, and UpgradeLink is for a node whose chain is ready.
const (
	MIGLink     = "mig"
	GPUsLink    = "gpus"
	UpgradeLink = "upgrade"
)

// The operands whose logs say why the GPUs are not as they should be.
const (
	migManager      = "nvidia-mig-manager"
	pluginContainer = "nvidia-device-plugin"
	draDriver       = "nvidia-dra-driver-kubelet-plugin"
)

// hasMIGLayout goes by the MIG manager's label, as its pod stays ready whatever happens.
func (w *walk) hasMIGLayout() *stop {
	state := w.node.Labels[gpuoperator.MIGStateLabel]
	isUnanswered := state == "" && gpuoperator.MIGProfileOf(w.node.Labels) != gpuoperator.NoMIG
	pod, found := w.podOn(w.node, migManager)
	var s *stop
	switch {
	case state == gpuoperator.MIGFailed:
		s = w.stopAt(MIGLink, Broken, w.node.Labelled).fail(migFailed, "")
		s.certain = true
	case (isUnanswered || gpuoperator.IsChangingMIG(w.node.Labels)) && pod.Ready: // one that is not ready may be waiting for the validator
		since := cmp.Or(w.node.Labelled, w.Now) // a must-gather has no times for labels
		s = w.pending(MIGLink, since, "the MIG manager is changing the layout", migFailed, "it is still "+cmp.Or(state, gpuoperator.MIGPending))
	default:
		return nil
	}
	if found && s.state == Broken {
		s.setContainer(pod, Container{Name: migManager, Running: true}, time.Time{})
	}
	return s
}

func total(resources map[string]int64) (sum int64) {
	for count := range maps.Values(resources) {
		sum += count
	}
	return sum
}

// hasUnhealthy leaves out a resource with none allocatable: after a change of MIG layout, the old one stays in the capacity for a while.
func hasUnhealthy(n node.Node) bool {
	for name, allocatable := range n.Allocatable {
		if allocatable < n.Capacity[name] {
			return true
		}
	}
	return false
}

// hasRegistered comes right after a device plugin, as the validator's last step only waits for its GPUs.
func (w *walk) hasRegistered() *stop {
	if w.offering == nil || w.offering.name() != "device-plugin" || len(w.node.Allocatable) > 0 || !w.saw(UnreadNodes) {
		return nil
	}
	return w.offersGPUs()
}

// offersGPUs is the last link: the node has GPUs to allocate, and all that it has.
func (w *walk) offersGPUs() *stop {
	if !w.saw(UnreadNodes) {
		return w.stopAt(GPUsLink, Unchecked, time.Time{})
	}
	capacity := total(w.node.Capacity)
	allocatable := total(w.node.Allocatable)
	since := latest(w.ready, w.node.Created)
	const progress = "its GPUs are not allocatable yet"
	_, hasDRA := w.podOn(w.node, draDriver)
	var s *stop
	switch {
	case allocatable > 0 && !hasUnhealthy(w.node), allocatable == 0 && w.NodesWithSlices[w.node.Name]:
		return nil
	case allocatable > 0: // a plugin reports all its devices at once
		s = w.stopAt(GPUsLink, Broken, since).fail(unhealthyGPU, "")
		s.certain = true
	case capacity > 0 && w.offering != nil: // so it is for a moment, whenever the kubelet or the plugin restarts
		s = w.pending(GPUsLink, w.ready, progress, noAllocatableGPU, "the kubelet counts all of them as unhealthy")
	case hasDRA && w.NodesWithSlices == nil:
		return w.stopAt(GPUsLink, Unchecked, time.Time{})
	case w.offering != nil:
		s = w.pending(GPUsLink, w.ready, progress, noAllocatableGPU, w.offering.name()+" is ready, and has registered none")
	case w.isPluginOff() && w.NodesWithSlices != nil:
		s = w.stopAt(GPUsLink, Unchecked, since) // another plugin may be on its way, of which nothing is known
		if w.hasLasted(latest(since, w.policyChanged), usualLimit) {
			s.fail(noAllocatableGPU, "the operator's device plugin is off here, and no other has registered any")
		}
	default:
		return w.stopAt(GPUsLink, Unchecked, time.Time{})
	}
	if w.offering != nil && w.offering.name() == "device-plugin" {
		s.setContainer(w.offeringPod, Container{Name: pluginContainer, Running: true}, time.Time{})
		s.progress = progress
	}
	s.certain = s.state == Broken && (s.certain || w.offering != nil && capacity == 0)
	return s
}

// offersReplicas holds what the operator's device plugin offers against its configuration. A number that is no multiple of the node's
// GPUs has another cause.
func (w *walk) offersReplicas() *stop {
	operator := w.operator
	if w.Stack != nil && w.Stack.Operator != nil { // it has the configurations, and may be ahead of the policy
		operator = *w.Stack.Operator
	}
	count, offered := w.node.CountedGPUs(), total(w.node.Allocatable)
	isComparable := w.offering != nil && w.offering.name() == "device-plugin" && count > 0 && offered > 0 && offered%count == 0 &&
		gpuoperator.MIGProfileOf(w.node.Labels) == gpuoperator.NoMIG && w.node.Allocatable[node.GPUResource] == offered
	if !isComparable {
		return nil
	}
	replicas, known := operator.ReplicasOn(w.node.Labels)
	if !known || offered == count*int64(replicas) {
		return nil
	}
	since := latest(w.ready, w.node.Labelled, w.policyChanged)
	detail := fmt.Sprintf("%d in place of %d", offered, count*int64(replicas))
	return w.pending(GPUsLink, since, "the device plugin has yet to offer the GPUs as they are now shared", notShared, detail)
}

func (w *walk) isPluginOff() bool {
	return !w.operator.Enables("devicePlugin") || w.deployLabel("device-plugin") == "false"
}

// quoteFor adds what a running operand's log says to a fault that the objects show.
func (c *cluster) quoteFor(s *stop, log Log, from string) {
	line, isUnhealthy := causeNamed(unhealthyGPU).Quote.find(linesOf(log.Text))
	switch {
	case s.link == GPUsLink && isUnhealthy:
		s.fail(unhealthyGPU, "")
		s.certain = true
		s.evidence = finding.Evidence{From: from, Lines: []string{line}}
	case s.state == Broken && s.cause.Name != unhealthyGPU && len(tailOf(log.Text)) > 0:
		s.evidence = finding.Evidence{From: "the end of " + from, Lines: tailOf(log.Text)}
	}
}

// compareGPUCounts finds the working nodes that have lost a GPU altogether, which then is not in their capacity either.
func (c *cluster) compareGPUCounts(stops []*stop) {
	alike := map[string][]*stop{}
	for _, s := range stops {
		key := s.node.InstanceType()
		for _, label := range chain().Sharing {
			key += "\n" + s.node.Labels[label]
		}
		isKnown := s.node.InstanceType() != "" || s.node.Labels[node.ProductLabel] != ""
		if s.state == Working && isKnown && total(s.node.Allocatable) > 0 {
			alike[key] = append(alike[key], s)
		}
	}
	for _, group := range alike {
		var counts []int64
		for _, s := range group {
			counts = append(counts, total(s.node.Allocatable))
		}
		slices.Sort(counts)
		usual := counts[(len(counts)-1)/2] // more than half have at least this many
		for _, s := range group {
			switch has := total(s.node.Allocatable); {
			case has >= usual:
			case slices.ContainsFunc(group, c.hasNewMIGLayout):
				s.link = MIGLink
				s.state = Starting
				s.since = s.node.Labelled
				s.progress = "the nodes with its MIG profile do not all offer their new devices yet"
			default:
				s.link = GPUsLink
				s.fail(missingGPU, fmt.Sprintf("%d in place of %d", has, usual))
				s.doubtful = !s.node.HasFixedGPUs() || usual%has == 0 // the others may share theirs
				s.certain = !s.doubtful
			}
		}
	}
}

// hasNewMIGLayout reports whether the kubelet may still be counting the devices of the profile before.
func (c *cluster) hasNewMIGLayout(s *stop) bool {
	return s.node.Labels[gpuoperator.MIGStateLabel] != "" && !c.hasLasted(s.node.Labelled, causeNamed(noAllocatableGPU).Patience.Duration)
}
