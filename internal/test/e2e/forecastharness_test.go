package e2e

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// driverChange is one install of a new bundle.
type driverChange struct {
	name string
	// values are merged into the recipe's for the GPU Operator, and open is a path for --dynamic.
	values, open string
	// flags change the site.
	flags string
	// first are values that are installed before the forecast is taken.
	first string
	// pendingOn is a node whose GPU workload has not started when the change comes.
	pendingOn string

	want nodeEffects
	// wantOperand is another DaemonSet whose pods are replaced.
	wantOperand string
	// immutable is what the change would do to the default NVIDIADriver. Both aicr and the API server must refuse it.
	immutable values.Map
}

type gpuNode struct {
	name   string
	traits []string
}

// forecasts is a cluster with the real operator, and with a GPU workload on each GPU node.
type forecasts struct {
	*cluster
	nodes []string
	// values are the recipe's as last installed.
	values values.Map
	// last is how the latest change left the nodes.
	last map[string]nodeState
}

// forecastValues let all nodes upgrade at once, and leave out operands and a hook that would only cost time.
const forecastValues = `{operator: {upgradeCRD: false}, dcgmExporter: {enabled: false}, gfd: {enabled: false}, migManager: {enabled: false},
ccManager: {enabled: false},
driver: {version: 595.58.03, upgradePolicy: {maxParallelUpgrades: 0, maxUnavailable: 100%}}}`

func startForecasts(t *testing.T, firstValues, flags string, nodes ...gpuNode) *forecasts {
	testenv.External(t, "AICR_GPU_OPERATOR", "the operator's binary")
	f := &forecasts{cluster: liveCluster(t)}
	installed := f.startOperator()
	f.addNode("system")
	for _, n := range nodes {
		o := nodeObject(t, n.name, append(n.traits, "gpu", "name="+n.name)...)
		o.Set("8", "status", "allocatable", "nvidia.com/gpu")
		f.create([]object.Object{o})
		f.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: train-%[1]s, namespace: default},
spec: {selector: {matchLabels: {workload: %[1]s}}, template: {metadata: {labels: {workload: %[1]s}}, spec: {
  nodeSelector: {name: %[1]s}, tolerations: [{key: team, operator: Exists}],
  containers: [{name: main, image: registry.example.com/job, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`, n.name))
		f.nodes = append(f.nodes, n.name)
	}
	f.values = f.with(forecastValues, firstValues)
	f.bundle(f.values, "")
	aicr(t, "install next "+flags)
	for _, name := range words("repos certs topology modules plugin") {
		f.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gpu-operator, name: " + name + "}, data: {" + name + ": text}}")
	}
	for _, name := range words("licence variables") {
		f.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: gpu-operator, name: " + name + "}}")
	}
	installed()
	f.runsOn([]string{"nvidia-driver-daemonset"}, f.nodes...)
	f.last = f.settle()
	return f
}

// with returns the installed values, with layers of YAML on top.
func (f *forecasts) with(layers ...string) values.Map {
	merged := f.values
	for _, text := range layers {
		var layer values.Map
		require.NoError(f.t, yamlfile.Reader{Name: "test"}.Decode([]byte(text), &layer))
		merged = values.Merge(merged, layer)
	}
	return merged
}

// bundle writes the bundle next.
func (f *forecasts) bundle(tree values.Map, open string) {
	flags := []string{"--dynamic", "drivers", "--dynamic", "platform"}
	if open != "" {
		flags = append(flags, "--dynamic", open)
	}
	build(f.t, "next", "{name: skyhook-operator, enabled: false}, {name: gpu-operator, values: "+string(values.JSON(tree))+"}", flags...)
}

func (f *forecasts) run(changes []driverChange) {
	chain := f.t.(*testing.T)
	var open string
	for _, change := range changes {
		if change.open == "" {
			change.open = open // the site goes on setting it
		}
		open = change.open
		finished := false
		chain.Run(change.name, func(t *testing.T) {
			own := *f.cluster
			own.t = t
			step := *f
			step.cluster = &own
			step.try(change)
			f.values = step.values
			f.last = step.last
			finished = true
		})
		require.True(chain, finished, "the later changes build on this one")
	}
}

func (f *forecasts) try(change driverChange) {
	t := f.t
	if change.first != "" {
		f.values = f.with(change.first)
		f.bundle(f.values, change.open)
		aicr(t, "install next --yes")
		f.last = f.settle()
	}
	var pendingPod string
	if change.pendingOn != "" {
		pendingPod = f.makePending(change.pendingOn)
	}
	next := f.with(change.values)
	f.bundle(next, change.open)
	if change.immutable != nil {
		f.bothRefuse(change)
		return
	}
	diff := clitest.Exec(t, words("diff next --format json "+change.flags)...)
	require.Less(t, diff.Status, 2, diff)
	operandBefore := f.podsOf(change.wantOperand)

	before, err := f.nodeStates()
	require.NoError(t, err)
	require.Equal(t, f.last, before, "the change before this one had a late effect")

	stopWatching := f.watchNodes()
	install := aicr(t, "install next --yes --format json "+change.flags)
	after := f.settle()
	happened := effectsBetween(f.last, after, stopWatching())
	f.values = next
	f.last = after

	t.Logf("happened: %v; forecast: %v", happened, forecastIn(t, diff))
	assert.True(t, maps.Equal(change.want, happened), "the operator did %v, and the row wants %v", happened, change.want)
	for command, r := range map[string]clitest.Result{"diff": diff, "install": install} {
		forecast := forecastIn(t, r)
		assert.True(t, maps.Equal(happened, forecast), "the operator did %v, and %s forecast %v", happened, command, forecast)
	}
	if change.want[change.pendingOn] == lost {
		assert.Contains(t, diff.Out, pendingPod, "the question names the pods that lose their driver")
	}
	if change.wantOperand != "" {
		assert.NotSubset(t, f.podsOf(change.wantOperand), operandBefore, "the pods of %s stayed", change.wantOperand)
		assert.Contains(t, diff.Out, "DaemonSet/"+change.wantOperand)
	}
}

// makePending replaces a node's workload with one that gets no image until the test ends, and returns its name.
func (f *forecasts) makePending(node string) string {
	f.t.Cleanup(f.kubelet.Fail(simulator.Failure{Pod: "train-" + node, Mode: simulator.ImagePull}))
	f.kubectl("delete", "pod", "--selector", "workload="+node)
	pod := f.awaitPod("workload", node, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending })
	f.last = f.settle()
	return pod.Name
}

func (f *forecasts) bothRefuse(change driverChange) {
	driver := &unstructured.Unstructured{Object: f.get(gpuoperator.NVIDIADriver.In("", gpuoperator.DefaultPool))}
	patch := client.RawPatch(types.MergePatchType, values.JSON(values.Map{"spec": change.immutable}))
	require.ErrorContains(f.t, f.ctrl.Patch(f.t.Context(), driver, patch, client.DryRunAll), "immutable")
	r := clitest.Exec(f.t, words("install next --yes --dry-run=server "+change.flags)...)
	assert.Equal(f.t, 2, r.Status, r)
	assert.Contains(f.t, r.Stderr, "NVIDIADriver/default")
}

// forecastIn reads a command's JSON.
func forecastIn(t testing.TB, r clitest.Result) nodeEffects {
	type lists struct{ Restarts, Evictions, Pending, Lost, Stalled, Unknown []string }
	drivers := clitest.JSON[struct{ Drivers lists }](t, r).Drivers
	forecast := nodeEffects{}
	add := func(e effect, nodes []string) {
		for _, name := range nodes {
			forecast[name] += e // so that two fates for one node match nothing
		}
	}
	add(restarted, drivers.Restarts)
	add(" and evicted", drivers.Evictions)
	add(pending, drivers.Pending)
	add(lost, drivers.Lost)
	add(stalled, drivers.Stalled)
	add("unknown", drivers.Unknown)
	return forecast
}
