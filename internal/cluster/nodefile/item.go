package nodefile

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/engine/node"
)

// item is the part of a saved node that is read. It leaves out the images, which are most of the file.
type item struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		ProviderID    string         `json:"providerID"`
		Unschedulable bool           `json:"unschedulable"`
		Taints        []corev1.Taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Capacity struct {
			GPUs any `json:"nvidia.com/gpu"`
		} `json:"capacity"`
		Conditions []struct {
			LastHeartbeatTime string `json:"lastHeartbeatTime"`
		} `json:"conditions"`
		NodeInfo corev1.NodeSystemInfo `json:"nodeInfo"`
	} `json:"status"`
}

var effects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func (it item) check() error {
	if it.Kind == snapshotfile.Kind {
		return errors.New("it is a snapshot, and no plain list of nodes: give it to --snapshot, or in a fleet file to snapshot")
	}
	if it.Kind != "" && it.Kind != "Node" {
		return fmt.Errorf("it holds a %s: save nodes with kubectl get nodes -o yaml", it.Kind)
	}
	if it.Metadata.Name == "" {
		return errors.New("the node has no metadata.name")
	}
	for _, taint := range it.Spec.Taints {
		if !slices.Contains(effects, string(taint.Effect)) {
			return fmt.Errorf("node %s: %w", it.Metadata.Name, suggest.Unknown("effect", string(taint.Effect), effects))
		}
	}
	return nil
}

func (it item) node() node.Node {
	whole := &corev1.Node{}
	whole.ObjectMeta = metav1.ObjectMeta{Name: it.Metadata.Name, Labels: it.Metadata.Labels, Annotations: it.Metadata.Annotations}
	whole.Spec.Unschedulable = it.Spec.Unschedulable
	whole.Spec.ProviderID = it.Spec.ProviderID
	whole.Spec.Taints = it.Spec.Taints
	whole.Status.NodeInfo = it.Status.NodeInfo
	if gpus, err := resource.ParseQuantity(fmt.Sprint(it.Status.Capacity.GPUs)); err == nil {
		whole.Status.Capacity = corev1.ResourceList{node.GPUResource: gpus}
	}
	n := node.From(whole)
	for _, condition := range it.Status.Conditions {
		if heard, err := time.Parse(time.RFC3339, condition.LastHeartbeatTime); err == nil && heard.After(n.LastHeard) {
			n.LastHeard = heard
		}
	}
	return n
}
