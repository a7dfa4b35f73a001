package placement_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const (
	p5    = " node.kubernetes.io/instance-type=p5.48xlarge"
	nfd   = " feature.node.kubernetes.io/"
	pools = "driver: {nvidiaDriverCRD: {enabled: true"
)

func pool(name, selector string) string {
	return "{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: " + name + "}, spec: {nodeSelector: " + selector + "}}"
}

func TestLabelsDriversAndGuesses(t *testing.T) {
	t.Parallel()
	const rebooting = `{apiVersion: skyhook.nvidia.com/v1alpha1, kind: Skyhook, metadata: {name: tune},
  spec: {packages: {tune: {interrupt: {type: reboot}}}`
	for name, c := range map[string]struct {
		// operator is the rest of its entry in the recipe.
		operator, site string
		manifests      []string
		nodes, want    []string
	}{
		"a lasting taint in Kubernetes' own domain": {
			nodes: []string{"a node.kubernetes.io/gpu:NoSchedule" + p5}, want: []string{"error blocked a"},
		},
		"a taint that looks transient": {
			nodes: []string{"a new.example.com/agent-not-ready:NoSchedule" + p5}, want: []string{"warning guessed-transient a"},
		},
		"a node that its owner has tainted as one with a GPU": {
			nodes: []string{"a nvidia.com/gpu=true:NoSchedule team:NoSchedule"}, want: []string{"error blocked a"},
		},
		"a guessed GPU node": {nodes: []string{"a team:NoSchedule"}, want: []string{"warning gpu-nodes-unknown a", "warning blocked a"}},
		"nodes that are no workers": {
			nodes: []string{"a node-role.kubernetes.io/etcd=true etcd:NoExecute", "b eks.amazonaws.com/compute-type=fargate fargate:NoSchedule"},
			want:  []string{"warning gpu-nodes-unknown"},
		},
		"the cluster's NFD": {operator: "values: {nfd: {enabled: false}}", nodes: []string{"a" + nfd + "pci-0300_10de.present=true"}},
		"in another form": {
			operator: "values: {nfd: {enabled: false}}", nodes: []string{"a" + nfd + "pci-10de_2330.present=true"},
			want: []string{"error not-labelled a"},
		},
		"without its PCI source": {
			operator: "values: {nfd: {enabled: false}}", nodes: []string{"a" + p5 + nfd + "cpu=true"}, want: []string{"error not-labelled a"},
		},
		"a label by hand, which the operator overwrites": {
			operator: "values: {nfd: {enabled: false}}", nodes: []string{"a nvidia.com/gpu.present=true"}, want: []string{"error not-labelled a"},
		},
		"the bundle's NFD in another form": {
			operator: "values: {node-feature-discovery: {worker: {config: {sources: {pci: {deviceLabelFields: [vendor, device]}}}}}}",
			nodes:    []string{"a" + nfd + "pci-10de.present=true"}, want: []string{"error not-labelled a"},
		},
		"a node that joins the cluster's NFD": {
			operator: "values: {nfd: {enabled: false}}", nodes: []string{"a" + nfd + "pci-10de.present=true", "b" + p5},
			want: []string{"warning not-labelled b"},
		},
		"NFD without its master": {
			operator: "values: {node-feature-discovery: {master: {enable: false}}}", nodes: []string{"a" + p5},
			want: []string{"error not-labelled a"},
		},
		"a pool by a label of NFD's": {
			operator:  "values: {" + pools + ", deployDefaultCR: false}}}",
			manifests: []string{pool("ubuntu", "{feature.node.kubernetes.io/system-os_release.ID: ubuntu}")},
			nodes:     []string{"a" + p5}, want: []string{"warning no-driver a", "warning no-node"},
		},
		"a pool beside the default": {
			operator: "values: {" + pools + "}}}", manifests: []string{pool("amber", "{pool: amber}")},
			nodes: []string{"a pool=amber" + p5, "b" + p5},
		},
		"before the default gave way": {
			operator: "version: v26.3.3, values: {" + pools + "}}}", manifests: []string{pool("amber", "{pool: amber}")},
			nodes: []string{"a pool=amber" + p5, "b" + p5}, want: []string{"error two-drivers a"},
		},
		"two pools on one node": {
			operator: "values: {" + pools + "}}}", manifests: []string{pool("amber", "{pool: amber}"), pool("fast", "{fast: 'true'}")},
			nodes: []string{"a pool=amber fast=true" + p5}, want: []string{"error two-drivers a"},
		},
		"a node in no pool": {
			operator: "values: {" + pools + ", deployDefaultCR: false}}}", manifests: []string{pool("amber", "{pool: amber}")},
			site:  "--deploy-label pool=host:driver=false",
			nodes: []string{"a pool=amber" + p5, "b" + p5, "c pool=host" + p5}, want: []string{"error no-driver b"},
		},
		"a pool of no node": {
			operator: "values: {" + pools + "}}}", manifests: []string{pool("amber", "{pool: amber}")},
			nodes: []string{"a" + p5}, want: []string{"warning no-node"},
		},
		"a toleration reaches a pool": {
			operator: "values: {" + pools + "}}}", manifests: []string{pool("amber", "{pool: amber}")},
			site: "--toleration team:NoSchedule", nodes: []string{"a pool=amber team:NoSchedule" + p5},
		},
		"a pool that the operator ignores": {
			manifests: []string{pool("amber", "{pool: amber}")}, nodes: []string{"a pool=amber" + p5}, want: []string{"error ignored-driver"},
		},
		"a reboot of every node": {
			manifests: []string{rebooting + "}}"}, nodes: []string{"a" + p5}, want: []string{"warning reboots-other-nodes system"},
		},
		"a reboot of some": {
			manifests: []string{rebooting + ", nodeSelectors: {matchExpressions: [{key: pool, operator: Exists}]}}}"},
			nodes:     []string{"a pool=x" + p5},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var files []string
			for _, text := range c.manifests {
				files = append(files, testenv.Write(t, filepath.Join(t.TempDir(), "manifest.yaml"), text))
			}
			entry := "{name: gpu-operator, manifests: [" + strings.Join(files, ",") + "], " + c.operator + "}"
			stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), entry), c.site)
			nodes := enginetest.Nodes(t, append(c.nodes, "system node.kubernetes.io/instance-type=m6i.large")...)
			var got []string
			for _, line := range verdict(placement.Input{Stack: stack, Workloads: workload.OfStack(stack, nil), Nodes: nodes, GuessGPUNodes: true}) {
				subject, fix, _ := strings.Cut(line, ": ")
				got = append(got, subject)
				assert.False(t, strings.HasPrefix(subject, "warning") && strings.Contains(fix, "--toleration"), line)
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestWhatChartsAndAdmissionAddToASelector(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), fixture.Agent), "")
	const runtimeClass = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: special}, scheduling: {nodeSelector: {pool: b}}}"
	namespace := func(annotation string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: agent, annotations: {scheduler.alpha.kubernetes.io/" + annotation + "}}}"
	}
	for name, c := range map[string]struct {
		kind, pod, live, want string
	}{
		"a chart's own selector": {
			"DaemonSet", "nodeSelector: {sharing: enabled}", "", "error no-node: label a node",
		},
		"a label that NFD may add": {"DaemonSet", "nodeSelector: {feature.node.kubernetes.io/pci-15b3.present: 'true'}", "", "warning no-node"},
		"NFD's label for the GPU":  {"DaemonSet", "nodeSelector: {feature.node.kubernetes.io/pci-10de.present: 'true'}", "", ""},
		"a namespace's selector":   {"DaemonSet", "", namespace("node-selector: pool=b"), "error admission-selector a: take the selector off"},
		"a RuntimeClass":           {"DaemonSet", "runtimeClassName: special", runtimeClass, "error admission-selector a: take the selector off"},
		"a tainted pool":           {"Deployment", "runtimeClassName: special", runtimeClass, "error no-node b"},
		"a default toleration": {
			"Deployment", "nodeSelector: {pool: b}", namespace(`defaultTolerations: '[{"key": "team", "operator": "Exists"}]'`), "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			running := enginetest.Object(t, "{apiVersion: apps/v1, kind: "+c.kind+", spec: {template: {spec: {"+c.pod+"}}}, metadata: {name: node, "+
				"annotations: {meta.helm.sh/release-name: agent, meta.helm.sh/release-namespace: agent}}}")
			live := enginetest.Object(t, cmp.Or(c.live, "{}"))
			got := verdict(placement.Input{
				Stack: stack, Workloads: workload.OfStack(stack, []object.Object{running}), Live: map[object.Ref]object.Object{live.Ref(): live},
				Nodes: enginetest.Nodes(t, "a"+p5, "b pool=b team:NoSchedule"+nfd+"cpu=true"),
			})
			if c.want == "" {
				assert.Empty(t, got)
			} else {
				assert.Contains(t, strings.Join(got, "\n"), c.want)
			}
		})
	}
}

func TestNodesWithOneOutcomeShareAColumn(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), fixture.Agent), "--toleration job:NoSchedule --node-selector pool=a")
	nodes := enginetest.Nodes(t, "a pool=a job=1:NoSchedule"+p5, "b pool=a job=2:NoSchedule"+p5, "c pool=b"+p5)
	assert.Equal(t, []placement.Group{
		{Name: "G1", Nodes: []string{"a", "b"}, GPU: true, Taints: []string{"job=1:NoSchedule", "job=2:NoSchedule"}, Labels: []string{"pool=a"}},
		{Name: "G2", Nodes: []string{"c"}, GPU: true, Labels: []string{"pool=b"}},
	}, placement.Evaluate(placement.Input{Stack: stack, Workloads: workload.OfStack(stack, nil), Nodes: nodes}).Groups)
}
