package trim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/engine/upgrade"
)

// Evictee returns what upgrade.WorkloadFrom reads. There is one for each pod on a GPU node, so it has nothing to spare.
func Evictee(whole *corev1.Pod) corev1.Pod {
	p := workloadOf(whole)
	p.Spec.Containers = slices.DeleteFunc(p.Spec.Containers, func(c corev1.Container) bool { return len(c.Resources.Limits)+len(c.Env) == 0 })
	for i := range p.OwnerReferences {
		p.OwnerReferences[i].UID = ""
	}
	if upgrade.IsReady(whole) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return p
}

// workloadOf is what Evictee and Pod share. It has every container, and no condition.
func workloadOf(whole *corev1.Pod) (p corev1.Pod) {
	p.ObjectMeta = metav1.ObjectMeta{Name: whole.Name, Namespace: whole.Namespace, Labels: whole.Labels}
	p.DeletionTimestamp = whole.DeletionTimestamp
	if _, isStatic := whole.Annotations[corev1.MirrorPodAnnotationKey]; isStatic {
		p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "true"}
	}
	if owner := metav1.GetControllerOf(whole); owner != nil {
		owner.BlockOwnerDeletion = nil
		p.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	p.Spec.NodeName = whole.Spec.NodeName
	p.Spec.RestartPolicy = whole.Spec.RestartPolicy
	p.Status.Phase = whole.Status.Phase

	for _, c := range whole.Spec.Containers {
		p.Spec.Containers = append(p.Spec.Containers, corev1.Container{
			Name: c.Name, Resources: corev1.ResourceRequirements{Limits: only(c.Resources.Limits, isGPU)},
		})
	}
	for _, claim := range whole.Spec.ResourceClaims {
		p.Spec.ResourceClaims = append(p.Spec.ResourceClaims, corev1.PodResourceClaim{
			Name: claim.Name, ResourceClaimName: claim.ResourceClaimName,
		})
	}
	p.Status.ResourceClaimStatuses = whole.Status.ResourceClaimStatuses
	if i := slices.IndexFunc(whole.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }); i >= 0 {
		empty := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		p.Spec.Volumes = []corev1.Volume{{Name: whole.Spec.Volumes[i].Name, VolumeSource: empty}}
	}
	addSign(&p.Spec, whole)
	return p
}

// addSign keeps the one variable, host path or runtime class by which a pod seems to use a GPU. A variable loses its value.
func addSign(kept *corev1.PodSpec, whole *corev1.Pod) {
	sign := upgrade.WorkloadFrom(whole).Sign
	if sign == "" {
		return
	}
	shows := func(part corev1.PodSpec) bool { return upgrade.WorkloadFrom(&corev1.Pod{Spec: part}).Sign == sign }
	for i, c := range whole.Spec.Containers {
		for _, variable := range c.Env {
			env := []corev1.EnvVar{{Name: variable.Name, Value: "all"}}
			if shows(corev1.PodSpec{Containers: []corev1.Container{{Env: env}}}) {
				kept.Containers[i].Env = env
				return
			}
		}
	}
	for _, volume := range whole.Spec.Volumes {
		if shows(corev1.PodSpec{Volumes: []corev1.Volume{volume}}) {
			kept.Volumes = append(kept.Volumes, volume)
			return
		}
	}
	kept.RuntimeClassName = whole.Spec.RuntimeClassName
}
