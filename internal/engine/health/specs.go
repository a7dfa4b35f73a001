package health

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// Policy is the part of a ClusterPolicy or a GPUCluster that shows in the driver's pods.
type Policy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		DaemonSets struct {
			Labels      map[string]string       `json:"labels"`
			Annotations map[string]string       `json:"annotations"`
			Tolerations []scheduling.Toleration `json:"tolerations"`
		} `json:"daemonsets"`
		Driver           driverSpec `json:"driver"`
		SandboxWorkloads struct {
			Enabled bool `json:"enabled"`
		} `json:"sandboxWorkloads"`
	} `json:"spec"`
	Status operatorStatus `json:"status"`
}

// pool is the same part of an NVIDIADriver.
type pool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		driverSpec
		Tolerations []scheduling.Toleration `json:"tolerations"`
	} `json:"spec"`
	Status operatorStatus `json:"status"`
}

type driverSpec struct {
	Repository    string          `json:"repository"`
	Image         string          `json:"image"`
	Version       string          `json:"version"`
	Env           []corev1.EnvVar `json:"env"`
	UpgradePolicy *struct {
		AutoUpgrade bool `json:"autoUpgrade"`
	} `json:"upgradePolicy"`
}

// operatorStatus is what the operator writes on each of its kinds.
type operatorStatus struct {
	State      string             `json:"state"`
	Conditions []metav1.Condition `json:"conditions"`
}

// fault returns the operator's reason for not being ready, which is empty if it gives none.
func (s operatorStatus) fault() metav1.Condition {
	if c := apimeta.FindStatusCondition(s.Conditions, "Error"); c != nil && c.Status == metav1.ConditionTrue {
		return *c
	}
	return metav1.Condition{}
}

// waitsForPods reports whether the operator has done its part, and is not ready only because some pod is old or unready.
func (s operatorStatus) waitsForPods() bool {
	return s.State == "notReady" && slices.Contains([]string{"", "OperandNotReady", "DriverNotReady"}, s.fault().Reason)
}

// upgradesDrivers reports whether the operator deletes the driver pods that are out of date.
func (p Policy) upgradesDrivers() bool {
	upgrade := p.Spec.Driver.UpgradePolicy
	return upgrade != nil && upgrade.AutoUpgrade && !p.Spec.SandboxWorkloads.Enabled
}

func (p pool) upgradesDrivers() bool {
	return p.Spec.UpgradePolicy == nil || p.Spec.UpgradePolicy.AutoUpgrade
}

// showsIn reports whether the driver's DaemonSet has the policy's tolerations, labels, variables and driver image.
// The labels hold the chart's version.
func (p Policy) showsIn(ds appsv1.DaemonSet) bool {
	template := ds.Spec.Template
	shared := p.Spec.DaemonSets
	if !hasTolerations(template.Spec, shared.Tolerations) {
		return false
	}
	if ds.Name != gpuoperator.DriverDaemonSet { // a precompiled driver's, with additions of its own
		return true
	}
	tolerations := workload.Spec{Tolerations: template.Spec.Tolerations}.TolerationList()
	keepsDropped := len(shared.Tolerations) > 0 && len(scheduling.Additions(shared.Tolerations, tolerations)) > 0
	return !keepsDropped && p.Spec.Driver.showsIn(template.Spec) && hasAll(template.Annotations, shared.Annotations) &&
		hasAll(template.Labels, shared.Labels, "app", "app.kubernetes.io/part-of") // the operator keeps its own for these two
}

// showsIn goes by the NVIDIADriver alone, as it inherits nothing from the policy.
func (p pool) showsIn(ds appsv1.DaemonSet) bool {
	return hasTolerations(ds.Spec.Template.Spec, p.Spec.Tolerations) && p.Spec.showsIn(ds.Spec.Template.Spec)
}

func (d driverSpec) showsIn(pod corev1.PodSpec) bool {
	return hasVariables(pod, d.Env) && slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		tag, isDriver := strings.CutPrefix(c.Image, path.Join(d.Repository, d.Image))
		return isDriver && strings.Contains(tag, d.Version)
	})
}

func hasTolerations(pod corev1.PodSpec, wanted []scheduling.Toleration) bool {
	return len(scheduling.Additions(workload.Spec{Tolerations: pod.Tolerations}.TolerationList(), wanted)) == 0
}

func hasAll(have, want map[string]string, except ...string) bool {
	for key, value := range want {
		if have[key] != value && !slices.Contains(except, key) {
			return false
		}
	}
	return true
}

func hasVariables(pod corev1.PodSpec, wanted []corev1.EnvVar) bool {
	var have []corev1.EnvVar
	for _, container := range pod.Containers {
		have = append(have, container.Env...)
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(have, func(v corev1.EnvVar) bool { return v.Name == want.Name && v.Value == want.Value }) {
			return false
		}
	}
	return true
}
