package simulator

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// nodePods are the pods of one node. The operator's depend on each other.
type nodePods []corev1.Pod

// holdUp reports whether a container is one of the operands' init containers, and waits for a pod that is not ready.
// A node with no such pod is taken to have its own driver or toolkit.
func (pods nodePods) holdUp(container string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		switch container {
		case "driver-validation":
			return isDriver(pod) && !isReady(pod)
		case "toolkit-validation":
			return (isDriver(pod) || pod.Labels["app"] == toolkitName) && !isReady(pod)
		}
		return false
	})
}

func (pods nodePods) haveDriver(partOfImage string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return isDriver(pod) && strings.Contains(pod.Spec.Containers[0].Image, partOfImage)
	})
}

func isDriver(pod corev1.Pod) bool { return pod.Labels[componentLabel] == driverComponent }

func isValidator(pod corev1.Pod) bool { return pod.Labels["app"] == validatorName }

func hasStarted(pod corev1.Pod) bool { return pod.Status.StartTime != nil }

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
