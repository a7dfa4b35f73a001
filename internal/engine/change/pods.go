package change

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// DriverPods are what the nodes run, which with OnDelete DaemonSets may be older than any stack that aicr knows.
type DriverPods struct {
	ByNode map[string]DriverPod
	// Forbidden says that the pods could not be read, and SawRevisions that their DaemonSets' history could.
	Forbidden, SawRevisions bool
}

// DriverPod is one node's.
type DriverPod struct {
	Name, Node, Image string
	Ready, Fails      bool
	// Outdated is what it takes to bring the pod to its DaemonSet's template: None, Restart or Evict.
	Outdated Effect
	// OnlyByImage says that the driver's image is all that it lacks of that template.
	OnlyByImage bool
}

// on may be called on nil.
func (d *DriverPods) on(node string) (pod DriverPod, found bool) {
	if d != nil {
		pod, found = d.ByNode[node]
	}
	return pod, found
}

// changeTo is config.changeTo for an outdated pod. Of its settings only the image can be read back, so a pod that is behind in
// anything else counts as one to replace, even by a change that goes back.
func (p DriverPod) changeTo(template, wanted config) outcome {
	if p.OnlyByImage && wanted.namesImage(p.Image) {
		return template.withImageOf(wanted).changeTo(wanted)
	}
	return stronger(template.changeTo(wanted), outcome{effect: p.Outdated, cause: "the pod lacks an earlier change"})
}

// History is the pod templates that the driver's DaemonSets have had.
type History struct {
	templates map[revisionKey]corev1.PodTemplateSpec
	current   map[types.UID]revisionKey
}

type revisionKey struct {
	daemonSet types.UID
	hash      string
}

// NewHistory reads the DaemonSets' ControllerRevisions. Going back gives an earlier one the highest number again.
func NewHistory(revisions []appsv1.ControllerRevision) History {
	h := History{templates: map[revisionKey]corev1.PodTemplateSpec{}, current: map[types.UID]revisionKey{}}
	byNumber := func(a, b appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) }
	for _, revision := range slices.SortedFunc(slices.Values(revisions), byNumber) {
		var daemonSet appsv1.DaemonSet
		if owner := metav1.GetControllerOf(&revision); owner != nil && json.Unmarshal(revision.Data.Raw, &daemonSet) == nil {
			key := revisionKey{owner.UID, revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]}
			h.templates[key] = daemonSet.Spec.Template
			h.current[owner.UID] = key
		}
	}
	return h
}

// Read holds a pod against its DaemonSet's current revision. It compares their templates, as admission may have changed the pod itself.
func (h History) Read(pod *corev1.Pod) DriverPod {
	read := DriverPod{Name: pod.Name, Node: pod.Spec.NodeName, Image: gpuoperator.DriverImageIn(pod.Spec), Ready: upgrade.IsReady(pod)}
	read.Fails = upgrade.Fails(pod)
	owner := metav1.GetControllerOf(pod)
	if owner == nil { // an orphan, which the operator takes through the whole flow
		read.Outdated = Evict
		return read
	}
	own := revisionKey{owner.UID, pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]}
	if current, known := h.current[owner.UID]; !known || current == own {
		return read
	}
	earlier, current := h.templates[own], h.templates[h.current[owner.UID]]
	read.Image = cmp.Or(gpuoperator.DriverImageIn(earlier.Spec), read.Image)
	read.OnlyByImage = equality.Semantic.DeepEqual(withoutImage(earlier), withoutImage(current))
	read.Outdated = Evict
	if digest := gpuoperator.ConfigDigestIn(pod.Spec); digest != "" && digest == gpuoperator.ConfigDigestIn(current.Spec) {
		read.Outdated = Restart
	}
	return read
}

func isDigest(v corev1.EnvVar) bool { return v.Name == gpuoperator.ConfigDigestVariable }

// withoutImage returns a template without the driver's image, which a sidecar may run too, and the digest that follows from it.
func withoutImage(template corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	out := template.DeepCopy()
	for _, containers := range [][]corev1.Container{out.Spec.InitContainers, out.Spec.Containers} {
		for i, container := range containers {
			containers[i].Env = slices.DeleteFunc(container.Env, isDigest)
			if container.Image == gpuoperator.DriverImageIn(template.Spec) {
				containers[i].Image = ""
			}
		}
	}
	return out
}
