package simulator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// daemonTolerations are those that the DaemonSet controller adds to each pod. None is for the NoSchedule taint of a node that is down.
var daemonTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodeMemoryPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodePIDPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

// syncDaemonSets does the DaemonSet controller's part for the drivers: a revision, the pods that are missing, and the counts.
func (s *Stepper) syncDaemonSets(ctx context.Context) error {
	nodes, err := s.cluster.nodes(ctx)
	if err != nil {
		return err
	}
	var sets appsv1.DaemonSetList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&sets, &pods} {
		err := s.cluster.api.List(ctx, list, client.InNamespace(operatorNamespace), client.MatchingLabels{componentLabel: driverComponent})
		if err != nil {
			return err
		}
	}
	for _, ds := range sets.Items {
		if err := s.syncDaemonSet(ctx, &ds, nodes, pods.Items); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stepper) syncDaemonSet(ctx context.Context, ds *appsv1.DaemonSet, nodes []corev1.Node, pods []corev1.Pod) error {
	template := &corev1.Pod{ObjectMeta: *ds.Spec.Template.ObjectMeta.DeepCopy(), Spec: *ds.Spec.Template.Spec.DeepCopy()}
	template.Namespace = ds.Namespace
	template.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] = hash(ds.Spec.Template)
	template.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ds, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	template.Spec.Tolerations = slices.Concat(template.Spec.Tolerations, daemonTolerations)
	if ds.Status.ObservedGeneration != ds.Generation {
		if err := s.addRevision(ctx, ds, template); err != nil {
			return err
		}
	}
	status := appsv1.DaemonSetStatus{ObservedGeneration: ds.Generation}
	for _, node := range nodes {
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name && metav1.IsControlledBy(&pod, ds) })
		if !shouldRun(template, &node) {
			if i >= 0 {
				status.NumberMisscheduled++
			}
			continue
		}
		pod := template.DeepCopy()
		if i >= 0 {
			pod = &pods[i]
		} else if err := s.startPod(ctx, pod, ds.Name, &node); err != nil {
			return err
		}
		status.DesiredNumberScheduled++
		status.CurrentNumberScheduled++
		if isReady(*pod) {
			status.NumberReady++
			status.NumberAvailable++
		}
		if key := appsv1.DefaultDaemonSetUniqueLabelKey; pod.Labels[key] == template.Labels[key] {
			status.UpdatedNumberScheduled++
		}
	}
	if equality.Semantic.DeepEqual(status, ds.Status) {
		return nil
	}
	ds.Status = status
	return s.cluster.api.Status().Update(ctx, ds)
}

// shouldRun asks Kubernetes' own helpers, as its controller does.
func shouldRun(pod *corev1.Pod, node *corev1.Node) bool {
	selected, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	keepsOff := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, tainted := schedulinghelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, keepsOff, false)
	return err == nil && selected && !tainted
}

func (s *Stepper) addRevision(ctx context.Context, ds *appsv1.DaemonSet, template *corev1.Pod) (err error) {
	revision := &appsv1.ControllerRevision{Revision: ds.Generation, ObjectMeta: metav1.ObjectMeta{
		Namespace: ds.Namespace, Name: ds.Name + "-" + template.Labels[appsv1.DefaultDaemonSetUniqueLabelKey],
		Labels: maps.Clone(template.Labels), OwnerReferences: template.OwnerReferences,
	}}
	revision.Data.Raw, err = json.Marshal(map[string]any{"spec": map[string]any{"template": ds.Spec.Template}})
	if err != nil {
		return err
	}
	return s.cluster.api.Create(ctx, revision)
}

// startPod binds a pod and makes it ready. Once it is deleted it is gone at once, unless its node has no kubelet to end it.
func (s *Stepper) startPod(ctx context.Context, pod *corev1.Pod, daemonSet string, node *corev1.Node) error {
	pod.Name = daemonSet + "-" + s.suffix()
	pod.Spec.NodeName = node.Name
	isDown := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
	if !isDown {
		pod.Spec.TerminationGracePeriodSeconds = new(int64(0))
	}
	if err := s.cluster.api.Create(ctx, pod); err != nil {
		return err
	}
	pod.Status = podStatus(pod, func(string) (Failure, bool) { return Failure{}, false })
	return s.cluster.api.Status().Update(ctx, pod)
}
