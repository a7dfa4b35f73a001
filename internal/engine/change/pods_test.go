package change_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// template is one revision of the driver's DaemonSet.
type template struct{ version, variable, priorityClass string }

func (r template) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Labels:          map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: r.version + r.variable + r.priorityClass},
		OwnerReferences: []metav1.OwnerReference{{UID: "driver", Controller: new(true)}},
	}
}

func (r template) spec() corev1.PodSpec {
	return corev1.PodSpec{PriorityClassName: r.priorityClass, Containers: []corev1.Container{{
		Name: gpuoperator.DriverContainer, Image: "nvcr.io/nvidia/driver:" + r.version + "-ubuntu24.04",
		Env: []corev1.EnvVar{{Name: gpuoperator.ConfigDigestVariable, Value: r.version + r.variable}, {Name: "A", Value: r.variable}},
	}}}
}

// podsRunning has the node a run a pod of running, under a DaemonSet that has come to current.
func podsRunning(running, current template) *change.DriverPods {
	var revisions []appsv1.ControllerRevision
	for i, r := range []template{current, running} {
		revision := appsv1.ControllerRevision{ObjectMeta: r.meta(), Revision: int64(2 - i)}
		revision.Data.Raw = values.JSON(appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: corev1.PodTemplateSpec{Spec: r.spec()}}})
		revisions = append(revisions, revision)
	}
	pod := change.NewHistory(revisions).Read(&corev1.Pod{ObjectMeta: running.meta(), Spec: running.spec()})
	return &change.DriverPods{ByNode: map[string]change.DriverPod{"a": pod}, SawRevisions: true}
}

func TestTheEffectGoesByWhatThePodRuns(t *testing.T) {
	t.Parallel()
	older, newer := template{version: "580.173.02"}, template{version: "595.91.07"}
	back := with("driver: {version: 580.173.02}")
	held := with("driver: {" + manual + "}")
	paused := with("driver: {upgradePolicy: {maxUnavailable: 0%}}")
	for _, c := range []struct {
		name          string
		pods          *change.DriverPods
		before, after side
		want          change.Effect
	}{
		{name: "going back before the node was updated", pods: podsRunning(older, newer), after: back},
		{name: "going back before Flux has applied the change", pods: podsRunning(older, older), after: back},
		{name: "going back after the node was updated", pods: podsRunning(newer, newer), after: back, want: change.Evict},
		{name: "going back with a new toleration", pods: podsRunning(older, newer), after: back.andSite(tolerant), want: change.Restart},
		{
			name: "going back in the version alone", after: back, want: change.Evict,
			pods: podsRunning(older, template{version: newer.version, variable: "new"}),
		},
		{name: "a toleration over an outdated pod", pods: podsRunning(older, newer), after: side{site: tolerant}, want: change.Evict},
		{name: "upgrades are turned on over an outdated pod", pods: podsRunning(older, newer), before: held, want: change.Evict},
		{
			name: "upgrades are turned on over a pod with the same digest", before: held, want: change.Restart,
			pods: podsRunning(template{version: newer.version, priorityClass: "old"}, newer),
		},
		{name: "going back as upgrades are turned on", pods: podsRunning(older, newer), before: held, after: back, want: change.Evict},
		{name: "going back as a pause ends", pods: podsRunning(older, newer), before: paused, after: back, want: change.Evict},
		{name: "a pause ends over an outdated pod", pods: podsRunning(older, newer), before: paused, want: change.Evict},
		{name: "upgrades are turned on over a current pod", pods: podsRunning(newer, newer), before: held},
		{
			name:   "upgrades are turned on over pods that may not be read",
			pods:   &change.DriverPods{Forbidden: true},
			before: held,
			want:   change.Evict,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := input(t, c.before, c.after, "a"+gpu)
			assert.True(t, change.Judge(in).Questions.DriverPods)
			in.DriverPods = c.pods
			assert.Equal(t, c.want, effects(t, change.Judge(in))["a"])
		})
	}
}

func TestAPodThatCameBeforeItsNodesTaintCounts(t *testing.T) {
	t.Parallel()
	in := input(t, side{}, with("driver: {enabled: false}"), "a team:NoSchedule"+gpu)
	assert.Empty(t, change.Judge(in).Drivers.Lost)
	in.DriverPods = podsRunning(template{}, template{})
	assert.Equal(t, []string{"a"}, change.Judge(in).Drivers.Lost)
}
