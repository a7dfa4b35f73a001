package placement

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// OnExcluded is a node that the site excludes, where operands run or will start all the same.
const OnExcluded finding.Kind = "on-excluded-node"

const validator = "operator-validator"

// checkOperands finds the operands that could be scheduled on group i, and never get there or never start.
func (e *evaluation) checkOperands(i int) {
	g := e.groups[i]
	e.checkDiscovery(g)
	missing := e.missingPrerequisite(i)
	validated := !slices.ContainsFunc(e.rows, func(r *row) bool {
		return r.Operand != nil && r.Operand.Label == validator && r.cells[i].State == NotSelected
	})
	for _, r := range e.rows {
		cell := &r.cells[i]
		switch {
		case r.Operand == nil:
		case g.unprotected:
			e.checkUnprotected(r, g, cell)
		case !cell.schedulable():
		case g.lacks != nil:
			cell.Cell = Cell{State: Needs, Fault: true}
			if !g.lacks.workloads.Has(r.Name) {
				g.lacks.indirect.Insert(r.Name)
			}
		case missing != nil:
			cell.Cell = Cell{State: Needs, Fault: true}
			e.waitsFor(r, missing)
		case r.Operand.Validated && !validated:
			cell.Cell = Cell{State: Needs, Fault: true}
			e.lacksValidator(r, g)
		}
	}
}

func (e *evaluation) waitsFor(r, missing *row) {
	if pair := [2]*row{r, missing}; !e.needed[pair] {
		e.needed[pair] = true
		for _, c := range e.causes {
			if c.workloads.Has(missing.Name) {
				c.indirect.Insert(r.Name)
			}
		}
	}
}

// missingPrerequisite returns a workload that no operand on group i can do without and that cannot run, or nil.
func (e *evaluation) missingPrerequisite(i int) *row {
	operator := e.Stack.Operator
	for _, r := range e.rows {
		if r.isNFDWorker() && !e.groups[i].now.Discovered() && r.cells[i].Fault && r.cells[i].State == Blocked {
			return r
		}
		isController := !r.Daemon && r.Hook == "" && !strings.HasSuffix(r.Name, "gc")
		if operator != nil && r.Component == operator.Component && isController && r.hasNoNode() {
			return r
		}
	}
	return nil
}

func (e *evaluation) checkUnprotected(r *row, g *group, cell *cell) {
	label := gpuoperator.DeployPrefix + r.Operand.Label
	if _, blocking := r.matcher.Match(g.later); len(blocking) > 0 || r.Operand.Also != "" || g.now.Labels[label] == "false" {
		return
	}
	cell.Cell = Cell{State: Lands, Fault: true}
	c := e.cause("", finding.Errorf(OnExcluded, "the site excludes these nodes, and their deploy labels do not say so yet")).affects(r, g)
	c.Label = gpuoperator.OperandsLabel
	c.Fix = finding.Install()
	if e.Stack.Operator.UsesGPUCluster() {
		c.Label = label
		c.Fix = finding.Install(finding.Flag{Name: "--wait"})
	}
}

func (e *evaluation) lacksValidator(r *row, g *group) {
	const label = gpuoperator.DeployPrefix + validator
	c := e.gpuCause(label, finding.Errorf(BlockedOnGPU, "these operands wait for the validator, which %s=false keeps off the node", label))
	c.affects(r, g).Label = label
	for _, rule := range e.Stack.NodeRules() {
		if rule.Operand == validator && !rule.Deploy {
			c.addInstallFlag("--deploy-label", rule.Selector.String()+":"+validator+"-")
		}
	}
	if !c.Fix.Install {
		c.Fix = finding.Run(slices.Concat([]string{"kubectl", "label", "nodes"}, sets.List(c.nodes), []string{label + "-"})...)
	}
}
