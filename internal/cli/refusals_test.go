package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const buildWidget = "bundle --registry widgets.yaml --recipe widget.yaml "

// widgetWorkspace has a chart with one custom resource, and nodes with the given kubelet versions.
func widgetWorkspace(t *testing.T, kubelets ...string) {
	t.Helper()
	crd, _ := fixture.Refusals(t)
	charts := t.TempDir()
	clitest.Workspace(t, charts)
	for name, text := range map[string]string{
		"Chart.yaml":    "{apiVersion: v2, name: widget, version: 1.0.0, kubeVersion: '>=1.30.0'}",
		"values.yaml":   "{version: 1.2.3, labels: {}, replicas: 1, plugin: {enabled: true}}",
		"crds/crd.yaml": crd,
		"templates/widget.yaml": `apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
spec:
  version: {{ .Values.version }}
  replicas: {{ toJson .Values.replicas }}
  labels: {{ toJson .Values.labels }}
  {{- with .Values.plugin }}
  plugin: {{ if .enabled }}{{ toJson . }}{{ end }}
  {{- end }}`,
	} {
		testenv.Write(t, charts+"/widget-1.0.0/"+name, text)
	}
	testenv.Write(t, "widgets.yaml", `apiVersion: aicr/v1
kind: ComponentRegistry
components:
  - name: widget
    helm: {defaultRepository: "https://charts.example.com", defaultChart: widget, defaultVersion: 1.0.0, defaultNamespace: widget}`)
	testenv.Write(t, "widget.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: widget, components: [{name: widget}]}")
	nodes := "items:\n"
	for i, version := range kubelets {
		nodes += fmt.Sprintf("- {metadata: {name: node-%d}, status: {nodeInfo: {kubeletVersion: %q}}}\n", i, version)
	}
	testenv.Write(t, "nodes.yaml", nodes)
}

// onlyFinding returns the one finding of a check as "KIND: MESSAGE: FIX".
func onlyFinding(t *testing.T, flags string) string {
	t.Helper()
	found := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json "+flags))
	require.Len(t, found, 1)
	f := found[0]
	if f.Fix.BundleCommand != "" { // the command only installs the new bundle
		f.Fix.Command = ""
	}
	return fmt.Sprintf("%s: %s: %s%s%s", f.Kind, f.Message, f.Fix.Advice, strings.Join(f.Fix.BundleFlags, " "), f.Fix.Command)
}

func TestARefusalNamesItsValue(t *testing.T) {
	widgetWorkspace(t, "")
	for flags, want := range map[string]string{
		"--set-string widget:version=575":   `^refused: widget: Widget/one: spec.version is a number, .*writes version without quotes`,
		"--set widget:version=latest":       `spec.version is invalid: .*: correct the value version$`,
		"--set widget:labels.team=null":     `spec.labels.team is null, .*Flux 2.8 .*remove the value labels.team`,
		"--set widget:plugin.enable=true":   `spec.plugin.enable is not a field .*nearest is enabled.*Flux 2.8 .*remove the value plugin.enable,`,
		"--set widget:plugin.enabled=false": `spec.plugin is null, .*from the value plugin`,
		"--set-string widget:replicas=2":    `must be a whole number; the API server refuses it.*: --set widget:replicas=2$`,

		"--set-string widget:replicas=2 --dynamic widget:replicas": `: aicr install --set widget:replicas=2$`,
	} {
		clitest.Run(t, 0, buildWidget+flags)
		assert.Regexp(t, want, onlyFinding(t, ""), flags)
	}
}

func TestSavedNodesGiveTheVersion(t *testing.T) {
	widgetWorkspace(t, "v1.31.0", "v1.28.9", "", "v1.100.0")
	clitest.Run(t, 0, buildWidget)
	assert.Regexp(t, `^kube-version: .*>=1.30.0, not v1.28.9: .*upgrade the cluster`, onlyFinding(t, ""))
	assert.Contains(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json").Out, "lowest kubelet version of the nodes, on node-1")
	assert.Contains(t, onlyFinding(t, "--kube-version v1.31.7-eks-1a2b3c4"), "vendor's suffix")
	clitest.Run(t, 0, "check --nodes nodes.yaml --kube-version v1.31.7+k3s1")
}

func TestRefusalsOfTheRealOperatorCharts(t *testing.T) {
	clitest.Workspace(t, testenv.RealCharts(t))
	testenv.Write(t, "nodes.yaml", `items:
- metadata: {name: gpu, labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, node.kubernetes.io/instance-type: p5.48xlarge}}`)
	for _, c := range []struct{ version, values, want string }{
		{"v25.3.4", "{}", "spec.validator.plugin is null.*--set gpu-operator:validator.plugin=null$"},
		{"v26.7.0", "{daemonsets: {labels: {team: null}}}", "remove the value daemonsets.labels.team"},
		{"v26.7.0", "{dcgmExporter: {serviceMonitor: {port: 1}}}", "remove the value dcgmExporter.serviceMonitor.port"},
		{"v26.7.0", "{driver: {image: a b}}", "^invalid-image: .*correct the value driver.image"},
		{"v26.3.3", "{driver: {version: '580', usePrecompiled: true, nvidiaDriverCRD: {enabled: true}}}", "writes driver.version without quotes"},
	} {
		testenv.Write(t, "r.yaml", fmt.Sprintf(
			"{apiVersion: aicr/v1, kind: Recipe, name: r, extends: default, components: [{name: gpu-operator, version: %s, values: %s}]}",
			c.version, c.values))
		clitest.Run(t, 0, "bundle --recipe r.yaml")
		assert.Regexp(t, c.want, onlyFinding(t, ""))
	}
}
