package placement

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// BesideExcluded is a component's DaemonSet that runs on nodes where the site keeps the driver off.
	BesideExcluded finding.Kind = "beside-excluded"
	// RebootsOtherNodes is a Skyhook that reboots nodes for which it was hardly meant.
	RebootsOtherNodes finding.Kind = "reboots-other-nodes"
	// Undiscovered is a node that NFD cannot reach, so that a GPU there stays unknown.
	Undiscovered finding.Kind = "undiscovered"
)

// checkDaemon wants a pod on each GPU node that the DaemonSet selects.
func (e *evaluation) checkDaemon(r *row) {
	var candidates []*group
	selectsAny := false
	for i, g := range e.groups {
		cell := &r.cells[i]
		e.adviseOnDaemon(r, g, *cell)
		if !g.now.HasGPU || g.excluded {
			continue
		}
		candidates = append(candidates, g)
		if cell.State == NotSelected {
			continue
		}
		selectsAny = true
		for _, taint := range cell.lasting {
			cell.Fault = true
			e.blockedBy(taint, r, g, scheduling.Accelerated)
		}
		if cell.State == Lands {
			cell.Fault = e.checkExpiry(r, g)
		}
	}
	if selectsAny || len(candidates) == 0 {
		return
	}
	unmet := unmetRequirements(r, candidates)
	_, isConfigured := r.configuredIn(unmet)
	mayBeMetLater := unmet.mayBeMetLater(candidates, r.comesLater)
	switch {
	case isConfigured && (len(unmet) == 1 || !mayBeMetLater),
		r.Pool == nil && r.isMeantForGPUs() && !mayBeMetLater && e.runsOnNoGPUNode(r.Component):
		e.selectsNothing(r, unmet, "no GPU node")
	case r.Pool != nil && e.Stack.Operator != nil && !e.Stack.Operator.UsesDriverPools(): // it has its finding
	case r.isMeantForGPUs() && unmet != nil && !r.isOwnLabel(unmet.label()):
		f := finding.Warningf(NoNode, "no GPU node has %s yet, so %s runs on none", unmet.String(), r.Name)
		e.cause("for now "+r.Name, f).affects(r, nil).Label = unmet.label()
	}
}

// isMeantForGPUs leaves out the operands that the operator itself puts on some nodes only, and a default pool that others relieve.
func (r *row) isMeantForGPUs() bool {
	return r.Class() == scheduling.Accelerated && (r.Operand == nil || r.Pool != nil && !r.Pool.Default)
}

// isOwnLabel reports whether r's component puts the label on nodes itself.
func (r *row) isOwnLabel(label string) bool {
	return slices.ContainsFunc(r.component.Scheduling.SetsNodeLabels, func(prefix string) bool { return strings.HasPrefix(label, prefix) })
}

// comesLater reports whether NFD, an operand or r's own component may yet write a label.
func (r *row) comesLater(key string) bool {
	return strings.HasPrefix(key, node.NFDPrefix) || strings.HasPrefix(key, "nvidia.com/") || r.isOwnLabel(key)
}

// runsOnNoGPUNode is false for a chart with a DaemonSet for each sort of node, of which one is enough.
func (e *evaluation) runsOnNoGPUNode(component string) bool {
	for _, r := range e.rows {
		for i, g := range e.groups {
			if r.Component == component && r.Daemon && g.now.HasGPU && r.cells[i].State != NotSelected {
				return false
			}
		}
	}
	return true
}

func (e *evaluation) checkReboots(r *row) {
	if !r.Reboots || len(r.Spec.NodeSelector) > 0 || len(r.Spec.RequiredTerms()) > 0 {
		return
	}
	for i, g := range e.groups {
		if !g.now.HasGPU && r.cells[i].schedulable() {
			f := finding.Warningf(RebootsOtherNodes, "%s has no selector, so it also reboots nodes without a GPU", r.Name)
			f.Fix = finding.Advise("give it spec.nodeSelectors, or the stack a --node-selector")
			e.cause(r.Name, f).affects(r, g)
		}
	}
}

func (e *evaluation) adviseOnDaemon(r *row, g *group, cell cell) {
	if g.excluded && cell.State == Lands && r.Class() == scheduling.Accelerated && r.SelectorPath != nil {
		e.cause(r.Name, finding.Warningf(BesideExcluded,
			"%s also runs on excluded nodes; --deploy-selector %s=driver keeps it with the driver", r.Name, r.Component))
	}
	if r.isNFDWorker() && cell.State == Blocked && g.now.MayHaveGPU() && !g.now.IsControlPlane() && e.GPUNodes == nil {
		f := finding.Warningf(Undiscovered, "NFD cannot reach %s (%s), so a GPU there would stay unknown", g.names, cell.lasting[0].ToString())
		e.report(f.OnNodes(g.names).WithFix(finding.Advise("if there is one, aicr check --gpu-nodes SELECTOR gives the toleration to add")))
	}
}
