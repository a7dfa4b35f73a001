package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestLintOfNVIDIAsRegistry(t *testing.T) {
	root := testenv.External(t, "AICR_NVIDIA_AICR", "a checkout of NVIDIA's AICR")
	clitest.Workspace(t, testenv.RealCharts(t))
	registry := "--registry=" + filepath.Join(root, "recipes", "registry.yaml")
	linted := clitest.Run(t, 1, "recipe lint --format json", registry)
	var found []string
	for _, f := range clitest.Findings(t, linted) {
		found = append(found, fmt.Sprint(f.Component, " ", f.Kind, " ", strings.Join(f.Subjects, ", ")))
	}
	assert.Subset(t, found, []string{
		"gpu-operator dead-path daemonsets.nodeSelector",
		"aws-ebs-csi-driver dead-path node.tolerations",
		"kube-prometheus-stack dead-path thanosRuler.thanosRulerSpec.tolerations",
		"kube-prometheus-stack dead-path thanosRuler.thanosRulerSpec.nodeSelector",
		"kube-prometheus-stack wrong-class prometheus-node-exporter.nodeSelector",
		"nvsentinel unreached-pod DaemonSet/platform-connectors",
		"network-operator unreached-pod DaemonSet/network-operator-node-feature-discovery-worker",
	})
	assert.Contains(t, found, "node-feature-discovery substituted ")
}

func TestBundlesFromNVIDIAsFiles(t *testing.T) {
	root := testenv.External(t, "AICR_NVIDIA_AICR", "a checkout of NVIDIA's AICR")
	clitest.Workspace(t, testenv.RealCharts(t))
	registry := "--registry=" + filepath.Join(root, "recipes", "registry.yaml")
	clitest.Run(t, 0, "bundle", registry)
	generated := "--recipe=" + filepath.Join(root, "examples", "recipes", "eks-training.yaml")
	clitest.Run(t, 2, "bundle", registry, generated) // NVSentinel's values there have a wildcard
	clitest.Run(t, 0, `bundle --set-json nvsentinel:global.tolerations=[{"key":"nvidia.com/gpu","operator":"Exists"}]
		--set gpuoperator:driver.version=1.2.3
		--accelerated-node-toleration a=b:NoSchedule --accelerated-node-selector a=b --system-node-selector c=d`, registry, generated)
}
