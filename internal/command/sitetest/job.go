package sitetest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// label marks aicr's test Jobs and their pods.
	label = "aicr/test"
	// nodeAnnotation has the node's name, which may be too long for a label.
	nodeAnnotation = "aicr/test-node"
	// keptSeconds is the least time for which a finished Job stays. One that went before it was read would run again.
	keptSeconds int32 = 3600
)

// job builds the Job of a run. The same run of the same test always gets the same name.
func (r Runner) job(run Run) *batchv1.Job {
	job := r.Site.Test.DeepCopy()
	job.Namespace = r.namespace()
	metav1.SetMetaDataLabel(&job.ObjectMeta, label, "true")
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, nodeAnnotation, run.Node)
	metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, label, "true")
	job.Spec.BackoffLimit = cmp.Or(job.Spec.BackoffLimit, new(int32(0)))
	if ttl := job.Spec.TTLSecondsAfterFinished; ttl == nil || *ttl < keptSeconds {
		job.Spec.TTLSecondsAfterFinished = new(keptSeconds)
	}

	pod := &job.Spec.Template.Spec
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyNever)
	pin(pod, run.Node)
	r.tolerate(pod)
	pullSecret := corev1.LocalObjectReference{Name: r.Site.Images.PullSecret}
	if pullSecret.Name != "" && job.Namespace == r.Namespace && !slices.Contains(pod.ImagePullSecrets, pullSecret) {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, pullSecret)
	}
	job.Name = fmt.Sprintf("aicr-test-%.6x", sha256.Sum256(values.JSON([]any{run, job.Spec})))
	return job
}

func (r Runner) namespace() string {
	if r.Site.Test == nil {
		return r.Namespace
	}
	return cmp.Or(r.Site.Test.Namespace, r.Namespace)
}

// pin leaves the pod to the scheduler, which waits for the node's GPUs. With a nodeName, the kubelet would fail it for lack of them.
func pin(pod *corev1.PodSpec, node string) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity := pod.Affinity.NodeAffinity
	required := cmp.Or(affinity.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{})
	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = []corev1.NodeSelectorTerm{{}}
	}
	isNode := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	for i := range required.NodeSelectorTerms { // any one term is enough for the scheduler
		term := &required.NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields, isNode)
	}
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
}

// tolerate lets the pod go where the driver does, while the node is still cordoned.
func (r Runner) tolerate(pod *corev1.PodSpec) {
	cordon := corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
	for _, t := range slices.Concat(r.Tolerations, []corev1.Toleration{cordon}) {
		if t.Key != "" && r.Site.Gates.Check(scheduling.Toleration(t)) == nil &&
			!slices.ContainsFunc(pod.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&t) }) {
			pod.Tolerations = append(pod.Tolerations, t)
		}
	}
}
