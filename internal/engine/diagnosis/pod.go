package diagnosis

import (
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Pod is what the diagnosis keeps of one of the stack's pods. A cluster may have tens of thousands.
type Pod struct {
	Namespace, Name string
	// Node is where it runs or, for a DaemonSet's pod that is not scheduled yet, where it is to.
	Node        string
	Unscheduled bool
	// Owner is its controller as KIND/NAME, and App its label "app".
	Owner, App string
	// Driver is set for a driver's pod.
	Driver DriverSpec
	// Revision is the hash of the template that its DaemonSet has made it from.
	Revision string
	// Fails is set for a driver's pod that keeps crashing, or lacks its image.
	Fails bool

	Created, Deleted time.Time
	// Ended says that it will never run again. Ready is also set for a validator's workload that has passed. Since is when that changed.
	Ended, Ready bool
	Since        time.Time
	// Containers are in the order in which they start. Of a ready pod, only those that were killed for their memory are kept.
	Containers []Container
}

// DriverSpec tells one driver from another.
type DriverSpec struct{ Image, ConfigDigest string }

// Container is a container's status.
type Container struct {
	Name, Image string
	// Done says that it is ready, or an init container that has ended well. Finished is when the latter happened.
	Done     bool
	Finished time.Time
	Running  bool
	// Waiting is the kubelet's reason and message for not running it.
	Waiting  string
	Restarts int32
	// Crash, unless nil, is how its last run failed.
	Crash       *Crash
	MemoryLimit int64
}

// Crash is a run that failed.
type Crash struct {
	At       time.Time
	ExitCode int32
	// Message is the kubelet's reason and message.
	Message string
	// IsPrevious says that its log is the one that kubectl logs --previous shows.
	IsPrevious bool
}

// Ref names the pod.
func (p Pod) Ref() object.Ref { return object.Pod.In(p.Namespace, p.Name) }

// PodFrom keeps what the diagnosis reads.
func PodFrom(whole *corev1.Pod) Pod {
	p := Pod{
		Namespace: whole.Namespace, Name: whole.Name, Node: nodeOf(whole), App: whole.Labels["app"], Driver: driverOf(whole.Spec),
		Created: whole.CreationTimestamp.Time, Since: whole.CreationTimestamp.Time,
	}
	if p.Driver.Image != "" {
		p.Revision = whole.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
		p.Fails = upgrade.Fails(whole)
	}
	p.Unscheduled = whole.Spec.NodeName == ""
	p.Ended = whole.Status.Phase == corev1.PodSucceeded || whole.Status.Phase == corev1.PodFailed
	p.Ready = whole.Status.Phase == corev1.PodSucceeded && slices.Contains(slices.Collect(maps.Values(chain().Workloads)), p.App)
	if owner := metav1.GetControllerOf(whole); owner != nil {
		p.Owner = owner.Kind + "/" + owner.Name
	}
	if whole.Status.StartTime != nil {
		p.Since = whole.Status.StartTime.Time
	}
	for _, condition := range whole.Status.Conditions {
		if condition.Type != corev1.PodReady {
			continue
		}
		p.Ready = p.Ready || condition.Status == corev1.ConditionTrue
		if !condition.LastTransitionTime.IsZero() {
			p.Since = condition.LastTransitionTime.Time
		}
	}
	if whole.DeletionTimestamp != nil {
		p.Deleted = whole.DeletionTimestamp.Time
		p.Ready = false
	}
	for _, status := range slices.Concat(whole.Status.InitContainerStatuses, whole.Status.ContainerStatuses) {
		if c := containerFrom(status, whole.Spec); !p.Ready || c.wasOOMKilled() {
			p.Containers = append(p.Containers, c)
		}
	}
	return p
}

func nodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return ""
}

func driverOf(spec corev1.PodSpec) DriverSpec {
	return DriverSpec{Image: gpuoperator.DriverImageIn(spec), ConfigDigest: gpuoperator.ConfigDigestIn(spec)}
}

func containerFrom(status corev1.ContainerStatus, pod corev1.PodSpec) Container {
	c := Container{Name: status.Name, Image: status.Image, Done: status.Ready, Running: status.State.Running != nil}
	c.Restarts = status.RestartCount
	if i := slices.IndexFunc(pod.Containers, func(spec corev1.Container) bool { return spec.Name == c.Name }); i >= 0 {
		c.MemoryLimit = pod.Containers[i].Resources.Limits.Memory().Value()
	}
	if waiting := status.State.Waiting; waiting != nil {
		c.Waiting = reasonAndMessage(waiting.Reason, waiting.Message)
	}
	ended := status.State.Terminated
	if ended != nil && ended.ExitCode == 0 {
		c.Done = true
		c.Finished = ended.FinishedAt.Time
		return c
	}
	if ended == nil {
		ended = status.LastTerminationState.Terminated
	}
	// The kubelet says Unknown of a container that a reboot has ended. One that exits with 0 again and again has failed as well.
	isBackingOff := strings.HasPrefix(c.Waiting, "CrashLoopBackOff")
	switch {
	case ended != nil && (isBackingOff || ended.ExitCode != 0 && !strings.HasSuffix(ended.Reason, "Unknown")):
		c.Crash = &Crash{
			At: ended.FinishedAt.Time, ExitCode: ended.ExitCode, Message: reasonAndMessage(ended.Reason, ended.Message),
			IsPrevious: status.State.Terminated == nil,
		}
	case isBackingOff:
		c.Crash = &Crash{}
	}
	return c
}

func reasonAndMessage(reason, message string) string {
	return strings.TrimSuffix(reason+": "+message, ": ")
}

func (c Container) wasOOMKilled() bool {
	return c.Crash != nil && strings.HasPrefix(c.Crash.Message, "OOMKilled")
}

// hasStarted reports whether it has a log.
func (c Container) hasStarted() bool { return c.Running || c.Crash != nil }

// isBlocked reports whether the kubelet has tried to start it, and could not.
func (c Container) isBlocked() bool {
	reason, _, _ := strings.Cut(c.Waiting, ":")
	return !slices.Contains([]string{"", "PodInitializing", "ContainerCreating", "CrashLoopBackOff"}, reason)
}

// stuckAt returns the container that keeps a pod from being ready: the first that has failed, or else the first that is not done.
func (p Pod) stuckAt() Container {
	i := slices.IndexFunc(p.Containers, func(c Container) bool { return !c.Done && (c.Crash != nil || c.isBlocked()) })
	first := slices.IndexFunc(p.Containers, func(c Container) bool { return !c.Done })
	if first < 0 {
		return Container{}
	}
	// After a reboot, the containers that wait for an init container still show how they last ended.
	if i < 0 || strings.HasPrefix(p.Containers[i].Waiting, "PodInitializing") {
		i = first
	}
	return p.Containers[i]
}
