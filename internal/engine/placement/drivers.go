package placement

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// NoDriver is a GPU node that no NVIDIADriver selects.
	NoDriver finding.Kind = "no-driver"
	// TwoDrivers is a node that several NVIDIADrivers select. The operator then refuses them all.
	TwoDrivers finding.Kind = "two-drivers"
	// IgnoredDriver is an NVIDIADriver while the ClusterPolicy keeps the driver to itself.
	IgnoredDriver finding.Kind = "ignored-driver"
)

// checkDriverPools wants exactly one NVIDIADriver for each GPU node that does not bring its own driver.
func (e *evaluation) checkDriverPools() {
	operator := e.Stack.Operator
	pools := slices.DeleteFunc(slices.Clone(e.rows), func(r *row) bool { return r.Pool == nil })
	if operator == nil {
		return
	}
	if !operator.UsesDriverPools() {
		for _, r := range pools {
			f := finding.Errorf(IgnoredDriver, "the operator ignores NVIDIADrivers while the ClusterPolicy installs the driver")
			e.cause("", f).affects(r, nil).addBundleFlag("--set", operator.Component+":driver.nvidiaDriverCRD.enabled=true")
			for i := range r.cells {
				r.cells[i] = cell{Cell: Cell{State: NotSelected}}
			}
		}
		return
	}
	for i, g := range e.groups {
		switch owners := e.poolsOf(pools, i); {
		case len(owners) > 1:
			e.hasTwoDrivers(owners, i)
		case len(owners) == 0 && g.now.HasGPU && g.later.Labels[gpuoperator.DriverLabel] == "true" && operator.ManagesDriver():
			f := finding.Errorf(NoDriver, "no NVIDIADriver selects these GPU nodes, so they get no driver, and no operand starts there")
			f.Fix = finding.Advise("add an NVIDIADriver for them; for a driver on the host, use --deploy-label SELECTOR:driver=false")
			if !g.now.HasNFDLabels() && slices.ContainsFunc(pools, func(r *row) bool { return r.maySelectOnceDiscovered(g) }) {
				const format = "whether these GPU nodes get a driver depends on labels that NFD has yet to write"
				e.cause("undiscovered", finding.Warningf(NoDriver, format)).affects(nil, g)
			} else {
				g.lacks = e.gpuCause("", f).affects(nil, g)
			}
		}
	}
}

// poolsOf returns the NVIDIADrivers that claim group i. A default one gives way to any other, and its cell then says so.
func (e *evaluation) poolsOf(rows []*row, i int) []*row {
	owners := gpuoperator.Claimants(*e.Stack.Operator, rows, func(r *row) gpuoperator.Pool { return *r.Pool }, e.groups[i].later.Labels)
	for _, r := range rows {
		if r.Pool.Default && e.Stack.Operator.HasDefaultPool() && len(owners) > 0 && !slices.Contains(owners, r) {
			r.cells[i] = cell{Cell: Cell{State: NotSelected}}
		}
	}
	return owners
}

func (e *evaluation) hasTwoDrivers(owners []*row, i int) {
	var names []string
	for _, r := range owners {
		names = append(names, r.Name)
	}
	f := finding.Errorf(TwoDrivers, "%s select the same nodes, so the operator refuses them", names)
	f.Fix = finding.Advise("give them selectors that do not overlap")
	if !e.Stack.Operator.HasDefaultPool() {
		f.Fix = finding.Advise("give them selectors that do not overlap; before v26.7.0 one without a selector takes every GPU node")
	}
	g := e.groups[i]
	g.lacks = e.gpuCause(strings.Join(names, " "), f)
	for _, r := range owners {
		g.lacks.affects(r, g)
	}
}

// maySelectOnceDiscovered reports whether g has every label of a pool's selector that is not NFD's.
func (r *row) maySelectOnceDiscovered(g *group) bool {
	for key, value := range r.Pool.Selector {
		if g.later.Labels[key] != value && !strings.HasPrefix(key, node.NFDPrefix) {
			return false
		}
	}
	return true
}

func (e *evaluation) unlabelled() (names []string) {
	for i, g := range e.groups {
		getsDriver := slices.ContainsFunc(e.rows, func(r *row) bool {
			return r.Operand != nil && r.Operand.Label == "driver" && r.cells[i].State == Lands
		})
		if getsDriver && !g.now.GPUIsGuess && g.now.Labels[gpuoperator.PresentLabel] != "true" {
			names = append(names, g.names...)
		}
	}
	return names
}
