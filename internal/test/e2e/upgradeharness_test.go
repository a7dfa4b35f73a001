package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// busyCluster has the operator, with the driver 580.65.06 unless its site says otherwise, and a GPU workload on each GPU node.
// Each of those has its name as the label "pool".
type busyCluster struct {
	*cluster
	nodes []string
}

// startBusyCluster installs a bundle with the given values of the operator's, and the given flags.
func startBusyCluster(t *testing.T, set, flags string, nodes ...string) busyCluster {
	c := busyCluster{liveCluster(t), nodes}
	installed := c.startOperator()
	c.addNode("system")
	if realOperator != "" {
		c.every(c.hurryUpgrades)
	}
	for _, name := range nodes {
		node := nodeObject(t, name, "gpu", "pool="+name, corev1.LabelHostname+"="+name)
		node.Set("8", "status", "allocatable", "nvidia.com/gpu")
		c.create([]object.Object{node})
		c.addWorkload("train", name, "[]")
	}
	c.bundle(set)
	aicr(t, "install next "+flags)
	installed()
	c.runsOn(operands[1:], nodes...)
	aicr(t, "install next --wait --timeout 2m")
	c.awaitIdle()
	return c
}

// bundle writes the bundle next. set is a list of PATH=VALUE for the operator.
func (c busyCluster) bundle(set string) {
	build(c.t, "next", "{name: skyhook-operator, enabled: false}", "--dynamic", "drivers",
		"--set", strings.TrimSuffix("gpu-operator:driver.version=580.65.06,"+set, ","))
}

// addWorkload keeps a pod that holds a GPU on a node, whenever the node takes pods.
func (c busyCluster) addWorkload(name, node, volumes string) {
	c.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %[1]s-%[2]s, namespace: default}, spec: {
  selector: {matchLabels: {%[1]s: %[2]s}}, template: {metadata: {labels: {%[1]s: %[2]s}}, spec: {nodeSelector: {pool: %[2]s},
    volumes: %[3]s, containers: [{name: main, image: registry.example.com/job, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`,
		name, node, volumes))
	c.awaitPod(name+"="+node, node, podIsReady)
}

// awaitPod waits until a node has just one pod with the given labels, and that one is as wanted.
func (c *cluster) awaitPod(podLabels, node string, wanted func(corev1.Pod) bool) (pod corev1.Pod) {
	c.t.Helper()
	selector, err := labels.Parse(podLabels)
	require.NoError(c.t, err)
	testenv.Eventually(c.t, func() error {
		var pods corev1.PodList
		require.NoError(c.t, c.ctrl.List(c.t.Context(), &pods,
			client.MatchingLabelsSelector{Selector: selector}, client.MatchingFields{"spec.nodeName": node}))
		if len(pods.Items) != 1 {
			return fmt.Errorf("%s has %d pods with %s", node, len(pods.Items), podLabels)
		}
		pod = pods.Items[0]
		if !wanted(pod) {
			return fmt.Errorf("%s has the status %s", pod.Name, values.JSON(pod.Status))
		}
		return nil
	})
	return pod
}

func podIsReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

const (
	driverPods    = "app.kubernetes.io/component=nvidia-driver"
	validatorPods = "app=nvidia-operator-validator"
)

// awaitIdle waits until each node has a ready driver, and no upgrade before it.
func (c busyCluster) awaitIdle() {
	c.t.Helper()
	for _, node := range c.nodes {
		c.awaitPod(driverPods, node, podIsReady)
		testenv.Eventually(c.t, func() error {
			if state := c.nodeLabels(node)[gpuoperator.UpgradeStateLabel]; state != nil && state != "upgrade-done" {
				return fmt.Errorf("%s is in the state %s", node, state)
			}
			return nil
		})
	}
}

func (c *cluster) isCordoned(node string) bool {
	return c.get(object.Node.In("", node)).Map("spec")["unschedulable"] == true
}

// driverEffects names nodes by what a change does to them, as "drivers" does in aicr's JSON.
type driverEffects struct{ Restarts, Evictions, Pending, Lost []string }

// forecast is aicr's, for installing the bundle next with the given flags.
func (c busyCluster) forecast(flags string) driverEffects {
	c.t.Helper()
	return clitest.JSON[struct{ Drivers driverEffects }](c.t, clitest.Run(c.t, 1, "diff next --format json "+flags)).Drivers
}

// observe runs change, and returns what has happened to the nodes' pods once they are idle again.
func (c busyCluster) observe(change func()) (happened driverEffects) {
	c.t.Helper()
	drivers := map[string]corev1.Pod{}
	workloads := map[string]corev1.Pod{}
	for _, node := range c.nodes {
		drivers[node] = c.awaitPod(driverPods, node, podIsReady)
		workloads[node] = c.awaitPod("train", node, podIsReady)
	}
	stopWatching := c.watchNodes()
	change()
	c.awaitIdle()
	history := stopWatching()
	for _, node := range c.nodes {
		require.False(c.t, c.isCordoned(node), "%s is still cordoned", node)
		driver := c.awaitPod(driverPods, node, podIsReady)
		wasCordoned := slices.ContainsFunc(history, func(n *corev1.Node) bool { return n.Name == node && n.Spec.Unschedulable })
		switch replaced := driver.UID != drivers[node].UID; {
		case replaced && wasCordoned:
			happened.Restarts = append(happened.Restarts, node)
		case replaced:
			happened.Lost = append(happened.Lost, node)
		case c.isOutdated(driver):
			happened.Pending = append(happened.Pending, node)
		}
		if c.awaitPod("train", node, podIsReady).UID != workloads[node].UID {
			happened.Evictions = append(happened.Evictions, node)
		}
	}
	return happened
}

func (c busyCluster) isOutdated(pod corev1.Pod) bool {
	ds := c.get(object.DaemonSet.In(pod.Namespace, pod.OwnerReferences[0].Name))
	return pod.Labels["pod-template-generation"] != ds.Annotation("deprecated.daemonset.template.generation")
}

// watchNodes collects every version of every node, since a cordon can be over before anyone looks.
func (c *cluster) watchNodes() (stop func() []*corev1.Node) {
	return watchAll[*corev1.Node](c, &corev1.NodeList{})
}

// watchAll collects every version of each object of one kind, from now until stop. The last of a deleted one has a deletion time.
func watchAll[T client.Object](c *cluster, list client.ObjectList) (stop func() []T) {
	watcher, err := client.NewWithWatch(c.Config(), client.Options{})
	require.NoError(c.t, err)
	// A watch from "now" can time out with an etcd that does not tell the API server's cache how far it is.
	events, err := watcher.Watch(c.t.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	require.NoError(c.t, err)
	var history []T
	var done sync.WaitGroup
	done.Go(func() {
		for event := range events.ResultChan() {
			if o, isOfKind := event.Object.(T); isOfKind {
				if event.Type == watch.Deleted {
					o.SetDeletionTimestamp(new(metav1.Now()))
				}
				history = append(history, o)
			}
		}
	})
	return func() []T {
		events.Stop()
		done.Wait()
		return history
	}
}
