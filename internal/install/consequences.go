package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/flux"
	"aicr.example/aicr/internal/gpu"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/report"
	"aicr.example/aicr/internal/rules"
	"aicr.example/aicr/internal/stack"
)

// reinstalls says why Flux would uninstall the release and install it afresh, or "".
func (p *plan) reinstalls(r *release) string {
	if r.live() == nil {
		return ""
	}
	spec := object.Object(r.live().Map("spec"))
	if name := spec.Text("releaseName"); name != r.Name {
		return fmt.Sprintf("its release name changes from %s to %s", cmp.Or(name, "Flux's default"), r.Name)
	}
	namespace := spec.Text("targetNamespace")
	if namespace == r.Namespace {
		namespace = cmp.Or(spec.Text("storageNamespace"), p.Namespace)
	}
	return r.ReinstallFrom(cmp.Or(p.liveChart(r).Name, r.Chart.Name), namespace)
}

// consequences returns what the user must agree to. Lesser ones go to the warnings.
func (p *plan) consequences(ctx context.Context) (out []string, err error) {
	if len(p.dropped) > 0 {
		out = append(out, fmt.Sprintf("%s drops from the recorded site: %s", p.Flags.File, strings.Join(p.dropped, ", ")))
	}
	for _, r := range p.releases {
		if reason := p.reinstalls(r); reason != "" {
			out = append(out, stack.UninstallSentence(r.Name, reason))
		}
		if flux.IsSuspended(r.live()) && !r.suspendedByUs() {
			p.warnings = append(p.warnings, fmt.Sprintf("%s is suspended, and stays so; nothing reaches it until: flux resume helmrelease %[1]s -n %s", r.Name, p.Namespace))
		}
	}
	if names := p.leftoverNames(); len(names) > 0 && p.Prune {
		out = append(out, "this uninstalls what has left the bundle: "+strings.Join(names, ", "))
	} else if len(names) > 0 {
		p.warnings = append(p.warnings, "no longer in the bundle, and removed only with --prune: "+strings.Join(names, ", "))
	}
	var drivers int
	var losing []string
	for _, n := range p.labels {
		if n.Labels[gpu.DeployPrefix+"driver"] != "true" {
			drivers += count(n.Labels[gpu.PresentLabel] == "true" && n.Labels[gpu.DeployPrefix+"driver"] == "" && n.Labels[gpu.OperandsLabel] != "false")
			continue
		}
		drivers++
		if off := n.change.Labels[gpu.DeployPrefix+"driver"]; !n.change.Empty() && n.change.Excluded || off != nil && *off == "false" {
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

// gpuUsers names the running pods on nodes that hold a GPU, by request or by claim.
func (p *plan) gpuUsers(ctx context.Context, nodes []string) (names []string, err error) {
	filter := kube.Filter{Fields: "status.phase=Running"}
	if len(nodes) == 1 {
		filter.Fields += ",spec.nodeName=" + nodes[0]
	}
	err = p.Client.Pages(ctx, object.Pod, filter, func(data []byte) (string, error) {
		var page corev1.PodList
		err := json.Unmarshal(data, &page)
		for _, pod := range page.Items {
			asks := len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
				return slices.ContainsFunc(slices.Collect(maps.Keys(c.Resources.Limits)), func(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), "nvidia.com/") })
			})
			if asks && slices.Contains(nodes, pod.Spec.NodeName) {
				names = append(names, pod.Namespace+"/"+pod.Name)
			}
		}
		return page.Continue, err
	})
	return names, err
}

func (p *plan) driverRestart() stack.DriverRestart {
	for _, r := range p.releases {
		if p.stack.Operator == nil || r.Name != p.stack.Operator.Component {
			continue
		}
		if r.adopted != nil {
			return p.stack.DriverRestartFrom(rules.Chart{Version: r.adopted.Chart.Metadata.Version}, r.adopted.Config)
		}
		if r.live() != nil && r.changes() > 0 {
			return p.stack.DriverRestartFrom(p.liveChart(r), r.liveValues())
		}
	}
	return stack.DriverRestart{}
}
