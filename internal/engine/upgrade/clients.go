package upgrade

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// HiddenGPUUser is a pod that seems to hold a GPU without requesting one.
const HiddenGPUUser finding.Kind = "hidden-gpu-user"

// signOf returns why a pod seems to use a GPU, or "". One that selects a deploy label steps aside for an upgrade.
func signOf(pod corev1.PodSpec) string {
	for key := range pod.NodeSelector {
		if strings.HasPrefix(key, gpuoperator.DeployPrefix) {
			return ""
		}
	}
	signs := table().Signs
	asksForNoDevices := false
	for _, container := range pod.Containers {
		for _, variable := range container.Env {
			if variable.Name != signs.Variable {
				continue
			}
			asksForNoDevices = slices.Contains(signs.NoDevices, variable.Value) && variable.ValueFrom == nil
			if !asksForNoDevices {
				return "it sets " + signs.Variable
			}
		}
	}
	for _, volume := range pod.Volumes {
		for _, prefix := range signs.HostPaths {
			if volume.HostPath != nil && strings.HasPrefix(volume.HostPath.Path, prefix) {
				return "it mounts the host's " + volume.HostPath.Path
			}
		}
	}
	if class := pod.RuntimeClassName; class != nil && slices.Contains(signs.RuntimeClasses, *class) && !asksForNoDevices {
		return "it has the runtime class " + *class
	}
	return ""
}

// HiddenUsers warns of the pods that may keep the driver from unloading on nodes. clients are the site's GPU clients.
// The operator stops its own pods itself.
func (w *Workloads) HiddenUsers(nodes []Node, operator gpuoperator.Operator, clients []string) (findings []finding.Finding) {
	byOwner := map[string][]Workload{}
	for _, n := range nodes {
		for _, pod := range w.on(n.Name) {
			if n.Need != Eviction || pod.Sign == "" || pod.Namespace == operator.Namespace && pod.Controller != "Deployment" {
				continue
			}
			owner := "pod/" + pod.String()
			if pod.Controller != "" && !pod.IsStatic {
				owner = strings.ToLower(pod.Controller) + "/" + pod.Namespace + "/" + pod.Owner
			}
			if !slices.Contains(clients, owner) {
				byOwner[owner] = append(byOwner[owner], pod)
			}
		}
	}

	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		pods := byOwner[owner]
		const format = "%s seems to use a GPU without requesting one, as %s; no upgrade evicts it, and it may keep the driver from unloading"
		f := finding.Warningf(HiddenGPUUser, format, owner, pods[0].Sign).About("", owner)
		for _, pod := range pods {
			f.Workloads = append(f.Workloads, pod.String())
		}
		f.Fix = finding.Advise("stop it before the upgrade, or have it request its GPU")
		if _, err := gpuoperator.ParseWorkload(owner); err == nil && pods[0].Controller != "Job" && operator.CheckClients() == nil {
			f.Fix = finding.Install(finding.Flag{Name: "--gpu-client", Value: owner})
		}
		findings = append(findings, f)
	}
	return findings
}
