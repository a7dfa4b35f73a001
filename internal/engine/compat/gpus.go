package compat

import (
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

const (
	// DriverTooNew is a driver from after the last branch that runs a node's GPU.
	DriverTooNew finding.Kind = "driver-too-new"
	// DriverTooOld is a driver from before the first that runs a node's GPU.
	DriverTooOld finding.Kind = "driver-too-old"
	// WrongModules are open kernel modules for a GPU that needs the proprietary ones, or the reverse.
	WrongModules finding.Kind = "wrong-kernel-modules"
	// NeedsGuestDriver is the data-center driver for a virtual GPU.
	NeedsGuestDriver finding.Kind = "needs-vgpu-driver"
)

func (r *review) checkGPU(t target) {
	model, guessedFrom := t.Model()
	driver := parseVersion(t.driver.Version)
	add := func(f finding.Finding, fix func([]target) finding.Fix) { r.add(t, onAGuess(f, guessedFrom), fix) }
	const unchecked = "whether the driver suits the GPU was not checked, as %s"
	switch {
	case model.Name == "":
		r.add(t, notChecked(unchecked, "no label names a GPU that aicr knows; GFD names it once a driver works"), nil)
		return
	case model.Guest && r.usesNVIDIAsImage(t):
		f := finding.Errorf(NeedsGuestDriver, "%s is the data-center driver, and these nodes have a vGPU, which needs the guest (GRID) driver",
			t.describe())
		add(f.WithFix(finding.Advise("give them a pool with an image of that driver, under the site's drivers; "+
			"or install it on the host, and use --deploy-label SELECTOR:driver=false")), nil)
	case model.Guest:
		r.add(t, notChecked("these nodes have a vGPU; whether their image holds the guest (GRID) driver was not checked"), nil)
	case t.driver.Version == "" && t.driver.FromChart:
		r.add(t, notChecked(unchecked, "aicr does not know the default driver of the GPU Operator "+r.operator.Version), nil)
	case driver == nil:
		r.add(t, notChecked(unchecked, "the driver's version is not given as a number"), nil)
	case isTooNew(driver, model):
		const format = "%s does not run %s GPUs, whose last branch is %d"
		add(finding.Errorf(DriverTooNew, format, t.describe(), model.Name, model.LastBranch), r.fixVersion)
	case isTooOld(driver, model):
		const format = "%s does not run %s GPUs, which need %s or later"
		add(finding.Errorf(DriverTooOld, format, t.describe(), model.Name, model.OldestDriver), r.fixVersion)
		return // the fix may change the modules too
	case guessedFrom != "":
		r.add(t, notChecked("the driver's version suits the GPU, which is a guess from the label %s", guessedFrom), nil)
	}
	if modules := r.modulesOf(t); model.Modules != "" && modules != "" && modules != model.Modules {
		f := finding.Errorf(WrongModules, "%s has the %s kernel modules, and %s GPUs need the %s ones",
			t.describe(), modules, model.Name, model.Modules)
		add(f.WithFix(r.fixModules(t, model)), nil)
	}
}

// onAGuess makes f a warning if its GPU was guessed from a label. label is "" where the GPU is known.
func onAGuess(f finding.Finding, label string) finding.Finding {
	if label != "" {
		f.Severity = finding.Warning
		f.Label = label
		f.Message = finding.Messagef("%s; the GPU is a guess from the label %s", f.Message, label)
	}
	return f
}

func isTooNew(driver version, model node.Model) bool {
	return model.LastBranch > 0 && driver.compare(version{model.LastBranch}) > 0
}

func isTooOld(driver version, model node.Model) bool {
	return driver.compare(parseVersion(model.OldestDriver)) < 0
}

// hasModuleType reports whether kernelModuleType has taken the place of useOpenKernelModules.
func (r *review) hasModuleType() bool { return r.operator.AtLeast("v25.3.0") }

// modulesOf returns open or proprietary, or "" where the driver picks what suits the GPU or its version is not known.
func (r *review) modulesOf(t target) string {
	switch asked := t.driver.KernelModuleType; {
	case asked == "open", asked == "proprietary":
		return asked
	case !r.hasModuleType(), predatesPicking(t):
		return "proprietary"
	}
	return ""
}

func predatesPicking(t target) bool {
	return parseVersion(t.driver.Version).compare(version{table().FirstBranchToPickModules}) < 0
}
