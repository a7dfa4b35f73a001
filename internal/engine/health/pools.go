package health

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// AwaitsPool is a node that the operator has yet to move to its NVIDIADriver.
const AwaitsPool finding.Kind = "awaits-pool"

// AwaitsPools returns the fault for nodes that are on their way into or out of a pool. Until they arrive, each NVIDIADriver says ready.
func AwaitsPools(stack *desired.Stack, live []object.Object, nodes []node.Node) []finding.Finding {
	if stack.Operator == nil || !stack.Operator.UsesDriverPools() || !stack.Operator.HasDefaultPool() {
		return nil
	}
	var drivers []gpuoperator.Driver
	for _, o := range live {
		if o.Kind() == gpuoperator.NVIDIADriver.Kind {
			drivers = append(drivers, gpuoperator.ReadDriver(o.Name(), o.Map("spec")))
		}
	}
	hasDaemonSet := map[string]bool{}
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		if owner := metav1.GetControllerOf(&ds); owner != nil && owner.Kind == gpuoperator.NVIDIADriver.Kind {
			hasDaemonSet[owner.Name] = true
		}
	}
	var names []string
	for _, n := range nodes {
		owner := n.Labels[gpuoperator.OwnerLabel]
		claiming := stack.Operator.DriversFor(drivers, n.Labels)
		inPlay := owner != "" || len(stack.Site.Drivers) > 0
		if inPlay && n.Labels[gpuoperator.DriverLabel] == "true" && len(claiming) == 1 &&
			(owner != claiming[0].Name || !hasDaemonSet[owner]) {
			names = append(names, n.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []finding.Finding{finding.Errorf(AwaitsPool, "the operator has yet to start the right NVIDIADriver on %s", names).OnNodes(names)}
}

// byPool gives the pods of each NVIDIADriver, where there are several.
func (r Rollout) byPool() string {
	if len(r.Drivers) < 2 {
		return ""
	}
	var parts []string
	for _, d := range r.Drivers {
		parts = append(parts, fmt.Sprintf("%s on %s: %d of %d updated, %d ready", d.Name, d.Version, d.Updated, d.Desired, d.Ready))
	}
	return " (" + strings.Join(parts, "; ") + ")"
}
