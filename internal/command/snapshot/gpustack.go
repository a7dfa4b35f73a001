package snapshot

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func (t *taker) readNodes(ctx context.Context) (err error) {
	t.Snapshot.Nodes, err = kube.Nodes(ctx, t.client, trim.Node)
	return t.noteRequiredRead(object.Node, err)
}

// readOperator reads the operator's resources, and finds its namespace.
func (t *taker) readOperator(ctx context.Context) error {
	for _, kind := range []object.Ref{gpuoperator.ClusterPolicy, gpuoperator.GPUCluster, gpuoperator.NVIDIADriver} {
		if err := t.list(ctx, kind, kube.Filter{}, ""); err != nil {
			return err
		}
	}
	found, err := observe.OperatorNamespace(ctx, t.client, t.expectedNamespace())
	if err != nil {
		return err
	}
	t.operatorNamespaces = distinct(append(t.recordedOperators(), found))
	return t.readSlices(ctx)
}

// recordedOperators returns the namespace of each record's GPU Operator.
func (t *taker) recordedOperators() (namespaces []string) {
	for _, recorded := range slices.Concat(t.records, t.withheld) {
		if operator, found := recorded.Operator(); found {
			namespaces = append(namespaces, operator.Namespace)
		}
	}
	return namespaces
}

// expectedNamespace is where status looks for the operator if the cluster does not show that.
func (t *taker) expectedNamespace() string {
	return cmp.Or(append(t.recordedOperators(), t.namedNamespace)...)
}

// readSlices reads the ResourceSlices in the first version that is served.
func (t *taker) readSlices(ctx context.Context) error {
	for _, kind := range observe.SliceKinds {
		if t.Snapshot.Serves(kind) {
			return t.list(ctx, kind, observe.GPUSlices, "")
		}
	}
	return nil
}

// stackNamespaces are the operator's and the recorded ones.
func (t *taker) stackNamespaces() []string {
	return distinct(slices.Concat(t.operatorNamespaces, t.recordedNamespaces()))
}

func (t *taker) readWorkloads(ctx context.Context) error {
	err := t.list(ctx, object.DaemonSet, kube.Filter{}, "")
	if err == nil && !t.Snapshot.Knows(object.DaemonSet) {
		err = t.list(ctx, object.DaemonSet, kube.Filter{}, t.stackNamespaces()...)
	}
	for _, kind := range []object.Ref{object.Deployment, object.StatefulSet} {
		if err == nil {
			err = t.list(ctx, kind, kube.Filter{}, t.recordedNamespaces()...)
		}
	}
	if err != nil {
		return err
	}
	return t.readRevisions(ctx)
}

func (t *taker) readRevisions(ctx context.Context) error {
	for _, namespace := range t.operatorNamespaces {
		kind := object.ControllerRevision.In(namespace, "")
		whole, err := kube.ListAs[appsv1.ControllerRevision](ctx, t.client, kind, kube.Filter{Labels: gpuoperator.DriverPodSelector})
		for _, trimmed := range change.TrimRevisions(whole) {
			t.keep(object.From(trimmed))
		}
		if err := t.noteRequiredRead(kind, err); err != nil {
			return err
		}
	}
	return nil
}

// readPods reads the pods of all namespaces, or where that is refused those of the stack's.
func (t *taker) readPods(ctx context.Context) error {
	keep := t.podKeeper()
	list := func(namespace string) error {
		pods, err := kube.Pods(ctx, t.client, kube.Filter{Namespace: namespace}, keep)
		for _, pod := range pods {
			if pod != nil {
				t.Snapshot.Pods = append(t.Snapshot.Pods, *pod)
			}
		}
		return t.noteRequiredRead(object.Pod.In(namespace, ""), err)
	}
	err := list("")
	for _, namespace := range distinct(append(t.stackNamespaces(), t.outsideNamespaces()...)) {
		if err == nil && !t.Snapshot.Knows(object.Pod) {
			err = list(namespace)
		}
	}
	return err
}

// readBudgetsAndClaims always notes the claims, as that marks a file which has every pod of each GPU node.
func (t *taker) readBudgetsAndClaims(ctx context.Context) error {
	if err := t.list(ctx, object.PodDisruptionBudget, kube.Filter{}, ""); err != nil {
		return err
	}
	claims, err := t.client.List(ctx, observe.ResourceClaim, kube.Filter{})
	t.keep(claims...)
	if slices.ContainsFunc(t.Snapshot.Pods, func(pod corev1.Pod) bool { return len(pod.Spec.ResourceClaims) > 0 }) {
		return t.noteRequiredRead(observe.ResourceClaim, err)
	}
	return t.noteRead(observe.ResourceClaim, err)
}

// upgradingNodes returns those whose driver upgrade has begun and not ended.
func (t *taker) upgradingNodes() map[string]bool {
	names := map[string]bool{}
	for _, n := range t.Snapshot.Nodes {
		if gpuoperator.KeepsCordoned(n.Labels) {
			names[n.Name] = true
		}
	}
	return names
}

// gpuNodes returns those that may have a driver, so that any pod there may be in the way of its upgrade.
func (t *taker) gpuNodes() map[string]bool {
	names := map[string]bool{}
	for i := range t.Snapshot.Nodes {
		n := node.From(&t.Snapshot.Nodes[i])
		names[n.Name] = n.HasGPU || n.MayHaveGPU() || n.Labels[gpuoperator.UpgradeStateLabel] != ""
	}
	return names
}

// outsideDaemonSets returns the DaemonSets outside the operator's namespace that its stack depends on, such as NFD's worker.
func (t *taker) outsideDaemonSets() (refs []object.Ref) {
	for _, o := range t.ofKind(object.DaemonSet) {
		var ds appsv1.DaemonSet
		_ = values.To(o, &ds) // the API server has validated it
		if diagnosis.IsPartOfStack(ds, "") {
			refs = append(refs, o.Ref())
		}
	}
	return refs
}

func (t *taker) outsideNamespaces() (namespaces []string) {
	for _, ds := range t.outsideDaemonSets() {
		namespaces = append(namespaces, ds.Namespace)
	}
	return namespaces
}

// podKeeper returns a function that trims a pod, or returns nil for one that no command asks about.
func (t *taker) podKeeper() func(*corev1.Pod) *corev1.Pod {
	outside := t.outsideDaemonSets()
	recorded := t.recordedNamespaces()
	gpuNodes := t.gpuNodes()
	drivers, _ := labels.Parse(gpuoperator.DriverPodSelector) // it is a constant
	return func(pod *corev1.Pod) *corev1.Pod {
		owner := metav1.GetControllerOfNoCopy(pod)
		switch {
		case slices.Contains(t.operatorNamespaces, pod.Namespace), drivers.Matches(labels.Set(pod.Labels)),
			owner != nil && slices.Contains(outside, object.DaemonSet.In(pod.Namespace, owner.Name)),
			pod.Spec.NodeName == "" && slices.Contains(recorded, pod.Namespace):
			return new(trim.Pod(pod))
		case pod.Spec.NodeName == "", pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		case gpuNodes[pod.Spec.NodeName], workload.RequestsGPU(pod.Spec):
			return new(trim.Evictee(pod))
		}
		return nil
	}
}
