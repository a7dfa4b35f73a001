package trim

import (
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/format/gpuoperator"
)

// Pod returns what is read of one of the stack's pods.
func Pod(whole *corev1.Pod) corev1.Pod {
	p := workloadOf(whole)
	p.CreationTimestamp = whole.CreationTimestamp
	p.Status.StartTime = whole.Status.StartTime
	if whole.Spec.NodeName == "" {
		p.Spec.Tolerations = whole.Spec.Tolerations
		p.Spec.NodeSelector = whole.Spec.NodeSelector
		if affinity := whole.Spec.Affinity; affinity != nil {
			p.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity.NodeAffinity}
		}
	}
	for i, c := range whole.Spec.Containers {
		kept := &p.Spec.Containers[i]
		kept.Resources.Limits = only(c.Resources.Limits, isGPUOrMemory)
		if c.Name != gpuoperator.DriverContainer {
			continue
		}
		kept.Image = c.Image
		for _, variable := range c.Env {
			if variable.Name == gpuoperator.ConfigDigestVariable {
				kept.Env = append(kept.Env, corev1.EnvVar{Name: variable.Name, Value: variable.Value})
			}
		}
	}
	for _, c := range whole.Status.Conditions {
		kept := corev1.PodCondition{Type: c.Type, Status: c.Status}
		switch {
		case c.Type == corev1.PodReady:
			kept.LastTransitionTime = c.LastTransitionTime
		case c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse:
			kept.Message = c.Message
		default:
			continue
		}
		p.Status.Conditions = append(p.Status.Conditions, kept)
	}
	p.Status.InitContainerStatuses = statuses(whole.Status.InitContainerStatuses)
	p.Status.ContainerStatuses = statuses(whole.Status.ContainerStatuses)
	return p
}

func isGPUOrMemory(name corev1.ResourceName) bool {
	return isGPU(name) || name == corev1.ResourceMemory
}

func statuses(whole []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
	for _, s := range whole {
		kept = append(kept, corev1.ContainerStatus{
			Name: s.Name, Image: s.Image, Ready: s.Ready, RestartCount: s.RestartCount,
			State: state(s.State), LastTerminationState: state(s.LastTerminationState),
		})
	}
	return kept
}

func state(whole corev1.ContainerState) (kept corev1.ContainerState) {
	kept.Waiting = whole.Waiting.DeepCopy()
	kept.Running = whole.Running.DeepCopy()
	if ended := whole.Terminated; ended != nil {
		kept.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: ended.ExitCode, Reason: ended.Reason, Message: ended.Message, FinishedAt: ended.FinishedAt,
		}
	}
	return kept
}

// Texts returns the messages and the images in a pod that Pod has returned, so that they can be searched for secrets.
func Texts(p *corev1.Pod) (messages, images []*string) {
	for i := range p.Status.Conditions {
		messages = append(messages, &p.Status.Conditions[i].Message)
	}
	for i := range p.Spec.Containers {
		images = append(images, &p.Spec.Containers[i].Image)
	}
	for _, list := range [][]corev1.ContainerStatus{p.Status.InitContainerStatuses, p.Status.ContainerStatuses} {
		for i, s := range list {
			images = append(images, &list[i].Image)
			for _, state := range []corev1.ContainerState{s.State, s.LastTerminationState} {
				if state.Waiting != nil {
					messages = append(messages, &state.Waiting.Message)
				}
				if state.Terminated != nil {
					messages = append(messages, &state.Terminated.Message)
				}
			}
		}
	}
	return messages, images
}
