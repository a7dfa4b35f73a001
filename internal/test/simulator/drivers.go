package simulator

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Every driver pod has this label, whichever kind it comes from.
const (
	componentLabel  = "app.kubernetes.io/component"
	driverComponent = "nvidia-driver"
)

// digestVariable tells whether a new driver pod would install what the running one has.
const digestVariable = "DRIVER_CONFIG_DIGEST"

// driverDaemonSets returns one for the ClusterPolicy, or one for each system among the nodes of each NVIDIADriver.
// A precompiled driver has one for each kernel.
func driverDaemonSets(v operatorView) (sets []*appsv1.DaemonSet) {
	if !v.usesNVIDIADrivers() {
		return policyDriverDaemonSets(v)
	}
	for _, owner := range v.drivers {
		spec := owner.Spec
		spec.Tolerations = slices.Concat([]corev1.Toleration{gpuToleration}, spec.Tolerations)
		d := driver{spec.driverSpec, spec.extraModules, v.policy.Spec.HostPaths.RootFS}
		for _, tag := range d.tagsFor(v.nodes, ownerLabel, owner.Name) {
			ds := newDaemonSet("nvidia-gpu-driver-"+tag.system+"-"+hash(owner.UID, tag.kernel), owner.resource, spec.podSettings, "driver")
			d.fill(ds, tag)
			selector := ds.Spec.Template.Spec.NodeSelector
			maps.Copy(selector, spec.NodeSelector)
			selector[ownerLabel] = owner.Name
			selector[systemLabel] = tag.systemID
			selector[osVersionLabel] = tag.osVersion
			sets = append(sets, ds)
		}
	}
	return sets
}

func policyDriverDaemonSets(v operatorView) (sets []*appsv1.DaemonSet) {
	spec := v.policy.Spec
	if !spec.Driver.isOn() {
		return nil
	}
	d := driver{spec.Driver.driverSpec, spec.extraModules, spec.HostPaths.RootFS}
	tags := d.tagsFor(v.nodes, presentLabel, "true")
	if !d.UsePrecompiled { // every node gets the image for the first one's system
		tags = append(tags, d.tagFor(corev1.Node{}))[:1]
	}
	for _, tag := range tags {
		name := driverName
		if d.UsePrecompiled {
			name += "-" + tag.String()
		}
		ds := newDaemonSet(name, v.policy.resource, spec.DaemonSets, "driver")
		ds.Labels["app"] = driverName
		ds.Spec.Selector.MatchLabels["app"] = driverName
		ds.Spec.Template.Labels["app"] = driverName
		d.fill(ds, tag)
		sets = append(sets, ds)
	}
	return sets
}

// driver is all that decides what a driver pod runs.
type driver struct {
	driverSpec
	extraModules
	hostRoot string
}

// imageTag is what a node adds to the tag of the driver's image. Only a precompiled driver goes by the kernel.
type imageTag struct{ systemID, osVersion, system, kernel string }

func (t imageTag) String() string { return strings.TrimPrefix(t.kernel+"-"+t.system, "-") }

func (d driver) tagFor(node corev1.Node) imageTag {
	tag := imageTag{
		systemID:  cmp.Or(node.Labels[systemLabel], defaultSystem),
		osVersion: cmp.Or(node.Labels[osVersionLabel], defaultOSVersion),
	}
	tag.system = tag.systemID + tag.osVersion
	if d.UsePrecompiled {
		tag.kernel = cmp.Or(node.Labels[kernelLabel], defaultKernel)
	}
	return tag
}

// tagsFor returns the distinct tags of the nodes that have a label.
func (d driver) tagsFor(nodes []corev1.Node, label, value string) (tags []imageTag) {
	for _, node := range nodes {
		if tag := d.tagFor(node); node.Labels[label] == value && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// fill makes ds a driver's: only the upgrade flow, or a person, replaces its pods, and no node gets two.
func (d driver) fill(ds *appsv1.DaemonSet, tag imageTag) {
	ds.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	ds.Labels[componentLabel] = driverComponent
	ds.Spec.Template.Labels[componentLabel] = driverComponent
	pod := &ds.Spec.Template.Spec
	pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{componentLabel: driverComponent}},
			TopologyKey:   corev1.LabelHostname,
		}},
	}}
	if d.UsePrecompiled {
		pod.NodeSelector[kernelLabel] = tag.kernel
	}
	pod.HostNetwork = d.HostNetwork
	for _, name := range d.ImagePullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	digest := []corev1.EnvVar{{Name: digestVariable, Value: d.digest(tag)}}
	pod.InitContainers = []corev1.Container{
		{Name: "k8s-driver-manager", Image: "registry.example.com/k8s-driver-manager", Env: slices.Concat(d.Manager.Env, digest)},
	}
	main := corev1.Container{
		Name: "nvidia-driver-ctr", Image: path.Join(d.Repository, d.Image) + ":" + d.Version + "-" + tag.String(),
		ImagePullPolicy: d.ImagePullPolicy, Args: d.Args, Env: slices.Concat(d.Env, digest), Resources: d.Resources,
	}
	if d.StartupProbe != nil {
		main.StartupProbe = d.StartupProbe.DeepCopy()
		main.StartupProbe.Exec = &corev1.ExecAction{Command: []string{"nvidia-smi"}}
	}
	pod.Containers = []corev1.Container{main}
}

func (d driver) digest(tag imageTag) string {
	enabled := slices.DeleteFunc([]module{d.GDS, d.GDRCopy}, func(m module) bool { return !m.Enabled })
	return hash(d.installConfig, enabled, d.hostRoot, tag.String())
}
