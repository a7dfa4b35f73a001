package simulator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	upgradeapi "github.com/NVIDIA/k8s-operator-libs/api/upgrade/v1alpha1"
	"github.com/NVIDIA/k8s-operator-libs/pkg/upgrade"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// The library names its labels after this: nvidia.com/gpu-driver-upgrade-state, and so on.
func init() { upgrade.SetDriverName("gpu") }

// upgrader drives NVIDIA's state machine, as the operator's upgrade controller does.
type upgrader struct {
	*Cluster
	machine upgrade.ClusterUpgradeStateManager
}

// newRecorder writes the operator's events to the cluster.
func (c *Cluster) newRecorder() record.EventRecorder {
	events := record.NewBroadcaster(record.WithContext(c.t.Context()))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: typedcorev1.NewForConfigOrDie(c.config).Events("")})
	return events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "nvidia-gpu-operator"})
}

func (c *Cluster) newUpgrader(recorder record.EventRecorder) (*upgrader, error) {
	machine, err := upgrade.NewClusterUpgradeStateManager(logr.Discard(), c.config, recorder, upgrade.StateOptions{})
	if err != nil {
		return nil, err
	}
	machine = machine.
		WithPodDeletionEnabled(requestsGPU).
		WithValidationEnabled("app=" + validatorName).
		WithRestartOnlyPredicate(installsTheSame)
	return &upgrader{Cluster: c, machine: machine}, nil
}

func (u *upgrader) reconcile(ctx context.Context) error {
	v, err := u.operatorView(ctx)
	if err != nil {
		return err
	}
	return u.step(ctx, v)
}

// step takes each node to its next state.
func (u *upgrader) step(ctx context.Context, v operatorView) error {
	switch {
	case v.usesNVIDIADrivers():
		return u.upgradeNVIDIADrivers(ctx, v)
	case v.policy == nil, v.policy.Spec.SandboxWorkloads.Enabled:
		return u.forgetStates(ctx, v.nodes)
	}
	policy := v.policy.Spec.Driver.UpgradePolicy
	if policy == nil || !policy.AutoUpgrade {
		return u.forgetStates(ctx, v.nodes)
	}
	state, err := u.machine.BuildState(ctx, operatorNamespace, map[string]string{"app": driverName})
	if err != nil {
		return err
	}
	return u.machine.ApplyState(ctx, state, withDefaults(*policy))
}

// upgradeNVIDIADrivers gives each its own policy and slots. sandboxWorkloads has no say here.
func (u *upgrader) upgradeNVIDIADrivers(ctx context.Context, v operatorView) error {
	state, err := u.machine.BuildState(ctx, operatorNamespace, map[string]string{componentLabel: driverComponent})
	if err != nil {
		return err
	}
	var errs []error
	for _, driver := range v.drivers {
		policy := cmp.Or(driver.Spec.UpgradePolicy, &upgradeapi.DriverUpgradePolicySpec{AutoUpgrade: true, MaxParallelUpgrades: 1})
		if !policy.AutoUpgrade {
			owned := slices.DeleteFunc(slices.Clone(v.nodes), func(node corev1.Node) bool { return node.Labels[ownerLabel] != driver.Name })
			errs = append(errs, u.forgetStates(ctx, owned))
			continue
		}
		own := partOf(state, driver.Name)
		errs = append(errs, u.machine.ApplyState(ctx, own, withDefaults(*policy)), u.takeOverOrphans(ctx, own))
	}
	return errors.Join(errs...)
}

// partOf returns the state of the nodes that one NVIDIADriver owns.
func partOf(state *upgrade.ClusterUpgradeState, owner string) *upgrade.ClusterUpgradeState {
	part := upgrade.NewClusterUpgradeState()
	for name, nodes := range state.NodeStates {
		for _, n := range nodes {
			if n.Node.Labels[ownerLabel] == owner {
				part.NodeStates[name] = append(part.NodeStates[name], n)
			}
		}
	}
	return &part
}

// takeOverOrphans starts the upgrade of each node that still runs a pod of the ClusterPolicy's deleted DaemonSet.
func (u *upgrader) takeOverOrphans(ctx context.Context, state *upgrade.ClusterUpgradeState) error {
	var errs []error
	for _, n := range state.NodeStates[upgrade.UpgradeStateDone] {
		if n.IsOrphanedPod() && n.DriverPod.Status.Phase == corev1.PodRunning {
			errs = append(errs, u.relabel(ctx, n.Node, func(labels map[string]string) {
				labels[upgrade.GetUpgradeStateLabelKey()] = upgrade.UpgradeStateUpgradeRequired
			}))
		}
	}
	return errors.Join(errs...)
}

// forgetStates takes nodes out of the flow. One that was under way stays cordoned.
func (u *upgrader) forgetStates(ctx context.Context, nodes []corev1.Node) error {
	var errs []error
	for _, node := range nodes {
		errs = append(errs, u.relabel(ctx, &node, func(labels map[string]string) { delete(labels, upgrade.GetUpgradeStateLabelKey()) }))
	}
	return errors.Join(errs...)
}

func isIdle(nodeLabels map[string]string) bool {
	state := nodeLabels[upgrade.GetUpgradeStateLabelKey()]
	return state == upgrade.UpgradeStateUnknown || state == upgrade.UpgradeStateDone
}

// withDefaults fills in what the operator's CRDs and controller do.
func withDefaults(policy upgradeapi.DriverUpgradePolicySpec) *upgradeapi.DriverUpgradePolicySpec {
	policy.MaxUnavailable = cmp.Or(policy.MaxUnavailable, new(intstr.FromString("25%")))
	policy.PodDeletion = cmp.Or(policy.PodDeletion, &upgradeapi.PodDeletionSpec{TimeoutSecond: 300})
	drain := *cmp.Or(policy.DrainSpec, &upgradeapi.DrainSpec{})
	drain.PodSelector = strings.TrimPrefix(drain.PodSelector+",nvidia.com/gpu-driver-upgrade-drain.skip!=true", ",")
	policy.DrainSpec = &drain
	return &policy
}

// requestsGPU picks the pods that an upgrade evicts. The real operator also picks those that hold a GPU through a DRA claim.
func requestsGPU(pod corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodRunning && pod.Status.Phase != corev1.PodPending {
		return false
	}
	for _, container := range pod.Spec.Containers {
		for name := range container.Resources.Limits { // an extended resource cannot be requested without a limit
			if strings.HasPrefix(string(name), "nvidia.com/gpu") || strings.HasPrefix(string(name), "nvidia.com/mig-") {
				return true
			}
		}
	}
	return false
}

// installsTheSame reports whether the driver pod can be replaced under running workloads.
func installsTheSame(running, desired *corev1.PodSpec) (bool, error) {
	have, found := digestOf(running)
	want, _ := digestOf(desired)
	return found && have == want, nil
}

func digestOf(pod *corev1.PodSpec) (string, bool) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			if variable.Name == digestVariable {
				return variable.Value, true
			}
		}
	}
	return "", false
}
