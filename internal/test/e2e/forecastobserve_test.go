package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// This file sees what the real operator does to each node. It goes by pods and nodes alone, and uses none of aicr's judgement.

// effect is what a change did to a node.
type effect string

const (
	// restarted: the upgrade flow replaced the driver pod, and the GPU workload stayed.
	restarted effect = "restarted"
	// evicted: the flow replaced the driver pod, and the workload too.
	evicted effect = "restarted and evicted"
	// pending: the driver pod stays, outdated, and no upgrade flow looks at it.
	pending effect = "pending"
	// stalled: the driver pod stays, outdated, although the flow is on.
	stalled effect = "stalled"
	// lost: the driver pod is gone, or it was replaced under the workload: with no cordon, or by another DaemonSet's.
	// The flow may happen to cordon a node that moves to another DaemonSet, but that does not keep the pod.
	lost effect = "lost"
)

// nodeEffects holds the nodes to which something happens.
type nodeEffects map[string]effect

// nodeState has the UIDs of a node's driver pod and GPU workload, and the name of that pod's DaemonSet.
type nodeState struct {
	driver, workload string
	daemonSet        string
	outdated         bool
	upgradeState     string
}

func effectsBetween(before, after map[string]nodeState, history []*corev1.Node) nodeEffects {
	found := nodeEffects{}
	for name, was := range before {
		now := after[name]
		replaced := was.driver != "" && now.driver != was.driver
		cordoned := slices.ContainsFunc(history, func(n *corev1.Node) bool { return n.Name == name && n.Spec.Unschedulable })
		switch {
		case now.workload != was.workload && replaced && now.driver != "":
			found[name] = evicted
		case now.workload != was.workload:
			found[name] = "evicted, with no new driver pod"
		case replaced && (now.daemonSet != was.daemonSet || !cordoned):
			found[name] = lost
		case replaced:
			found[name] = restarted
		case now.outdated && now.upgradeState == "":
			found[name] = pending
		case now.outdated:
			found[name] = stalled
		}
	}
	return found
}

// settle waits until nothing more will happen. Flux must be done, and the cluster must stay the same through a whole run of the upgrade
// controller, with the operator idle before and after it. While the operator says that it is not ready, it looks again every
// five seconds, so the calm must outlast that.
func (f *forecasts) settle() (nodes map[string]nodeState) {
	f.t.Helper()
	var calmSince time.Time
	var lastVersions []string
	var upgradeRuns float64
	testenv.Eventually(f.t, func() error {
		time.Sleep(300 * time.Millisecond)
		if state, reason := flux.StateOf(f.release("gpu-operator")); state != flux.Ready {
			return fmt.Errorf("the release is %s: %s", state, reason)
		}
		if versions := f.versions(); !slices.Equal(versions, lastVersions) {
			lastVersions = versions
			calmSince = time.Time{}
			return errors.New("the cluster is changing")
		}
		busy, runs := f.operatorWork()
		if calmSince.IsZero() {
			calmSince = time.Now()
			upgradeRuns = runs
			f.wakeUpgrades()
		}
		if busy || runs == upgradeRuns || (time.Since(calmSince) < 6*time.Second && !f.operatorIsReady()) {
			return fmt.Errorf("the operator is at work: busy %v, %v runs of its upgrade controller", busy, runs-upgradeRuns)
		}
		var err error
		nodes, err = f.nodeStates()
		if err == nil && !slices.Equal(f.versions(), lastVersions) {
			err = errors.New("the operator's last run changed something")
		}
		if err != nil {
			calmSince = time.Time{}
		}
		return err
	})
	return nodes
}

// wakeUpgrades changes a label that the upgrade controller watches, and that means nothing on a node without a GPU.
func (f *forecasts) wakeUpgrades() {
	labels := values.Map{"nvidia.com/gpu-driver-upgrade.skip": fmt.Sprint(time.Now().UnixMilli())}
	require.NoError(f.t, f.api.Patch(f.t.Context(), object.Node.In("", "system"), values.Map{"metadata": values.Map{"labels": labels}}))
}

// versions changes with every write to a GPU node, a DaemonSet or a pod.
func (f *forecasts) versions() (versions []string) {
	for _, kind := range []object.Ref{object.Node, object.DaemonSet, object.Pod} {
		list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: kind.Kind + "List"}}
		require.NoError(f.t, f.ctrl.List(f.t.Context(), &list))
		for _, item := range list.Items {
			if item.Name != "system" {
				versions = append(versions, item.ResourceVersion)
			}
		}
	}
	return versions
}

func (f *forecasts) operatorIsReady() bool {
	resources := slices.Concat(f.list(gpuoperator.ClusterPolicy, ""), f.list(gpuoperator.NVIDIADriver, ""))
	return !slices.ContainsFunc(resources, func(o object.Object) bool { return o.Text("status", "state") != "ready" })
}

// nodeStates returns an error while a node is in the middle of something.
func (f *forecasts) nodeStates() (map[string]nodeState, error) {
	nodes := map[string]nodeState{}
	for _, n := range f.list(object.Node, "name") {
		workloads := f.list(object.Pod, "workload="+n.Name())
		if n.Map("spec")["unschedulable"] == true || len(workloads) != 1 || workloads[0].Text("spec", "nodeName") == "" {
			return nil, fmt.Errorf("%s is cordoned or lacks its workload, in the state %q", n.Name(), n.Label(gpuoperator.UpgradeStateLabel))
		}
		nodes[n.Name()] = nodeState{workload: workloads[0].Text("metadata", "uid"), upgradeState: n.Label(gpuoperator.UpgradeStateLabel)}
	}
	for _, ds := range f.list(object.DaemonSet, "") {
		if !flux.Observed(ds) {
			return nil, fmt.Errorf("%s is not observed", ds.Name())
		}
	}
	current := f.currentRevisions()
	for _, pod := range f.list(object.Pod, driverPods) {
		name := pod.Text("spec", "nodeName")
		node := nodes[name]
		if pod.Text("status", "phase") != "Running" || pod.Text("metadata", "deletionTimestamp") != "" || node.driver != "" {
			return nil, fmt.Errorf("%s is coming or going", pod.Name())
		}
		node.driver = pod.Text("metadata", "uid")
		node.daemonSet = pod.Label("app")
		node.outdated = !slices.Contains(current, pod.Label("controller-revision-hash"))
		nodes[name] = node
	}
	return nodes, nil
}

// currentRevisions returns the hash of each driver DaemonSet's newest template.
func (f *forecasts) currentRevisions() []string {
	revisions := f.list(object.Ref{APIVersion: "apps/v1", Kind: "ControllerRevision"}, driverPods)
	slices.SortFunc(revisions, func(a, b object.Object) int { return int(a.Int("revision") - b.Int("revision")) })
	newest := map[string]string{}
	for _, revision := range revisions {
		newest[revision.Label("app")] = revision.Label("controller-revision-hash")
	}
	return slices.Collect(maps.Values(newest))
}

// podsOf returns the UIDs of an operand's pods.
func (f *forecasts) podsOf(daemonSet string) (uids []string) {
	for _, pod := range f.list(object.Pod, "app="+daemonSet) {
		uids = append(uids, pod.Text("metadata", "uid"))
	}
	return uids
}
