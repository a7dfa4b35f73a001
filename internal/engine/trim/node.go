package trim

import (
	"bytes"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Node returns what node.From reads.
func Node(whole *corev1.Node) corev1.Node {
	read := node.From(whole)
	info := whole.Status.NodeInfo
	var n corev1.Node
	n.ObjectMeta = metav1.ObjectMeta{Name: whole.Name, Labels: whole.Labels, Annotations: read.Annotations}
	for _, key := range []string{gpuoperator.MarkAnnotation, gpuoperator.StaysCordonedAnnotation} {
		if value, found := whole.Annotations[key]; found {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value)
		}
	}
	n.Spec = corev1.NodeSpec{ProviderID: whole.Spec.ProviderID, Unschedulable: whole.Spec.Unschedulable, Taints: read.Taints}
	n.Status.NodeInfo = corev1.NodeSystemInfo{
		KubeletVersion: info.KubeletVersion, OSImage: info.OSImage, ContainerRuntimeVersion: info.ContainerRuntimeVersion,
		KernelVersion: info.KernelVersion, Architecture: info.Architecture,
	}
	n.Status.Capacity = only(whole.Status.Capacity, isGPU)
	n.Status.Allocatable = only(whole.Status.Allocatable, isGPU)
	n.CreationTimestamp = whole.CreationTimestamp
	for _, c := range whole.Status.Conditions {
		if c.Type == corev1.NodeReady {
			n.Status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	n.ManagedFields = labelWrites(whole)
	return n
}

// labelWrites returns those entries of managedFields that own a label whose age counts, each with only the start of those labels.
func labelWrites(whole *corev1.Node) (writes []metav1.ManagedFieldsEntry) {
	for _, entry := range whole.ManagedFields {
		if entry.Time == nil || entry.FieldsV1 == nil {
			continue
		}
		owned := values.Map{}
		for _, start := range node.TimedLabels {
			if bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+start)) {
				owned["f:"+start] = values.Map{}
			}
		}
		if len(owned) > 0 {
			fields := metav1.NewFieldsV1(string(values.JSON(values.Map{"f:metadata": values.Map{"f:labels": owned}})))
			writes = append(writes, metav1.ManagedFieldsEntry{Manager: entry.Manager, Time: entry.Time, FieldsV1: fields})
		}
	}
	return writes
}

func isGPU(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), "nvidia.com/") }

func only(resources corev1.ResourceList, isRead func(corev1.ResourceName) bool) (read corev1.ResourceList) {
	for name, quantity := range resources {
		if !isRead(name) {
			continue
		}
		if read == nil {
			read = corev1.ResourceList{}
		}
		read[name] = quantity
	}
	return read
}
