package health

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/helm"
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

// AwaitsLabels returns the fault for GPU nodes that are yet to be labelled. Until one is, the operator has nothing to do, and says ready.
func AwaitsLabels(nodes []string) []finding.Finding {
	if len(nodes) == 0 {
		return nil
	}
	return []finding.Finding{finding.Errorf(NotReady, "NFD and the operator have not labelled %s yet", nodes).OnNodes(nodes)}
}

// Unready lists the releases' workloads that lack pods. Flux does not wait for every release, and does not look again once one is ready.
// One with no ready pod is an error. A DaemonSet that lacks some is a warning, since in a large cluster some node is always down.
func Unready(stack *desired.Stack, live []object.Object) (findings []finding.Finding) {
	judge := func(name string, meta metav1.ObjectMeta, ready, wanted int32) {
		switch c := stack.Component(meta.Annotations[helm.ReleaseAnnotation]); {
		case c == nil || c.Namespace != meta.Annotations[helm.NamespaceAnnotation] || ready >= wanted:
		case ready == 0:
			findings = append(findings, finding.Errorf(NotReady, "%s has no pod that is ready", name).About(c.Name, name))
		default:
			findings = append(findings, finding.Warningf(NotReady, "%s has %d of %d pods ready", name, ready, wanted).About(c.Name, name))
		}
	}
	for _, d := range ofKind[appsv1.Deployment](live, "Deployment") {
		if d.Spec.Replicas != nil && d.Status.AvailableReplicas == 0 {
			judge("Deployment/"+d.Name, d.ObjectMeta, 0, *d.Spec.Replicas)
		}
	}
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		judge("DaemonSet/"+ds.Name, ds.ObjectMeta, ds.Status.NumberReady, ds.Status.DesiredNumberScheduled)
	}
	return findings
}
