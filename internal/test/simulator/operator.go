package simulator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// operatorNamespace holds the operands.
const operatorNamespace = "gpu-operator"

// appliedHash is the annotation by which the operator knows that a DaemonSet needs no write.
const appliedHash = "nvidia.com/last-applied-hash"

// StartOperator does the part of GPU Operator v26.7.0: it labels nodes, makes the operands of a ClusterPolicy and of NVIDIADrivers,
// upgrades drivers, and reports its state. Unlike the real one, it does not wait for two minutes to notice a restarted pod.
func (c *Cluster) StartOperator() (stop func()) {
	c.t.Helper()
	upgrades, err := c.newUpgrader(c.newRecorder())
	require.NoError(c.t, err)
	stopOperands := c.run("operator", 300*time.Millisecond, c.reconcileOperands)
	stopUpgrades := c.run("operator's upgrade controller", time.Second, upgrades.reconcile)
	return func() {
		stopOperands()
		stopUpgrades()
	}
}

// operatorView is what one round of the operator goes by.
type operatorView struct {
	// policy is nil if the cluster has none.
	policy  *clusterPolicy
	drivers []nvidiaDriver
	nodes   []corev1.Node
}

func (v operatorView) usesNVIDIADrivers() bool {
	return v.policy != nil && v.policy.Spec.Driver.UseNVIDIADrivers
}

func (c *Cluster) operatorView(ctx context.Context) (v operatorView, err error) {
	policies, err := list[clusterPolicy](ctx, c.api, clusterPolicyKind)
	if err != nil {
		return v, err
	}
	if len(policies) > 0 {
		v.policy = &policies[0]
		v.drivers, err = list[nvidiaDriver](ctx, c.api, nvidiaDriverKind)
		if err != nil {
			return v, err
		}
	}
	v.nodes, err = c.nodes(ctx)
	slices.SortFunc(v.nodes, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return v, err
}

func (c *Cluster) reconcileOperands(ctx context.Context) error {
	v, err := c.operatorView(ctx)
	if err != nil {
		return err
	}
	if v.policy == nil { // the garbage collector would do this, but takes up to 30 seconds to learn of a new kind
		return c.deleteUnwanted(ctx, v, nil)
	}
	if err := c.labelNodes(ctx, v); err != nil {
		return err
	}
	wanted := slices.Concat(driverDaemonSets(v), operandDaemonSets(v.policy))
	errs := []error{c.deleteUnwanted(ctx, v, wanted)}
	for _, ds := range wanted {
		errs = append(errs, c.applyDaemonSet(ctx, ds))
	}
	return errors.Join(append(errs, c.reportStates(ctx, v, wanted))...)
}

// applyDaemonSet writes ds if it differs from what was last written, and fills it with the live object.
func (c *Cluster) applyDaemonSet(ctx context.Context, ds *appsv1.DaemonSet) error {
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, appliedHash, hash(ds))
	var live appsv1.DaemonSet
	err := c.cached.Get(ctx, client.ObjectKeyFromObject(ds), &live)
	switch {
	case err != nil:
		return c.api.Create(ctx, ds)
	case live.Annotations[appliedHash] != ds.Annotations[appliedHash]:
		ds.ResourceVersion = live.ResourceVersion
		return c.api.Update(ctx, ds)
	}
	*ds = live
	return nil
}

func (c *Cluster) deleteUnwanted(ctx context.Context, v operatorView, wanted []*appsv1.DaemonSet) error {
	var live appsv1.DaemonSetList
	if err := c.cached.List(ctx, &live, client.InNamespace(operatorNamespace)); err != nil {
		return err
	}
	var errs []error
	for _, ds := range live.Items {
		isWanted := slices.ContainsFunc(wanted, func(other *appsv1.DaemonSet) bool { return other.Name == ds.Name })
		if isWanted || ds.Annotations[appliedHash] == "" || ds.DeletionTimestamp != nil {
			continue
		}
		propagation := metav1.DeletePropagationBackground
		if v.usesNVIDIADrivers() && ds.Labels["app"] == driverName { // its pods serve until the upgrade reaches their nodes
			propagation = metav1.DeletePropagationOrphan
		}
		errs = append(errs, client.IgnoreNotFound(c.api.Delete(ctx, &ds, client.PropagationPolicy(propagation))))
	}
	return errors.Join(errs...)
}
