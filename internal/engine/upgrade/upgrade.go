// Package upgrade says how the GPU Operator takes nodes through a driver upgrade: whom it can evict, how many nodes it takes at once,
// and where it stalls. It follows pkg/upgrade of NVIDIA/k8s-operator-libs, and does no I/O.
package upgrade

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Need is what it takes to bring a node's driver pod up to date.
type Need int

// The needs.
const (
	Nothing Need = iota
	// Restart replaces the pod under running workloads.
	Restart
	// Eviction evicts the GPU workloads first.
	Eviction
)

// Node is one that has a driver pod.
type Node struct {
	node.Node
	Need   Need
	Policy gpuoperator.UpgradePolicy
	// Pod is the driver pod's name, or "" where the pods are not known.
	Pod string
	// PodFails says that it keeps crashing, or cannot start.
	PodReady, PodFails bool
	// Untolerated are the taints that would keep a new driver pod off the node.
	Untolerated []corev1.Taint
}

// State is the operator's label, or "".
func (n Node) State() string { return n.Labels[gpuoperator.UpgradeStateLabel] }

// HasBegun reports whether the operator has taken the node, so that a hold comes too late. One that has failed keeps its slot too.
func (n Node) HasBegun() bool { return gpuoperator.KeepsCordoned(n.Labels) }

// AwaitsEviction reports whether the node is at a step before the restart of its driver.
func (n Node) AwaitsEviction() bool { return slices.Contains(gpuoperator.BeforeRestart, n.State()) }

// HasFailed reports whether the operator has given the node up.
func (n Node) HasFailed() bool { return n.State() == gpuoperator.UpgradeFailed }

// IsUnavailable reports whether the node counts against maxUnavailable.
func (n Node) IsUnavailable() bool { return n.IsCordoned() || n.Down }

// Kind is the same for the nodes that one canary stands for.
type Kind struct{ Pool, GPU, System string }

// Kind goes by the instance type where no label names the GPU. It stays the same while the node has a mark.
func (n Node) Kind() Kind {
	product := n.Mark.Product
	if n.Mark.Step == "" {
		product = n.Labels[node.ProductLabel]
	}
	product = strings.TrimSuffix(product, "-SHARED")
	return Kind{Pool: n.Labels[gpuoperator.OwnerLabel], GPU: cmp.Or(product, n.InstanceType()), System: n.OSImage + " " + n.Architecture}
}

// Slots are those of one pool.
type Slots struct {
	Policy gpuoperator.UpgradePolicy
	// Nodes is how many the pool has. InProgress counts those that have failed too.
	Nodes, InProgress, Unavailable int
}

// Free is how many more nodes the operator takes. One that is cordoned already needs no slot.
func (s Slots) Free() int {
	limit := s.Policy.UnavailableLimit(s.Nodes)
	free := limit - s.Unavailable
	if limit >= s.Nodes && free > 0 { // the operator then subtracts nothing
		free = limit
	}
	if s.Policy.MaxParallelUpgrades > 0 {
		free = min(free, s.Policy.MaxParallelUpgrades-s.InProgress)
	}
	return max(free, 0)
}

// Take counts a node that begins, and that is cordoned for it.
func (s *Slots) Take(n Node) {
	s.InProgress++
	if !n.IsUnavailable() {
		s.Unavailable++
	}
}

// SlotsOf returns each pool's, before any node has begun.
func SlotsOf(nodes []Node) map[string]*Slots {
	pools := map[string]*Slots{}
	for _, n := range nodes {
		if pools[n.Policy.Pool] == nil {
			pools[n.Policy.Pool] = &Slots{Policy: n.Policy}
		}
		slots := pools[n.Policy.Pool]
		slots.Nodes++
		if n.IsUnavailable() {
			slots.Unavailable++
		}
	}
	return pools
}

// Automatic returns the nodes that the operator upgrades by itself, in the order in which it takes them: that of their pods' names.
func Automatic(nodes []Node) []Node {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !n.Policy.Automatic })
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Name, b.Name)) })
	return nodes
}
