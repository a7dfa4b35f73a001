package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Workload is what an upgrade depends on of a pod that has not ended.
type Workload struct {
	Namespace, Name, Node string
	Labels                map[string]string
	// Controller is the kind of its controller, or "". Owner is the name of that, or for a ReplicaSet of its Deployment.
	Controller, Owner string
	// UsesGPU says that it takes any of NVIDIA's resources. HoldsGPU says that the operator evicts it for that.
	UsesGPU, HoldsGPU bool
	// Claims are its ResourceClaims. Until those have been read, each counts as a GPU's.
	Claims []string
	// Sign, unless "", is why it seems to use a GPU that it does not request.
	Sign string

	HasEmptyDir, IsStatic bool
	// NeverEnds says that its containers are always restarted.
	NeverEnds bool
	// Unready says that no budget counts it as healthy, and IgnoresBudgets that it is still Pending or on its way out.
	Unready, IgnoresBudgets bool
}

// WorkloadFrom keeps of a pod what an upgrade depends on.
func WorkloadFrom(pod *corev1.Pod) Workload {
	w := Workload{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Labels: pod.Labels}
	w.UsesGPU = workload.RequestsGPU(pod.Spec)
	w.HoldsGPU = slices.ContainsFunc(pod.Spec.Containers, requestsGPU)
	w.Claims = claimsOf(pod)
	if !w.UsesGPU {
		w.Sign = signOf(pod.Spec)
	}

	w.HasEmptyDir = slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
	_, w.IsStatic = pod.Annotations[corev1.MirrorPodAnnotationKey]
	w.NeverEnds = pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	w.IgnoresBudgets = pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil
	w.Unready = !IsReady(pod)

	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		w.Controller = owner.Kind
		w.Owner = owner.Name
		if name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); found {
			w.Controller = "Deployment"
			w.Owner = name
		}
	}
	return w
}

// IsReady reports whether the pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// UsualRestarts is how often a container may restart on its way up. The validator's do, while containerd restarts.
const UsualRestarts = 2

// Fails reports whether a container of the pod keeps crashing, or lacks its image.
func Fails(pod *corev1.Pod) bool {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
		waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{}).Reason
		return !c.Ready && c.RestartCount > UsualRestarts && c.LastTerminationState.Terminated != nil || waiting == "ImagePullBackOff"
	})
}

// requestsGPU follows gpuPodSpecFilter in the operator's main.go. An extended resource cannot be requested without a limit.
func requestsGPU(c corev1.Container) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Resources.Limits)), func(name corev1.ResourceName) bool {
		return strings.HasPrefix(string(name), "nvidia.com/gpu") || strings.HasPrefix(string(name), "nvidia.com/mig-")
	})
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, claim := range pod.Spec.ResourceClaims {
		if claim.ResourceClaimName != nil {
			names = append(names, *claim.ResourceClaimName)
		}
	}
	for _, generated := range pod.Status.ResourceClaimStatuses {
		if generated.ResourceClaimName != nil {
			names = append(names, *generated.ResourceClaimName)
		}
	}
	return names
}

// String is NAMESPACE/NAME.
func (w Workload) String() string { return w.Namespace + "/" + w.Name }

// staysOnNode reports whether it is a DaemonSet's or a static pod, which no eviction removes.
func (w Workload) staysOnNode() bool { return w.Controller == "DaemonSet" || w.IsStatic }

// gpuPods returns those that the operator evicts before it replaces the driver.
func gpuPods(pods []Workload) []Workload {
	return slices.DeleteFunc(slices.Clone(pods), func(pod Workload) bool { return !pod.HoldsGPU && len(pod.Claims) == 0 })
}

// What Workloads may lack.
const (
	UnreadPods    = "the workloads' pods"
	UnreadBudgets = "PodDisruptionBudgets"
)

// Workloads are those of some nodes, with the cluster's budgets. A nil one has none.
type Workloads struct {
	// Unread, unless "", is what could not be read.
	Unread string
	// OnlyNames says that of each pod no more is known than that it uses a GPU.
	OnlyNames bool

	byNode  map[string][]Workload
	budgets map[string][]*budget
}

// budget is a PodDisruptionBudget, with its selector parsed.
type budget struct {
	policyv1.PodDisruptionBudget
	selector labels.Selector
}

// NewWorkloads indexes what was read.
func NewWorkloads(pods []Workload, budgets []policyv1.PodDisruptionBudget) *Workloads {
	w := &Workloads{byNode: map[string][]Workload{}, budgets: map[string][]*budget{}}
	for _, pod := range pods {
		w.byNode[pod.Node] = append(w.byNode[pod.Node], pod)
	}
	for _, b := range budgets {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil { // an eviction passes over the others too
			w.budgets[b.Namespace] = append(w.budgets[b.Namespace], &budget{b, selector})
		}
	}
	return w
}

func (w *Workloads) on(node string) []Workload {
	if w == nil {
		return nil
	}
	return w.byNode[node]
}

// GPUUsersOn names the pods that use a GPU of a node.
func (w *Workloads) GPUUsersOn(node string) (names []string) {
	for _, pod := range w.on(node) {
		if pod.UsesGPU {
			names = append(names, pod.String())
		}
	}
	return names
}

// DriverPodOn names a node's driver pod, or returns "".
func (w *Workloads) DriverPodOn(node string) string {
	key, value, _ := strings.Cut(gpuoperator.DriverPodSelector, "=")
	for _, pod := range w.on(node) {
		if pod.Labels[key] == value {
			return pod.Name
		}
	}
	return ""
}

// LeastBusyFirst sorts nodes by how many pods use their GPUs.
func (w *Workloads) LeastBusyFirst(nodes []Node) []Node {
	busy := map[string]int{}
	for _, n := range nodes {
		busy[n.Name] = len(w.GPUUsersOn(n.Name))
	}
	byLoad := func(a, b Node) int { return cmp.Or(busy[a.Name]-busy[b.Name], cmp.Compare(a.Name, b.Name)) }
	return slices.SortedFunc(slices.Values(nodes), byLoad)
}
