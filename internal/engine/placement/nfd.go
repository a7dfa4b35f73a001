package placement

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// NotLabelled is a GPU node that NFD gives none of the labels by which the operator knows one.
const NotLabelled finding.Kind = "not-labelled"

// isNFDWorker picks the DaemonSet without whose labels the operator does not know a GPU node.
func (r *row) isNFDWorker() bool {
	isNFD := strings.Contains(r.Name, "node-feature-discovery") || strings.Contains(r.Name, "nfd")
	return r.Daemon && isNFD && strings.Contains(r.Name, "worker")
}

// gpuLabel returns the label that an NFD worker gives a GPU, or "", and the path of the value that decides it.
func (r *row) gpuLabel() (label, setting string) {
	root := values.Path{"node-feature-discovery"} // as a subchart
	if r.component.Chart.Name == "node-feature-discovery" {
		root = nil
	}
	for _, part := range []string{"worker", "master"} { // the master writes what the worker finds
		if on := root.Child(part).Child("enable"); !values.Flag(r.component.Values, on, true) {
			return "", on.String()
		}
	}
	config := root.Child("worker").Child("config")
	label, setting = node.ReadWorkerConfig(r.component.Chart.Name, values.At[values.Map](r.component.Values, config...)).GPULabel()
	return label, config.String() + "." + setting
}

func (e *evaluation) findNFDWorkers() {
	e.nfdRuns = slices.ContainsFunc(e.Nodes, node.Node.HasNFDLabels)
	for _, r := range e.rows {
		if r.isNFDWorker() {
			r.nfdLabel, r.nfdSetting = r.gpuLabel()
			e.nfdWorkers = append(e.nfdWorkers, r)
		}
	}
}

// workersOn returns the workers that ask for the node. One that a taint keeps off has a finding of its own.
func (e *evaluation) workersOn(n node.Node) []*row {
	return slices.DeleteFunc(slices.Clone(e.nfdWorkers), func(w *row) bool {
		selected, _ := w.matcher.Match(n)
		return !selected
	})
}

func isKnownToOperator(w *row) bool {
	return slices.Contains(gpuoperator.DiscoveredLabels, w.nfdLabel)
}

// checkDiscovery wants one of the operator's labels on each GPU node: from a worker of the bundle, or else from the cluster's own NFD.
func (e *evaluation) checkDiscovery(g *group) {
	operator := e.Stack.Operator
	if operator == nil || !g.now.HasGPU || g.excluded {
		return
	}
	workers := e.workersOn(g.now)
	hasLabel := slices.ContainsFunc(gpuoperator.DiscoveredLabels, func(label string) bool { return g.now.Labels[label] == "true" })
	bringsNFD := operator.Enables("nfd")
	workerSwitch := values.Path{"node-feature-discovery", "worker", "enable"}
	workerIsOff := bringsNFD && !values.Flag(operator.Values, workerSwitch, true)
	registryLacksWorker := len(e.nfdWorkers) == 0 && bringsNFD && !workerIsOff
	const needs = "the operator needs NFD's label " + gpuoperator.DiscoveredLabel
	switch {
	case slices.ContainsFunc(workers, isKnownToOperator), len(workers) == 0 && hasLabel, registryLacksWorker:
		return
	case len(workers) > 0:
		w := workers[0]
		setting := w.Component + ":" + w.nfdSetting
		f := finding.Errorf(NotLabelled, "%s, and with %s it writes %s", needs, setting, cmp.Or(w.nfdLabel, "none"))
		g.lacks = e.gpuCause(setting, f.WithFix(finding.Advise("remove that value")))
	case g.now.NFDFoundNVIDIA():
		f := finding.Errorf(NotLabelled, "%s, and the cluster's NFD writes another form, like %s", needs, g.now.NVIDIALabels()[0])
		g.lacks = e.gpuCause("form", f.WithFix(finding.Advise("set that NFD's sources.pci.deviceLabelFields to [vendor]")))
	case len(e.nfdWorkers) > 0:
		f := finding.Errorf(NotLabelled, "%s, and %s does not select these nodes", needs, e.nfdWorkers[0].Name)
		g.lacks = e.gpuCause("selector", f.WithFix(finding.Advise("widen the worker's selector or affinity")))
	case g.now.HasNFDLabels():
		f := finding.Errorf(NotLabelled, "%s, and the cluster's NFD has found no NVIDIA device on these nodes", needs)
		g.lacks = e.gpuCause("device", f.WithFix(finding.Advise("check that its PCI source is on, for the classes 0300 and 0302")))
	case workerIsOff:
		g.lacks = e.gpuCause("worker", finding.Errorf(NotLabelled, "%s, and its worker is turned off", needs))
		g.lacks.addBundleFlag("--set", operator.Component+":"+workerSwitch.String()+"=true")
	case e.nfdRuns && !g.now.Discovered(): // a node that has just joined
		f := finding.Warningf(NotLabelled, "%s, and the cluster's NFD has not labelled these nodes yet", needs)
		e.cause("joining", f.WithFix(finding.Advise("if that lasts, check that its worker tolerates their taints"))).affects(nil, g)
		return
	case g.now.Labels[gpuoperator.PresentLabel] == "true":
		f := finding.Errorf(NotLabelled, "%s; without NFD it overwrites %s with false", needs, gpuoperator.PresentLabel)
		g.lacks = e.gpuCause("by hand", f)
		g.lacks.addBundleFlag("--set", operator.Component+":nfd.enabled=true")
	default:
		g.lacks = e.gpuCause("nfd", finding.Errorf(BlockedOnGPU, "%s, and NFD is neither in the bundle nor on these nodes", needs))
		g.lacks.addBundleFlag("--set", operator.Component+":nfd.enabled=true")
	}
	g.lacks.affects(nil, g).Label = gpuoperator.DiscoveredLabel
}
