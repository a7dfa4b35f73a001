package node

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Claim says which driver a GPU node has under a stack, once the site's rules and the operator have labelled it.
type Claim struct {
	// Drivers are those that select the node.
	Drivers []gpuoperator.Driver
	// Deploys says that the deploy labels let a driver pod onto the node, and KeptOff that one of them is false.
	Deploys, KeptOff bool
}

// Driver returns the one that the node gets. The operator gives none to a node that several select.
func (c Claim) Driver() (driver gpuoperator.Driver, found bool) {
	if !c.Deploys || len(c.Drivers) != 1 {
		return driver, false
	}
	return c.Drivers[0], true
}

// Claims returns the claim of each GPU node by its name, and none for a stack that is nil or has no GPU Operator.
// It works one out for all the nodes that are alike, as a cluster may have thousands.
func Claims(stack *desired.Stack, nodes []Node) map[string]Claim {
	if stack == nil || stack.Operator == nil {
		return nil
	}
	drivers := stack.Drivers()
	rules := stack.NodeRules()
	selected := sets.New[string]()
	for _, d := range drivers {
		selected = selected.Union(sets.KeySet(d.Selector))
	}
	for _, rule := range rules {
		selected.Insert(rule.Keys()...)
	}
	byLikeness := map[string]Claim{}
	claims := map[string]Claim{}
	for _, n := range nodes {
		if !n.HasGPU {
			continue
		}
		deciding := map[string]string{}
		for key, value := range n.Labels {
			if selected.Has(key) || strings.HasPrefix(key, "nvidia.com/") {
				deciding[key] = value
			}
		}
		if system, known := n.System(); known { // NFD may have yet to write these
			deciding[SystemIDLabel] = system.ID
			deciding[SystemVersionLabel] = system.Version
		}
		likeness := labels.Set(deciding).String() + "\n" + labels.Set(n.Annotations).String()
		if _, seen := byLikeness[likeness]; !seen {
			stack.Operator.Settle(deciding, n.Annotations, rules, true)
			deploys := deciding[gpuoperator.DriverLabel] == "true"
			byLikeness[likeness] = Claim{
				Drivers: stack.Operator.DriversFor(drivers, deciding),
				Deploys: deploys,
				KeptOff: !deploys && (deciding[gpuoperator.DriverLabel] == "false" || deciding[gpuoperator.OperandsLabel] == "false"),
			}
		}
		claims[n.Name] = byLikeness[likeness]
	}
	return claims
}
