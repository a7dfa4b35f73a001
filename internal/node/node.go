// Package node reads nodes, from a cluster or a file, and keeps only what scheduling depends on.
package node

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/gpu"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/values"
)

// Node is the part of a node that decides which pods land on it.
type Node struct {
	Name, ResourceVersion string
	Labels                map[string]string
	// Annotations are only aicr's own.
	Annotations map[string]string
	// Taints are those that keep pods off, the cordon's too.
	Taints []corev1.Taint
	// HasGPU says that something about the node shows an NVIDIA GPU.
	HasGPU bool
}

// item is a node as the API and kubectl write it.
type item struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
		Annotations     map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool `json:"unschedulable"`
		Taints        []struct {
			Key    string `json:"key"`
			Value  string `json:"value"`
			Effect string `json:"effect"`
		} `json:"taints"`
	} `json:"spec"`
	Status struct {
		Capacity struct {
			GPUs any `json:"nvidia.com/gpu"`
		} `json:"capacity"`
	} `json:"status"`
}

func (it item) node() Node {
	n := Node{Name: it.Metadata.Name, ResourceVersion: it.Metadata.ResourceVersion, Labels: it.Metadata.Labels}
	if n.Labels == nil {
		n.Labels = map[string]string{}
	}
	for key, value := range it.Metadata.Annotations {
		if strings.HasPrefix(key, gpu.BeforePrefix) {
			if n.Annotations == nil {
				n.Annotations = map[string]string{}
			}
			n.Annotations[key] = value
		}
	}
	for _, t := range it.Spec.Taints {
		if effect := corev1.TaintEffect(t.Effect); effect != corev1.TaintEffectPreferNoSchedule {
			n.Taints = append(n.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: effect})
		}
	}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if it.Spec.Unschedulable && !slices.Contains(n.Taints, cordon) {
		n.Taints = append(n.Taints, cordon)
	}
	slices.SortFunc(n.Taints, func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) })
	gpus := it.Status.Capacity.GPUs
	n.HasGPU = gpus != nil && fmt.Sprint(gpus) != "0" || n.looksLikeGPU()
	n.HasGPU = n.HasGPU && !n.IsWindows()
	return n
}

// From reads a node that a request returned.
func From(o object.Object) (Node, error) {
	var it item
	err := values.To(o, &it)
	return it.node(), err
}

// List returns the cluster's nodes, a page at a time.
func List(ctx context.Context, client *kube.Client) (nodes []Node, err error) {
	err = client.Pages(ctx, object.Node, kube.Filter{}, func(data []byte) (string, error) {
		var page struct {
			Metadata struct{ Continue string }
			Items    []item
		}
		err := json.Unmarshal(data, &page)
		for _, it := range page.Items {
			nodes = append(nodes, it.node())
		}
		return page.Metadata.Continue, err
	})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	return nodes, nil
}

// gpuInstance matches the instance types with NVIDIA GPUs on AWS, Azure, Google Cloud and Oracle Cloud.
var gpuInstance = regexp.MustCompile(`^((p[2-9]|g[35-9]|g4dn|gr6)[a-z0-9-]*\.|Standard_N[CD]|Standard_NV\d+(s?(_v[23])?$|\w*_A10_)|(a[2-4]x?|g[24])-|(BM|VM)\.GPU)`)

// looksLikeGPU goes by what NFD, the operator, the clouds and their autoscalers put on a GPU node.
func (n Node) looksLikeGPU() bool {
	if present, known := n.Labels[gpu.PresentLabel]; known {
		return present == "true"
	}
	for _, key := range []string{gpu.DiscoveredLabel, "feature.node.kubernetes.io/pci-0300_10de.present", "feature.node.kubernetes.io/pci-0302_10de.present", "nvidia.com/gpu"} {
		if n.Labels[key] == "true" {
			return true
		}
	}
	for _, key := range []string{"cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator", "karpenter.k8s.aws/instance-gpu-manufacturer", "kubernetes.azure.com/accelerator", "accelerator"} {
		if strings.HasPrefix(n.Labels[key], "nvidia") {
			return true
		}
	}
	return gpuInstance.MatchString(n.Labels[corev1.LabelInstanceTypeStable]) ||
		slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == "nvidia.com/gpu" })
}

// IsWindows reports whether the node runs Windows, where none of the stack can.
func (n Node) IsWindows() bool { return n.Labels[corev1.LabelOSStable] == "windows" }

// Discovered reports whether NFD has looked at the node, so that the lack of a GPU label means no GPU.
func (n Node) Discovered() bool {
	for key := range n.Labels {
		if strings.HasPrefix(key, "feature.node.kubernetes.io/") || key == gpu.PresentLabel {
			return true
		}
	}
	return false
}

// RuleWarnings names the rules whose selector is likely a mistake.
func RuleWarnings(nodes []Node, rules []gpu.NodeRule) (warnings []string) {
	matches := func(n Node, rules ...gpu.NodeRule) bool {
		return slices.ContainsFunc(rules, func(rule gpu.NodeRule) bool { return rule.Selector.Matches(labels.Set(n.Labels)) })
	}
	coverAll := func(rules ...gpu.NodeRule) bool {
		return slices.ContainsFunc(nodes, func(n Node) bool { return n.HasGPU }) && !slices.ContainsFunc(nodes, func(n Node) bool { return n.HasGPU && !matches(n, rules...) })
	}
	var partial []gpu.NodeRule
	for _, rule := range rules {
		switch {
		case !slices.ContainsFunc(nodes, func(n Node) bool { return matches(n, rule) }):
			warnings = append(warnings, rule.String()+" matches no node; run aicr install again once such a node has joined")
		case !rule.Deploy && coverAll(rule):
			warnings = append(warnings, rule.String()+" matches every GPU node")
		case rule.Operand == "":
			partial = append(partial, rule)
		}
		if key := rule.FleetingKey(); key != "" {
			warnings = append(warnings, fmt.Sprintf("%s rests on %s, which the operands write, so it can stop matching once they have left the node; a label of your own is safer", rule, key))
		}
	}
	if coverAll(partial...) {
		warnings = append(warnings, "together, the exclusions match every GPU node")
	}
	return warnings
}
