package simulator

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The labels that the operator puts on nodes.
const (
	presentLabel = "nvidia.com/gpu.present"
	deployPrefix = "nvidia.com/gpu.deploy."
	ownerLabel   = "nvidia.com/gpu-operator.driver.owner"
)

var deployLabels = []string{
	"driver", "container-toolkit", "device-plugin", "gpu-feature-discovery", "dcgm", "dcgm-exporter", "operator-validator", "client",
}

func (c *Cluster) labelNodes(ctx context.Context, v operatorView) error {
	var errs []error
	for i := range v.nodes {
		errs = append(errs, c.relabel(ctx, &v.nodes[i], setDeployLabels))
	}
	if err := errors.Join(errs...); err != nil || !v.usesNVIDIADrivers() || len(v.rivals()) > 0 {
		return err
	}
	for i := range v.nodes {
		claiming := v.claiming(v.nodes[i])
		errs = append(errs, c.relabel(ctx, &v.nodes[i], func(labels map[string]string) {
			delete(labels, ownerLabel)
			if len(claiming) > 0 {
				labels[ownerLabel] = claiming[0]
			}
		}))
	}
	return errors.Join(errs...)
}

// setDeployLabels leaves the value of a label that a GPU node already has.
func setDeployLabels(labels map[string]string) {
	hasGPU := labels[cardLabel] == "true"
	if hasGPU {
		labels[presentLabel] = "true"
	}
	for _, name := range deployLabels {
		if !hasGPU || labels[deployPrefix+"operands"] == "false" {
			delete(labels, deployPrefix+name)
		} else if labels[deployPrefix+name] == "" {
			labels[deployPrefix+name] = "true"
		}
	}
}

// claiming names the NVIDIADrivers that want a node. A default one wants those that no other selects.
func (v operatorView) claiming(node corev1.Node) []string {
	if node.Labels[presentLabel] != "true" {
		return nil
	}
	var selecting, defaults []string
	for _, driver := range v.drivers {
		if driver.Spec.Default {
			defaults = append(defaults, driver.Name)
		} else if labels.SelectorFromSet(driver.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
			selecting = append(selecting, driver.Name)
		}
	}
	if len(selecting) > 0 {
		return selecting
	}
	return defaults
}

// rivals names the NVIDIADrivers that want the same node as another. While there are any, no node changes its owner.
func (v operatorView) rivals() (names []string) {
	for _, node := range v.nodes {
		if claiming := v.claiming(node); len(claiming) > 1 {
			names = slices.Concat(names, claiming)
		}
	}
	return names
}
