// Package node is what a node means for scheduling: its labels, its taints and whether it has a GPU. It does no I/O.
package node

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/format/gpuoperator"
)

// Node is the part of a node that decides which pods are scheduled on it, and that shows how its GPUs are doing.
type Node struct {
	Name, ResourceVersion string
	Labels                map[string]string
	// Annotations are only aicr's own.
	Annotations map[string]string
	// Taints are those that keep pods off, the cordon's too.
	Taints []corev1.Taint
	// HasGPU says that something about the node shows an NVIDIA GPU.
	HasGPU bool
	// GPUIsGuess says that it is no more than a hint.
	GPUIsGuess bool
	// AdvertisesGPUs says that a device plugin has given it a capacity of nvidia.com/gpu.
	AdvertisesGPUs bool
	// KubeletVersion is like v1.31.7-eks-1a2b3c4, or "".
	KubeletVersion string
	// OSImage is like Ubuntu 24.04.1 LTS, and KernelVersion like 6.8.0-1021-aws. Either may be "".
	OSImage, KernelVersion string
	// Runtime is like containerd://2.2.1, or "".
	Runtime string
	// ProviderID starts with the name of the cloud, like aws://. A node file may leave it out.
	ProviderID string
	// Architecture is like amd64 or arm64, or "".
	Architecture string
	// LastHeard is its latest heartbeat. Only a file of nodes gives it, for which it tells when that was saved.
	LastHeard time.Time
	State
}

var cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// IsCordoned reports whether the node is marked unschedulable.
func (n Node) IsCordoned() bool { return slices.Contains(n.Taints, cordon) }

// From keeps what scheduling and the health of its GPUs depend on.
func From(whole *corev1.Node) Node {
	n := Node{Name: whole.Name, ResourceVersion: whole.ResourceVersion, Labels: whole.Labels}
	info := whole.Status.NodeInfo
	n.KubeletVersion = info.KubeletVersion
	n.OSImage = info.OSImage
	n.Runtime = info.ContainerRuntimeVersion
	n.KernelVersion = info.KernelVersion
	n.Architecture = cmp.Or(n.Labels[corev1.LabelArchStable], info.Architecture)
	n.ProviderID = whole.Spec.ProviderID
	if n.Labels == nil {
		n.Labels = map[string]string{}
	}
	for key, value := range whole.Annotations {
		if strings.HasPrefix(key, gpuoperator.BeforePrefix) || key == gpuoperator.OwnerAnnotation {
			if n.Annotations == nil {
				n.Annotations = map[string]string{}
			}
			n.Annotations[key] = value
		}
	}
	for _, t := range whole.Spec.Taints {
		if t.Effect != corev1.TaintEffectPreferNoSchedule {
			n.Taints = append(n.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
		}
	}
	if whole.Spec.Unschedulable && !n.IsCordoned() {
		n.Taints = append(n.Taints, cordon)
	}
	slices.SortFunc(n.Taints, func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) })
	gpus := whole.Status.Capacity[GPUResource]
	n.AdvertisesGPUs = !gpus.IsZero()
	n.findGPU()
	if n.HasGPU {
		n.State = stateOf(whole)
	}
	return n
}

// Kernel goes by NFD's label, as the operator does, and before there is one by KernelVersion.
func (n Node) Kernel() string {
	return cmp.Or(n.Labels[NFDPrefix+"kernel-version.full"], n.KernelVersion)
}

// IsWindows reports whether the node runs Windows, where none of the stack can.
func (n Node) IsWindows() bool { return n.Labels[corev1.LabelOSStable] == "windows" }

// Discovered reports whether NFD has looked at the node, so that the lack of a GPU label means no GPU.
func (n Node) Discovered() bool {
	_, labelled := n.Labels[gpuoperator.PresentLabel]
	return labelled || n.HasNFDLabels()
}
