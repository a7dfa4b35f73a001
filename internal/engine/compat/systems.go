package compat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

const (
	// NoDriverImage is a system for which NVIDIA lists no driver image.
	NoDriverImage finding.Kind = "no-driver-image"
	// MixedSystems are nodes that need different driver images, and get the ClusterPolicy's one.
	MixedSystems finding.Kind = "mixed-systems"
)

func (r *review) checkSystem(t target) {
	system, known := t.System()
	tag, _ := OSTag(t.Node, r.operator)
	newest := table().Operators[len(table().Operators)-1]
	hasOtherVersions := slices.ContainsFunc(newest.Systems, func(listed string) bool { return systemID(listed) == system.ID })
	const noImage = "NVIDIA lists no driver image for %s, so the driver pod cannot start"
	var f finding.Finding
	switch {
	case !known:
		f = notChecked("whether there is a driver image was not checked, as neither NFD's labels nor osImage name a system that aicr knows")
	case !t.usesNVIDIAsImage(r.stack.Site.Images.Mirror):
		f = notChecked("whether there is a driver image for %s was not checked, as the image is not NVIDIA's or is named by digest", tag)
	case slices.Contains(table().UnlistedSystems, system.ID):
		f = finding.Warningf(NoDriverImage, "NVIDIA does not list %s, so there may be no driver image for it", tag)
	case !hasOtherVersions:
		f = finding.Errorf(NoDriverImage, noImage, tag)
	case t.driver.Precompiled && !slices.Contains(table().PrecompiledSystems, system.ID):
		f = finding.Errorf(NoDriverImage, "NVIDIA lists no precompiled driver image for %s, so the driver pod cannot start", tag)
		f.Fix = finding.Advise("turn usePrecompiled off for these nodes, or use an image that you have built")
	case r.support.Version == "":
		f = notChecked("aicr does not know whether the GPU Operator %s has a driver image for %s", r.operator.Version, tag)
	case r.support.lists(system) && t.driver.Precompiled:
		f = notChecked("whether there is a precompiled driver image for each node's kernel was not checked")
	case r.support.lists(system) && len(parseVersion(t.driver.Version)) == 1:
		f = finding.Warningf(NoDriverImage, "%s names only a branch, as a precompiled driver does, so there may be no image for it", t.describe())
		f.Fix = finding.Advise("give the whole version (NVIDIA lists %s), or turn usePrecompiled on", strings.Join(r.support.Drivers, ", "))
	case r.support.lists(system) && !isListedDriver(t.driver.Version):
		f = notChecked("whether there is an image of %s was not checked, as aicr knows only those that NVIDIA lists: %s",
			t.describe(), strings.Join(r.support.Drivers, ", "))
	case r.support.lists(system):
		return
	case t.driver.Version == r.support.Driver && !newest.lists(system):
		f = finding.Errorf(NoDriverImage, noImage, tag)
	default: // a driver's images are published apart from the operator
		const format = "NVIDIA does not list %s for the GPU Operator %s, so there may be no image of %s for it"
		f = finding.Warningf(NoDriverImage, format, tag, r.operator.Version, t.describe())
	}
	if f.Kind == NoDriverImage && f.Fix.Advice.IsZero() {
		const format = "use a system that NVIDIA lists (%s); for a driver on the host, use --platform, or --deploy-label SELECTOR:driver=false"
		listed := r.support.Systems
		if listed == nil {
			listed = newest.Systems
		}
		f.Fix = finding.Advise(format, strings.Join(listed, ", "))
	}
	r.add(t, f, nil)
}

func (t target) usesNVIDIAsImage(mirror string) bool {
	own := table().DriverImage
	d := t.driver
	repository := strings.TrimPrefix(cmp.Or(d.Repository, own.Repository), mirror+"/")
	return repository == own.Repository && cmp.Or(d.Image, own.Name) == own.Name && !strings.HasPrefix(d.Version, "sha256:")
}

// systemID returns the ubuntu of ubuntu24.04.
func systemID(listed string) string { return strings.TrimRight(listed, "0123456789.") }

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
		r.noteBystanders(byTag)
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

// noteBystanders names the GPU nodes that get no driver and run another system. The operator asks whichever GPU node it lists first
// (getGPUNodeOSInfo), and does not look at deploy labels.
func (r *review) noteBystanders(byTag map[string][]target) {
	const format = "these GPU nodes get no driver, but a ClusterPolicy may still take the driver's system from one of them, which is %s; " +
		"NVIDIADrivers, which --driver turns on, go by each node's own"
	for _, t := range r.bystanders {
		if tag, known := OSTag(t.Node, r.operator); known && len(byTag) > 0 && byTag[tag] == nil {
			r.add(t, notChecked(format, tag), nil)
		}
	}
}
