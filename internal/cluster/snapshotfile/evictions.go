package snapshotfile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
)

// hasEveryEvictee reports whether the file has every pod of each GPU node. Such a file says whether it holds ResourceClaims.
// In any other, a pod shows what keeps it from being evicted only if its node was upgrading.
func (s Summary) hasEveryEvictee() bool {
	isClaims := func(scope Scope) bool { return scope.Kind == "ResourceClaim" && scope.Name == "" }
	return slices.ContainsFunc(s.Holds, isClaims) || slices.ContainsFunc(s.Lacks, func(gap Gap) bool { return isClaims(gap.Scope) })
}

// ForForecast readies the snapshot for a command that says where an upgrade will stall. A file that lacks some pods loses its budgets,
// by which such a command knows that it cannot tell.
func (s *Snapshot) ForForecast() {
	if !s.hasEveryEvictee() {
		s.Holds = slices.DeleteFunc(s.Holds, func(held Scope) bool { return held == Scope(object.PodDisruptionBudget) })
	}
}

// assumeReady is for a file without the readiness of workloads. Every one that runs then counts against its budget.
func (s *Snapshot) assumeReady() {
	for i, pod := range s.Pods {
		if pod.Status.Phase == corev1.PodRunning && pod.CreationTimestamp.IsZero() && len(pod.Status.Conditions) == 0 {
			s.Pods[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
	}
}
