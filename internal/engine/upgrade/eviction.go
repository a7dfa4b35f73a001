package upgrade

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/format/gpuoperator"
)

// drainSkipLabel, if "true", keeps the operator's drain from a pod.
const drainSkipLabel = "nvidia.com/gpu-driver-upgrade-drain.skip"

// Spent counts, by budget, the evictions of other nodes that are under way at the same time.
type Spent map[*budget]int32

// Blockers returns what keeps the operator from emptying a node, one Stall for each cause. spent may be nil.
// It follows the filters of kubectl drain, which the operator uses, and the API server's rules for an eviction.
func (w *Workloads) Blockers(n Node, spent Spent) []Stall {
	if n.Need != Eviction || w == nil || w.OnlyNames {
		return nil
	}
	var found stalls
	pods := slices.DeleteFunc(slices.Clone(w.on(n.Name)), func(pod Workload) bool {
		mustEndFirst := isAwaited(pod, n.Policy) && n.Policy.WaitForCompletion.TimeoutSeconds == 0
		if mustEndFirst && pod.NeverEnds {
			found.add(Stall{Node: n.Name, Cause: NeverCompletes}, pod)
		}
		return mustEndFirst // it has ended by the time of the eviction
	})
	if len(found) > 0 {
		return found
	}

	found = w.evict(Stall{Node: n.Name, Rules: "gpuPodDeletion"}, gpuPods(pods), n.Policy.PodDeletion, spent)
	if len(found) == 0 || !n.Policy.Drain.Enable {
		return found
	}
	return w.drain(n, pods, spent)
}

// drain takes over from an eviction that has failed. It is for every pod, and passes over those that no eviction removes.
func (w *Workloads) drain(n Node, pods []Workload, spent Spent) []Stall {
	selector, err := labels.Parse(n.Policy.Drain.PodSelector)
	drained := slices.DeleteFunc(slices.Clone(pods), func(pod Workload) bool {
		isSelected := err == nil && selector.Matches(labels.Set(pod.Labels)) && pod.Labels[drainSkipLabel] != "true"
		return !isSelected || pod.staysOnNode()
	})
	return w.evict(Stall{Node: n.Name, Rules: "drain"}, drained, n.Policy.Drain, spent)
}

// evict returns why some of pods cannot go. Each Stall starts as a copy of base.
func (w *Workloads) evict(base Stall, pods []Workload, rules gpuoperator.EvictionRules, spent Spent) (found stalls) {
	block := func(cause Cause, pod Workload) {
		stall := base
		stall.Cause = cause
		found.add(stall, pod)
	}
	needed := w.evictionsBy(pods)

	for _, pod := range pods {
		if pod.staysOnNode() {
			block(DaemonSetPod, pod)
			continue
		}
		if pod.HasEmptyDir && !rules.DeleteEmptyDir {
			block(EmptyDir, pod)
		}
		if pod.Controller == "" && !rules.Force {
			block(NoController, pod)
		}

		switch budgets := w.budgetsOf(pod); {
		case len(budgets) > 1:
			block(TwoBudgets, pod)
		case len(budgets) == 1 && budgets[0].guards(pod) && needed[budgets[0]]+spent[budgets[0]] > budgets[0].Status.DisruptionsAllowed:
			status := budgets[0].Status
			missing := status.ExpectedPods - status.CurrentHealthy
			mayPass := needed[budgets[0]] <= status.DisruptionsAllowed+max(missing, 0)
			found.add(Stall{Node: base.Node, Cause: Budget, Detail: pod.Namespace + "/" + budgets[0].Name, MayPass: mayPass}, pod)
		}
	}
	return found
}

// Spend adds the evictions that a node needs to spent.
func (w *Workloads) Spend(n Node, spent Spent) {
	if n.Need != Eviction {
		return
	}
	for b, count := range w.evictionsBy(gpuPods(w.on(n.Name))) {
		spent[b] += count
	}
}

func (w *Workloads) evictionsBy(pods []Workload) Spent {
	counts := Spent{}
	for _, pod := range pods {
		if budgets := w.budgetsOf(pod); len(budgets) == 1 && budgets[0].guards(pod) {
			counts[budgets[0]]++
		}
	}
	return counts
}

func (w *Workloads) budgetsOf(pod Workload) (budgets []*budget) {
	for _, b := range w.budgets[pod.Namespace] {
		if !pod.IgnoresBudgets && b.selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, b)
		}
	}
	return budgets
}

// guards reports whether evicting the pod counts against the budget. One that is not ready goes freely while enough others are.
func (b *budget) guards(pod Workload) bool {
	policy := b.Spec.UnhealthyPodEvictionPolicy
	isHealthy := b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return !pod.Unready || !isHealthy && (policy == nil || *policy != policyv1.AlwaysAllow)
}

func isAwaited(pod Workload, policy gpuoperator.UpgradePolicy) bool {
	text := policy.WaitForCompletion.PodSelector
	selector, err := labels.Parse(text)
	return text != "" && err == nil && selector.Matches(labels.Set(pod.Labels))
}

// Awaited names the pods that the operator lets end before it evicts from a node.
func (w *Workloads) Awaited(n Node) (names []string) {
	for _, pod := range w.on(n.Name) {
		if n.Need == Eviction && isAwaited(pod, n.Policy) {
			names = append(names, pod.String())
		}
	}
	return names
}
