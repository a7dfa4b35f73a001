package simulator

import (
	"context"
	"time"

	"github.com/NVIDIA/k8s-operator-libs/pkg/upgrade"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// oneByOne has the state machine's own managers evict from one node at a time, and waits for each.
// Every node meets the disruption budgets as they stood before the upgrade, less what its own evictions have taken.
type oneByOne struct {
	upgrade.PodManager
	upgrade.DrainManager
	api client.Client
	// budgets has them as each node has left them, and under "" as they stood.
	budgets map[string][]policyv1.PodDisruptionBudget
}

func (o *oneByOne) SchedulePodEviction(ctx context.Context, config *upgrade.PodManagerConfig) error {
	return o.each(ctx, config.Nodes, upgrade.UpgradeStatePodDeletionRequired, func(node *corev1.Node) error {
		own := *config
		own.Nodes = []*corev1.Node{node}
		return o.PodManager.SchedulePodEviction(ctx, &own)
	})
}

func (o *oneByOne) ScheduleNodesDrain(ctx context.Context, config *upgrade.DrainConfiguration) error {
	return o.each(ctx, config.Nodes, upgrade.UpgradeStateDrainRequired, func(node *corev1.Node) error {
		return o.DrainManager.ScheduleNodesDrain(ctx, &upgrade.DrainConfiguration{Spec: config.Spec, Nodes: []*corev1.Node{node}})
	})
}

// ScheduleCheckOnPodCompletion has each wait begin in 1970, so that any timeout is over.
func (o *oneByOne) ScheduleCheckOnPodCompletion(ctx context.Context, config *upgrade.PodManagerConfig) error {
	for _, node := range config.Nodes {
		if key := upgrade.GetWaitForPodCompletionStartTimeAnnotationKey(); node.Annotations[key] != "" {
			node.Annotations[key] = "0"
		}
	}
	return o.PodManager.ScheduleCheckOnPodCompletion(ctx, config)
}

// each calls start for one node after the other, and waits until that has taken the node out of its state.
func (o *oneByOne) each(ctx context.Context, nodes []*corev1.Node, state string, start func(*corev1.Node) error) error {
	for _, node := range nodes {
		if err := o.restoreBudgets(ctx, node.Name); err != nil {
			return err
		}
		key := client.ObjectKeyFromObject(node)
		if err := start(node.DeepCopy()); err != nil {
			return err
		}
		err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 2*time.Minute, false, func(ctx context.Context) (bool, error) {
			var now corev1.Node
			err := o.api.Get(ctx, key, &now)
			return now.Labels[upgrade.GetUpgradeStateLabelKey()] != state, err
		})
		if err != nil {
			return err
		}
		var left policyv1.PodDisruptionBudgetList
		if err := o.api.List(ctx, &left); err != nil {
			return err
		}
		o.budgets[node.Name] = left.Items
	}
	return nil
}

func (o *oneByOne) restoreBudgets(ctx context.Context, node string) error {
	var live policyv1.PodDisruptionBudgetList
	if err := o.api.List(ctx, &live); err != nil {
		return err
	}
	if o.budgets == nil {
		o.budgets = map[string][]policyv1.PodDisruptionBudget{"": live.DeepCopy().Items}
	}
	wanted, found := o.budgets[node]
	if !found {
		wanted = o.budgets[""]
	}
	for i, budget := range live.Items {
		if equality.Semantic.DeepEqual(budget.Status, wanted[i].Status) {
			continue
		}
		budget.Status = *wanted[i].Status.DeepCopy()
		if err := o.api.Status().Update(ctx, &budget); err != nil {
			return err
		}
	}
	return nil
}
