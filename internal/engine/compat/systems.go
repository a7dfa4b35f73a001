package compat

import (
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

const (
	// UnsupportedSystem is one that has a driver image, and that NVIDIA has not validated the operator with.
	UnsupportedSystem finding.Kind = "unsupported-system"
	// MixedSystems are nodes that need different driver images, and get the ClusterPolicy's one.
	MixedSystems finding.Kind = "mixed-systems"
)

func (r *review) checkSystemIsSupported(t target) {
	if system, _ := t.System(); r.support.Version != "" && !r.support.lists(system) {
		f := finding.Warningf(UnsupportedSystem, "NVIDIA does not support the GPU Operator %s on %s", r.operator.Version, r.imageOf(t).System)
		r.add(t, f.WithFix(finding.Advise("use another operator, or one of %s", r.support.Systems)), nil)
	}
}

func (s support) lists(system node.System) bool {
	return slices.ContainsFunc(s.Systems, func(listed string) bool {
		return strings.HasPrefix(system.ID+system.Version+".", listed+".")
	})
}

// checkMixedSystems goes by the tag, since a ClusterPolicy takes that from one GPU node and uses it for all.
// An NVIDIADriver makes a DaemonSet for each system.
func (r *review) checkMixedSystems() {
	if r.operator.UsesDriverPools() {
		return
	}
	byTag := map[string][]target{}
	var all []target
	for _, t := range r.targets {
		if tag, known := OSTag(t.Node, r.operator); known {
			byTag[tag] = append(byTag[tag], t)
			all = append(all, t)
		}
	}
	if len(byTag) < 2 {
		r.checkBystanders(byTag)
		return
	}
	var counts []string
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		counts = append(counts, tag+" on "+report.Count(len(byTag[tag]), "node"))
	}
	const format = "a ClusterPolicy gives every GPU node the driver image for one node's system, and there are several: %s"
	f := finding.Errorf(MixedSystems, format, counts)
	if slices.ContainsFunc(all, func(t target) bool { return t.GPUIsGuess }) {
		f.Severity = finding.Warning
	}
	for _, t := range all {
		r.add(t, f, func([]target) finding.Fix { return r.fixMixedSystems() })
	}
}

// checkBystanders names the GPU nodes that get no driver and run another system. The operator asks whichever GPU node it lists first
// (getGPUNodeOSInfo), and does not look at deploy labels.
func (r *review) checkBystanders(byTag map[string][]target) {
	const format = "these GPU nodes get no driver, but a ClusterPolicy may still take the driver's system from one of them, which is %s"
	for _, t := range r.bystanders {
		if tag, known := OSTag(t.Node, r.operator); known && len(byTag) > 0 && byTag[tag] == nil {
			r.add(t, finding.Warningf(MixedSystems, format, tag), func([]target) finding.Fix { return r.fixMixedSystems() })
		}
	}
}
