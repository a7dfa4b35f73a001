package health

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
)

var miscountsDrivers = finding.OfKind(placement.NoDriver, placement.TwoDrivers)

// DriverFaults picks from placement's findings the errors that leave a GPU node with no driver, or with two.
// The operator sees none in a DaemonSet that wants no pod because every node is tainted.
func DriverFaults(findings []finding.Finding, workloads []workload.Workload) []finding.Finding {
	var drivers []string
	for _, w := range workloads {
		if w.Operand != nil && w.Operand.Label == "driver" {
			drivers = append(drivers, w.Name)
		}
	}
	isDriver := func(name string) bool { return slices.Contains(drivers, name) }
	blocks := finding.OfKind(placement.BlockedOnGPU, placement.Evicts, placement.AdmissionSelector)
	return finding.Select(findings, func(f finding.Finding) bool {
		blocksDriver := blocks(f) && slices.ContainsFunc(slices.Concat(f.Workloads, f.Indirect), isDriver)
		return finding.IsError(f) && (miscountsDrivers(f) || blocksDriver || f.Kind == placement.NotLabelled)
	})
}

// AwaitsOperator picks from placement's findings the errors that may go once the operator has updated its DaemonSets.
// One with a command as its fix stays until someone runs that.
func AwaitsOperator(findings []finding.Finding, workloads []workload.Workload) []finding.Finding {
	return finding.Select(findings, func(f finding.Finding) bool {
		isAffected := func(w workload.Workload) bool { return w.Operand != nil && slices.Contains(f.Workloads, w.Name) }
		return finding.IsError(f) && !f.Fix.HasCommand() && slices.ContainsFunc(workloads, isAffected)
	})
}

// DriverRevisions names each driver's DaemonSet with the version of its spec. It changes once the operator has acted on a change.
func DriverRevisions(live []object.Object) (revisions []string) {
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		if operand := gpuoperator.OperandOf(ds.Name); operand != nil && operand.Label == "driver" {
			revisions = append(revisions, fmt.Sprint(ds.Name, " ", ds.UID, " ", ds.Generation))
		}
	}
	slices.Sort(revisions)
	return revisions
}

// AwaitsLabels returns the fault for GPU nodes that are yet to be labelled. Until one is, the operator has nothing to do, and says ready.
func AwaitsLabels(nodes []string) []finding.Finding {
	if len(nodes) == 0 {
		return nil
	}
	return []finding.Finding{finding.Errorf(NotReady, "NFD and the operator have not labelled %s yet", nodes).OnNodes(nodes)}
}

// Unready lists the releases' workloads that lack pods, or are replacing them.
// Flux does not wait for every release, and does not look again once one is ready.
// A DaemonSet gets only a warning if it lacks no more pods than there are nodes that are down, starting or leaving.
// Such nodes excuse no rolling update: the pod that is not ready may be the one that it is replacing, on any node.
func Unready(stack *desired.Stack, live []object.Object, nodes []node.Node) (findings []finding.Finding) {
	var unsettled int32
	for _, n := range nodes {
		if slices.ContainsFunc(n.Taints, node.IsTransient) {
			unsettled++
		}
	}
	lacksPods := func(name string, ready, wanted int32) finding.Finding {
		switch {
		case ready == 0:
			return finding.Errorf(NotReady, "%s has no pod that is ready", name)
		case wanted-ready <= unsettled:
			return finding.Warningf(NotReady, "%s has %d of %d pods ready, perhaps only as nodes are down, starting or leaving", name, ready, wanted)
		}
		return finding.Errorf(NotReady, "%s has %d of %d pods ready", name, ready, wanted)
	}
	add := func(name string, meta metav1.ObjectMeta, f finding.Finding) {
		if c := stack.OwnerOf(func(key string) string { return meta.Annotations[key] }); c != nil {
			findings = append(findings, f.About(c.Name, name))
		}
	}
	for _, d := range ofKind[appsv1.Deployment](live, "Deployment") {
		if name := "Deployment/" + d.Name; d.Spec.Replicas != nil && *d.Spec.Replicas > 0 && d.Status.AvailableReplicas == 0 {
			add(name, d.ObjectMeta, lacksPods(name, 0, *d.Spec.Replicas))
		}
	}
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		name, status, old := "DaemonSet/"+ds.Name, ds.Status, oldPods(ds)
		switch {
		case rolls(ds) && status.ObservedGeneration > 0 && status.ObservedGeneration < ds.Generation:
			add(name, ds.ObjectMeta, finding.Errorf(NotReady, "%s has not begun its rolling update", name))
		case old > 0: // even if every pod is ready, as it is between two of them
			add(name, ds.ObjectMeta, finding.Errorf(NotReady, "the rolling update of %s has %s left, with %d of %d pods ready",
				name, report.Count(old, "pod"), status.NumberReady, status.DesiredNumberScheduled))
		case status.NumberReady < status.DesiredNumberScheduled:
			add(name, ds.ObjectMeta, lacksPods(name, status.NumberReady, status.DesiredNumberScheduled))
		}
	}
	return findings
}

// PodsToRoll counts the pods that the DaemonSets' rolling updates have yet to replace.
func PodsToRoll(live []object.Object) (count int) {
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		count += oldPods(ds)
	}
	return count
}

func rolls(ds appsv1.DaemonSet) bool {
	return ds.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType
}

func oldPods(ds appsv1.DaemonSet) int {
	if !rolls(ds) {
		return 0
	}
	return int(max(0, ds.Status.CurrentNumberScheduled-ds.Status.UpdatedNumberScheduled))
}
