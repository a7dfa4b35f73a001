package simulator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// HasGPU is the annotation of a node in which NFD finds a GPU. aicr never reads it.
const HasGPU = "test/has-gpu"

// NFD's labels.
const (
	cardLabel      = "feature.node.kubernetes.io/pci-10de.present"
	kernelLabel    = "feature.node.kubernetes.io/kernel-version.full"
	systemLabel    = "feature.node.kubernetes.io/system-os_release.ID"
	osVersionLabel = "feature.node.kubernetes.io/system-os_release.VERSION_ID"
)

// What a node runs, unless the test has given it NFD's labels.
const (
	defaultKernel    = "6.8.0-90-generic"
	defaultSystem    = "ubuntu"
	defaultOSVersion = "24.04"
)

// StartNFD labels each node with HasGPU, once it has a pod of NFD's worker.
func (c *Cluster) StartNFD() {
	c.run("NFD", time.Second, c.discoverFeatures)
}

func (c *Cluster) discoverFeatures(ctx context.Context) error {
	nodes, err := c.nodes(ctx)
	if err != nil {
		return err
	}
	pods, err := c.pods(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, node := range nodes {
		hasWorker := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name && isNFDWorker(pod) })
		if !hasWorker || node.Annotations[HasGPU] == "" || node.Labels[kernelLabel] != "" {
			continue
		}
		errs = append(errs, c.relabel(ctx, &node, func(labels map[string]string) {
			labels[cardLabel] = "true"
			labels[kernelLabel] = defaultKernel
			labels[systemLabel] = defaultSystem
			labels[osVersionLabel] = defaultOSVersion
		}))
	}
	return errors.Join(errs...)
}

// isNFDWorker knows the names that the fixture chart and the real one give it.
func isNFDWorker(pod corev1.Pod) bool {
	return strings.HasPrefix(pod.Name, "nfd-worker-") || strings.Contains(pod.Name, "node-feature-discovery-worker-")
}
