package simulator

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mode is how a container fails.
type Mode int

const (
	// CrashLoop exits with 1 each time that it starts. In a pod that is never restarted, it fails the pod.
	CrashLoop Mode = iota
	// ImagePull never gets its image, and so has no log.
	ImagePull
	// Hang runs, and never becomes ready or, as an init container, never ends.
	Hang
)

// Failure says which containers fail, and how. Each of the first four fields narrows it down, unless it is left out.
type Failure struct {
	Node string
	// Pod is the start of the pod's name.
	Pod       string
	Container string
	// Driver is part of an image: the container fails only while its node's driver pod has that image.
	Driver string

	Mode Mode
	// Restarts is the restart count of a CrashLoop, which is at least 1. Above 10, the operator fails a driver's upgrade.
	Restarts int32
	// Log is what the container prints.
	Log string
}

// Fail makes containers fail until cure is called. As on a real node, it is too late for an init container that has ended,
// and only a CrashLoop strikes a container that is ready.
func (k *Kubelet) Fail(f Failure) (cure func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.failures = append(k.failures, &f)
	k.cluster.changes.Add(1)
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.failures = slices.DeleteFunc(k.failures, func(other *Failure) bool { return other == &f })
		k.cluster.changes.Add(1)
	}
}

// failureOf returns what keeps a container from working, and notes its log.
func (k *Kubelet) failureOf(pod *corev1.Pod, container string, neighbours nodePods) (Failure, bool) {
	if neighbours.holdUp(container) {
		return Failure{Mode: Hang}, true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, f := range k.failures {
		if f.matches(pod, container, neighbours) {
			k.failureLogs[containerID{pod.UID, container}] = f.Log
			return *f, true
		}
	}
	return Failure{}, false
}

func (f Failure) matches(pod *corev1.Pod, container string, neighbours nodePods) bool {
	return (f.Node == "" || f.Node == pod.Spec.NodeName) && strings.HasPrefix(pod.Name, f.Pod) &&
		(f.Container == "" || f.Container == container) && (f.Driver == "" || neighbours.haveDriver(f.Driver))
}
