package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

var (
	taintKeys = []string{"a", "b", "example.com/c",
		corev1.TaintNodeDiskPressure, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}
	effects = []string{"NoSchedule", "NoExecute", "PreferNoSchedule"}
)

func (d dice) node(t testing.TB, name string) object.Object {
	traits := []string{"kubernetes.io/hostname=" + name, "rank=" + pick(d, "1", "5", "9")}
	for _, key := range []string{"pool", "zone"} {
		if value := pick(d, "x", "x", "y", "none"); value != "none" {
			traits = append(traits, key+"="+value)
		}
	}
	for _, i := range d.Perm(len(taintKeys))[:pick(d, 0, 1, 1, 2)] {
		traits = append(traits, taintKeys[i]+pick(d, "", "=x", "=y")+":"+pick(d, effects...))
	}
	o := nodeObject(t, name, traits...)
	if d.IntN(6) == 0 { // the node controller adds the taint to a cordoned node
		o.Set(true, "spec", "unschedulable")
		cordon := values.Map{"key": corev1.TaintNodeUnschedulable, "effect": "NoSchedule"}
		o.Set(append(values.At[[]any](o, "spec", "taints"), cordon), "spec", "taints")
	}
	return o
}

func (d dice) podSpec() values.Map {
	spec := values.Map{"hostNetwork": d.IntN(3) == 0, "containers": []any{values.Map{"name": "main", "image": "registry.example.com/main"}}}
	var tolerations []any
	for range d.IntN(6) {
		toleration := values.Map{"key": pick(d, append(taintKeys, "a", "b", corev1.TaintNodeUnschedulable)...),
			"operator": "Exists", "effect": pick(d, append(effects, "", "")...)}
		switch d.IntN(8) {
		case 0, 1:
			toleration["operator"], toleration["value"] = pick(d, "Equal", ""), pick(d, "", "x", "y")
		case 2:
			toleration["key"], toleration["effect"] = "", "NoExecute"
		}
		tolerations = append(tolerations, toleration)
	}
	spec["tolerations"] = tolerations
	if d.IntN(3) == 0 {
		spec["nodeSelector"] = values.Map{pick(d, "pool", "zone"): pick(d, "x", "x", "y")}
	}
	var terms []any
	for range pick(d, 0, 0, 1, 2) {
		terms = append(terms, pick(d,
			values.Map{"matchExpressions": []any{values.Map{"key": "pool", "operator": pick(d, "In", "NotIn"), "values": []any{pick(d, "x", "y")}}}},
			values.Map{"matchExpressions": []any{values.Map{"key": "zone", "operator": pick(d, "Exists", "DoesNotExist")}}},
			values.Map{"matchExpressions": []any{values.Map{"key": "rank", "operator": pick(d, "Gt", "Lt"), "values": []any{"5"}}}},
			values.Map{"matchFields": []any{values.Map{"key": "metadata.name", "operator": "NotIn", "values": []any{"node-3"}}}},
		))
	}
	if terms != nil {
		values.Set(spec, values.MustPath("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"), terms)
	}
	return spec
}

// The matrix comes from the aicr command, and the truth from where the DaemonSet controller and the scheduler put pods.
func TestTheMatrixAgreesWithKubernetes(t *testing.T) {
	t.Parallel()
	const (
		nodeCount     = 25
		templateCount = 24
	)
	c := quietCluster(t)
	d := dice{rand.New(rand.NewPCG(5, 2026))}
	var nodes, workloads, probes []object.Object
	for i := range nodeCount {
		nodes = append(nodes, d.node(t, fmt.Sprint("node-", i)))
	}
	for i := range templateCount {
		spec := d.podSpec()
		deployment := daemonSet("default", fmt.Sprint("deployment-", i), spec)
		deployment["kind"] = "Deployment"
		workloads = append(workloads, daemonSet("default", fmt.Sprint("daemon-", i), spec), deployment)
		for _, n := range nodes { // one pod for each node shows whether the scheduler would take that node
			pod := object.Object{"apiVersion": "v1", "kind": "Pod", "spec": values.DeepCopy(spec),
				"metadata": values.Map{"namespace": "default", "name": deployment.Name() + "." + n.Name()}}
			pod.Set(n.Name(), "spec", "nodeSelector", "kubernetes.io/hostname")
			probes = append(probes, pod)
		}
	}
	c.create(nodes)
	c.create(append(probes, slices.DeleteFunc(slices.Clone(workloads), func(o object.Object) bool { return o.Kind() != "DaemonSet" })...))
	c.StartControllers(t)

	testenv.Write(t, "workloads.yaml", string(yamlfile.MarshalStream(workloads)))
	testenv.Write(t, "random.yaml",
		"apiVersion: aicr/v1\nkind: Recipe\nname: random\ncomponents: [{name: tuning, manifests: [workloads.yaml]}]\n")
	aicr(t, "bundle --registry registry.yaml --recipe random.yaml")
	report := clitest.JSON[check.Report](t, exits(t, 1, words("check --format json")))

	landed := map[string]bool{}
	testenv.Eventually(t, func() error {
		pods, err := c.api.List(t.Context(), object.Pod, kube.Filter{})
		daemonPods := int64(0)
		for _, pod := range pods {
			if pod.Condition("PodScheduled") == nil {
				return fmt.Errorf("the scheduler has not seen %s", pod.Name())
			}
			name := pod.Name()
			if owners := pod.Items("metadata", "ownerReferences"); len(owners) > 0 {
				name = owners[0].Text("name") + "." + pod.Text("spec", "nodeName")
				daemonPods++
			}
			landed[name] = pod.Text("spec", "nodeName") != ""
		}
		for _, ds := range c.list(object.DaemonSet, "") {
			daemonPods -= ds.Int("status", "desiredNumberScheduled")
			if !flux.Observed(ds) || daemonPods < 0 {
				return fmt.Errorf("%s has not settled", ds.Name())
			}
		}
		return err
	})
	pairs := 0
	scheduled := 0
	for i, w := range report.Workloads {
		for j, group := range report.Groups {
			for _, name := range group.Nodes {
				predicted := w.Cells[j].State == placement.Lands
				require.Equal(t, landed[workloads[i].Name()+"."+name], predicted, "%s on %s\n%s", w.Name, name, values.JSON(workloads[i]))
				pairs++
				if predicted {
					scheduled++
				}
			}
		}
	}
	require.Equal(t, 2*nodeCount*templateCount, pairs)
	require.InDelta(t, 0.5, float64(scheduled)/float64(pairs), 0.3, "the cases must not be one-sided")
	t.Logf("%d pairs agree, %d of them scheduled", pairs, scheduled)
}
