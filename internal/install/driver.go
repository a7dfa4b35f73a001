package install

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/gpu"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/node"
	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/report"
	"aicr.example/aicr/internal/rules"
	"aicr.example/aicr/internal/stack"
)

// driverConsequences is the part of consequences that concerns the driver pods.
func (p *plan) driverConsequences(ctx context.Context) (out []string, err error) {
	var drivers int
	var losing []string
	shutOut := p.newlyUntolerated()
	for _, n := range p.labels {
		if n.Labels[gpu.DeployPrefix+"driver"] != "true" {
			drivers += count(n.Labels[gpu.PresentLabel] == "true" && n.Labels[gpu.DeployPrefix+"driver"] == "" && n.Labels[gpu.OperandsLabel] != "false")
			continue
		}
		drivers++
		if off := n.change.Labels[gpu.DeployPrefix+"driver"]; !n.change.Empty() && n.change.Excluded || off != nil && *off == "false" || shutOut(n.Taints) {
			losing = append(losing, n.Name)
		}
	}
	if len(losing) > 0 {
		sentence := "this takes the driver pod off " + report.Some(losing, 10)
		switch users, err := p.gpuUsers(ctx, losing); {
		case kube.IsForbidden(err):
			out = append(out, sentence+", and stops any GPU workload there")
		case err != nil:
			return nil, err
		case len(users) > 0:
			out = append(out, sentence+", and stops the GPU workloads "+report.Some(users, 5))
		default:
			p.warnings = append(p.warnings, sentence+", where no pod uses a GPU now")
		}
	}
	if restart := p.driverRestart(); restart.Cause != "" && drivers > 0 {
		sentence := restart.Sentence(report.Count(drivers, "GPU node"))
		if restart.Evicts {
			return append(out, sentence), nil
		}
		p.warnings = append(p.warnings, sentence)
	}
	return out, nil
}

// newlyUntolerated returns a test for a node's taints: whether the driver gets past them now, and will not after this run.
func (p *plan) newlyUntolerated() func([]corev1.Taint) bool {
	r := p.operatorRelease()
	if r == nil || r.live() == nil || !p.stack.Operator.ManagesDriver() {
		return func([]corev1.Taint) bool { return false }
	}
	path, _ := r.Scheduling.TolerationAt(gpu.TolerationsPath)
	path.Path = gpu.TolerationsPath
	was, wasErr := path.List(r.liveValues())
	now, nowErr := path.List(r.Values)
	return func(taints []corev1.Taint) bool {
		lasting := slices.DeleteFunc(slices.Clone(taints), node.IsPassing)
		return wasErr == nil && nowErr == nil && len(node.Untolerated(lasting, was)) == 0 && len(node.Untolerated(lasting, now)) > 0
	}
}

// asksForGPU reports whether a pod takes a GPU, by request or by claim.
func asksForGPU(pod corev1.PodSpec) bool {
	return len(pod.ResourceClaims) > 0 || slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(c.Resources.Limits)), func(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), "nvidia.com/") })
	})
}

// gpuUsers names the running pods on nodes that hold a GPU.
func (p *plan) gpuUsers(ctx context.Context, nodes []string) (names []string, err error) {
	filter := kube.Filter{Fields: "status.phase=Running"}
	if len(nodes) == 1 {
		filter.Fields += ",spec.nodeName=" + nodes[0]
	}
	err = p.Client.Pages(ctx, object.Pod, filter, func(data []byte) (string, error) {
		var page corev1.PodList
		err := json.Unmarshal(data, &page)
		for _, pod := range page.Items {
			if asksForGPU(pod.Spec) && slices.Contains(nodes, pod.Spec.NodeName) {
				names = append(names, pod.Namespace+"/"+pod.Name)
			}
		}
		return page.Continue, err
	})
	return names, err
}

// operatorRelease returns the GPU Operator's release, or nil.
func (p *plan) operatorRelease() *release {
	if i := slices.IndexFunc(p.releases, func(r *release) bool { return p.stack.Operator != nil && r.Name == p.stack.Operator.Component }); i >= 0 {
		return p.releases[i]
	}
	return nil
}

func (p *plan) driverRestart() stack.DriverRestart {
	switch r := p.operatorRelease(); {
	case r == nil:
	case r.adopted != nil:
		return p.stack.DriverRestartFrom(rules.Chart{Version: r.adopted.Chart.Metadata.Version}, r.adopted.Config)
	case r.live() != nil && r.changes() > 0:
		return p.stack.DriverRestartFrom(p.liveChart(r), r.liveValues())
	}
	return stack.DriverRestart{}
}
