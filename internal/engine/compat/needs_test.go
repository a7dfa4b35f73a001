package compat_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/enginetest"
)

func podWith(t *testing.T, spec string) object.Object {
	return enginetest.Object(t, "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {template: {spec: {"+spec+"}}}}")
}

func TestWhatPodsNeedAndTheStackLacks(t *testing.T) {
	const (
		maps    = "ConfigMap/gpu-operator/"
		monitor = "dcgmExporter: {serviceMonitor: {enabled: true}}"
	)
	for _, c := range []struct {
		name      string
		stack     valuesCase
		pod, made string
		kinds     []schema.GroupKind
		want      string
	}{
		{name: "nothing", pod: "runtimeClassName: nvidia, priorityClassName: system-node-critical"},
		{name: "classes", pod: "runtimeClassName: kata, priorityClassName: high", want: "PriorityClass/high RuntimeClass/kata"},
		{name: "a class that a chart makes", pod: "priorityClassName: high",
			made: "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}"},
		{name: "a renamed class", stack: valuesCase{values: "operator: {runtimeClass: gpu}"}, pod: "runtimeClassName: nvidia",
			want: "RuntimeClass/nvidia"},
		{name: "the class for CDI", pod: "runtimeClassName: nvidia-cdi"},
		{name: "the same before CDI was on", stack: valuesCase{operator: "v25.3.4"}, pod: "runtimeClassName: nvidia-cdi",
			want: "RuntimeClass/nvidia-cdi"},
		{name: "every way to name a ConfigMap", want: maps + "a " + maps + "b " + maps + "c " + maps + "d",
			pod: "volumes: [{configMap: {name: a}}, {projected: {sources: [{configMap: {name: b}}, {configMap: {name: kube-root-ca.crt}}]}}], " +
				"initContainers: [{envFrom: [{configMapRef: {name: c}}]}], containers: [{env: [{valueFrom: {configMapKeyRef: {name: d}}}]}]"},
		{name: "an optional one", pod: "volumes: [{configMap: {name: a, optional: true}}]"},
		{
			name: "one that a chart makes", pod: "volumes: [{configMap: {name: a}}]", made: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
		},
		{name: "one in another namespace", pod: "volumes: [{configMap: {name: a}}]", want: maps + "a",
			made: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}"},
		{name: "the operands'", want: "PriorityClass/gpu " + maps + "repos " + maps + "licence " + maps + "plugin " + maps + "mig",
			stack: valuesCase{values: "daemonsets: {priorityClassName: gpu}, migManager: {config: {name: mig}}, " +
				"devicePlugin: {config: {name: plugin}}, driver: {repoConfig: {configMapName: repos}, licensingConfig: {configMapName: licence}}"}},
		{name: "a pool's", want: "PriorityClass/gpu " + maps + "repos", stack: valuesCase{
			site: "drivers: [{nodes: pool=a, version: 580.173.02, spec: {priorityClassName: gpu, repoConfig: {name: repos}}}]"}},
		{name: "an operand that is off", stack: valuesCase{values: "migManager: {enabled: false, config: {name: mig}}"}},
		{name: "GFD reads the plugin's", stack: valuesCase{values: "devicePlugin: {enabled: false, config: {name: a}}"}, want: maps + "a"},
		{name: "the operator's own", stack: valuesCase{values: "migManager: {config: {name: default-mig-parted-config}}"}},
		{name: "the chart's own", stack: valuesCase{values: "devicePlugin: {config: {name: a, create: true, data: {any: text}}}"}},
		{name: "a manifest's", stack: valuesCase{
			values: "driver: {certConfig: {name: ca}}", manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}"}},
		{name: "a ServiceMonitor", stack: valuesCase{values: monitor}, want: "ServiceMonitor/"},
		{name: "one with its CRD", stack: valuesCase{values: monitor},
			kinds: []schema.GroupKind{{Group: "monitoring.coreos.com", Kind: "ServiceMonitor"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			objects := []object.Object{podWith(t, c.pod), enginetest.Object(t, cmp.Or(c.made, "{}"))}
			rendered := compat.Rendered{Objects: map[string][]object.Object{"gpu-operator": objects}, Kinds: c.kinds}
			var got []string
			for _, need := range compat.Needs(c.stack.stack(t, ""), rendered) {
				got = append(got, need.Ref.String())
			}
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestANeedIsAnErrorWhereItIsNoGuess(t *testing.T) {
	const (
		class   = "runtimeClassName: nvidia"
		monitor = "dcgmExporter: {serviceMonitor: {enabled: true}}"
	)
	for _, c := range []struct {
		name, operator, values, pod string
		cluster                     compat.Presence
		incomplete                  bool
		want                        finding.Severity
	}{
		{name: "the cluster has it", pod: "priorityClassName: high", cluster: compat.Present},
		{name: "the cluster lacks it", pod: "priorityClassName: high", cluster: compat.Absent, want: finding.Error},
		{name: "a chart was not seen", pod: "priorityClassName: high", cluster: compat.Absent, incomplete: true, want: finding.Warning},
		{name: "no permission", pod: "priorityClassName: high", cluster: compat.Forbidden, want: finding.Note},
		{name: "no cluster", pod: "priorityClassName: high", want: finding.Note},
		{name: "a reserved name", pod: "priorityClassName: system-critical", want: finding.Error},
		{name: "the operator's class is renamed", values: "operator: {runtimeClass: gpu}", pod: class, want: finding.Error},
		{name: "and the cluster has the old one", values: "operator: {runtimeClass: gpu}", pod: class, cluster: compat.Present},
		{name: "the operator will delete it", values: "cdi: {nriPluginEnabled: true}", pod: class, cluster: compat.Present, want: finding.Error},
		{name: "someone else's ClusterPolicy", values: "clusterPolicy: {deployCR: false}", pod: class, want: finding.Note},
		{name: "the operator waits for a CRD", operator: "v26.3.3", values: monitor, cluster: compat.Absent, want: finding.Error},
		{name: "the operator does without", values: monitor, cluster: compat.Absent, want: finding.Warning},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			stack := valuesCase{operator: c.operator, values: c.values}.stack(t, "")
			needs := compat.Needs(stack, compat.Rendered{Objects: map[string][]object.Object{"gpu-operator": {podWith(t, c.pod)}}})
			var got finding.Severity
			for _, f := range compat.CheckNeeds(stack, needs, map[object.Ref]compat.Presence{needs[0].Ref: c.cluster}, c.incomplete) {
				got += f.Severity
			}
			assert.Equal(t, c.want, got)
		})
	}
}
