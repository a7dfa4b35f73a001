package compat

import (
	"cmp"
	"sync"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// target is a node that gets its driver from the operator.
type target struct {
	node.Node
	// driver has the chart's defaults filled in, where they are known.
	driver gpuoperator.Driver
}

// fault is one finding in the making, so that one cause gives one finding however many nodes have it.
type fault struct {
	finding.Finding
	targets []target
	// fix, unless nil, is worked out once all the nodes are known.
	fix func([]target) finding.Fix
}

// review holds one stack's drivers against the nodes.
type review struct {
	stack    *desired.Stack
	operator gpuoperator.Operator
	// support is empty for an operator that the table lacks.
	support support
	// takesPools says that a fix may add a site's pool.
	takesPools bool
	// targets get a driver, and bystanders are the other GPU nodes.
	targets, bystanders []target
	faults              []*fault
	byText              map[string]*fault
	answers             ImageAnswers
	// earlierImages has what each node pulls under the stack before.
	earlierImages func() map[string]string
}

func newReview(in Input) *review {
	r := &review{stack: in.Stack, operator: *in.Stack.Operator, byText: map[string]*fault{}, answers: in.Images}
	r.earlierImages = sync.OnceValue(func() map[string]string { return imagesByNode(Input{Stack: in.Before, Nodes: in.Nodes}) })
	r.support, _ = supportOf(r.operator.Version)
	// Pools must not come in the same upgrade as the first operator that has a default one.
	r.takesPools = r.operator.HasDefaultPool() &&
		(in.InstalledOperator == "" || gpuoperator.Operator{Version: in.InstalledOperator}.HasDefaultPool())
	r.findTargets(in.Nodes)
	return r
}

func (r *review) findTargets(nodes []node.Node) {
	if len(r.stack.Drivers()) == 0 {
		return
	}
	claims := node.Claims(r.stack, nodes)
	completed := map[string]gpuoperator.Driver{}
	for _, n := range nodes {
		// A node with no driver or with several is placement's to report.
		if driver, found := claims[n.Name].Driver(); found && driver.Type != "vgpu-host-manager" {
			if _, done := completed[driver.Name]; !done {
				completed[driver.Name] = r.withDefaults(driver)
			}
			r.targets = append(r.targets, target{n, completed[driver.Name]})
		} else if n.HasGPU {
			r.bystanders = append(r.bystanders, target{Node: n})
		}
	}
}

func (r *review) withDefaults(d gpuoperator.Driver) gpuoperator.Driver {
	if d.FromChart {
		d.Version = cmp.Or(d.Version, r.support.Driver)
	}
	if r.hasModuleType() { // it then ignores useOpenKernelModules
		d.KernelModuleType = values.At[string](d.Spec, "kernelModuleType")
		if d.FromChart || d.FromSite {
			d.KernelModuleType = cmp.Or(d.KernelModuleType, values.At[string](r.operator.Values, moduleTypePath...))
		}
	}
	return d
}

// add notes that f holds for t. On a node whose GPU is a guess, nothing is more than a warning.
func (r *review) add(t target, f finding.Finding, fix func([]target) finding.Fix) {
	if t.GPUIsGuess && f.Kind != NotChecked {
		f.Severity = finding.Warning
		f.Message = finding.Messagef("if these nodes have a GPU: %s", f.Message)
	}
	key := f.Message.String()
	if fix != nil && f.Kind != MixedSystems { // nodes with one fault may still need different drivers
		key += r.suitedDriver(t)
	}
	if r.byText[key] == nil {
		r.byText[key] = &fault{Finding: f.About(r.operator.Component, t.driver.Name), fix: fix}
		r.faults = append(r.faults, r.byText[key])
	}
	r.byText[key].targets = append(r.byText[key].targets, t)
}

// checkDrivers judges the driver that each node gets.
func checkDrivers(in Input) []finding.Finding {
	r := newReview(in)
	for _, t := range r.targets {
		r.checkImage(t)
		r.checkGPU(t)
		r.checkCompanions(t)
	}
	r.checkMixedSystems()
	return r.findings()
}

// findings completes the faults.
func (r *review) findings() (findings []finding.Finding) {
	for _, f := range r.faults { // in order, as the fix for mixed systems looks at those before it
		if f.fix != nil {
			f.Fix = f.fix(f.targets)
		}
		for _, t := range f.targets {
			f.Nodes = append(f.Nodes, t.Name)
		}
		findings = append(findings, f.Finding)
	}
	return findings
}

// IsDriverFault reports whether f says that a driver cannot run on its nodes, or may not.
func IsDriverFault(f finding.Finding) bool {
	return finding.OfKind(NoDriverImage, MixedSystems, DriverTooNew, DriverTooOld, WrongModules, NeedsGuestDriver)(f)
}

// describe names a driver in a sentence.
func (t target) describe() string {
	switch {
	case t.driver.Version == "":
		return "the driver"
	case t.driver.FromChart:
		return "driver " + t.driver.Version
	}
	return "driver " + t.driver.Version + " of " + t.driver.String()
}
