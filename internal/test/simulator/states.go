package simulator

import (
	"context"
	"errors"
	"slices"

	"github.com/NVIDIA/k8s-operator-libs/pkg/upgrade"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// verdict is the operator's on one of its resources.
type verdict struct{ state, reason, message string }

var (
	ready           = verdict{"ready", "Reconciled", ""}
	operandNotReady = verdict{"notReady", "OperandNotReady", "ClusterPolicy is not ready"}
	driverNotReady  = verdict{"notReady", "DriverNotReady", "Waiting for driver pod to be ready"}
	conflicting     = verdict{"notReady", "ConflictingNodeSelector", "another NVIDIADriver selects the same node"}
	disabled        = verdict{"disabled", "Reconciled", "useNvidiaDriverCRD is not enabled in ClusterPolicy"}
)

// reportStates writes the status of the ClusterPolicy and of each NVIDIADriver. sets are their live DaemonSets.
func (c *Cluster) reportStates(ctx context.Context, v operatorView, sets []*appsv1.DaemonSet) error {
	pods, err := c.pods(ctx)
	if err != nil {
		return err
	}
	isRolledOut := func(owner resource) bool {
		return all(sets, func(ds *appsv1.DaemonSet) bool { return !metav1.IsControlledBy(ds, &owner) || hasRolledOut(ds, pods) })
	}
	var errs []error
	for _, driver := range v.drivers {
		next := ready
		switch {
		case !v.usesNVIDIADrivers():
			next = disabled
		case slices.Contains(v.rivals(), driver.Name):
			next = conflicting
		case !isRolledOut(driver.resource):
			next = driverNotReady
		}
		errs = append(errs, c.report(ctx, driver.resource, next))
	}
	next := ready
	if !isRolledOut(v.policy.resource) || v.usesNVIDIADrivers() && slices.ContainsFunc(v.nodes, awaitsUpgrade) {
		next = operandNotReady
	}
	return errors.Join(append(errs, c.report(ctx, v.policy.resource, next))...)
}

// hasRolledOut reports whether each pod is current and ready. It counts the pods, since the DaemonSet's status lags behind them.
func hasRolledOut(ds *appsv1.DaemonSet, pods []corev1.Pod) bool {
	var readyPods int32
	for _, pod := range pods {
		if metav1.IsControlledBy(&pod, ds) && isReady(pod) {
			readyPods++
		}
	}
	desired := ds.Status.DesiredNumberScheduled
	return ds.Generation > 0 && ds.Status.ObservedGeneration == ds.Generation &&
		ds.Status.UpdatedNumberScheduled == desired && readyPods >= desired
}

func awaitsUpgrade(node corev1.Node) bool {
	return node.Labels[ownerLabel] != "" && node.Labels[upgrade.GetUpgradeSkipNodeLabelKey()] != "true" && !isIdle(node.Labels)
}

func (c *Cluster) report(ctx context.Context, r resource, next verdict) error {
	condition := metav1.Condition{Type: "Error", Status: metav1.ConditionTrue, Reason: next.reason, Message: next.message}
	if next == ready {
		condition.Status = metav1.ConditionFalse
	}
	status := resourceStatus{State: next.state, Conditions: slices.Clone(r.Status.Conditions)}
	changed := meta.SetStatusCondition(&status.Conditions, condition)
	if !changed && r.Status.State == next.state {
		return nil
	}
	patch, err := json.Marshal(map[string]resourceStatus{"status": status})
	if err != nil {
		return err
	}
	var target unstructured.Unstructured
	target.SetGroupVersionKind(r.GroupVersionKind())
	target.SetName(r.Name)
	return c.api.Status().Patch(ctx, &target, client.RawPatch(types.MergePatchType, patch))
}
