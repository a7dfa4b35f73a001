package export

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// EndsTimeSlicing is an export that takes a pool's configuration from the device plugin.
const EndsTimeSlicing finding.Kind = "ends-time-slicing"

// needsLabels reports whether aicr label has something to set, or may have something to undo.
func (s state) needsLabels() bool { return s.Labelled || len(s.Clients) > 0 }

// bundleFlag names the bundle for aicr label, where the folder does not hold it.
func (e *export) bundleFlag() []string {
	if e.record != nil {
		return nil
	}
	return []string{"--bundle", e.Bundle.Reference}
}

// askForLabels tells the user when to run aicr label. controller is what applies the commit.
func (e *export) askForLabels(controller string) {
	if !e.state.needsLabels() {
		return
	}
	when := "before " + controller + " applies the commit, and again when nodes join"
	if e.stack.Site.Enforce {
		when = "once the commit is applied"
	} else if e.state.PolicyVersion != "" { // which keeps its labels in force until it is pruned
		when = "before and after " + controller + " applies the commit, and again when nodes join"
	}
	command := slices.Concat([]string{"aicr", "label", e.Dir}, e.bundleFlag(), e.clusterFlags())
	e.next = append(e.next, when+", set what Git cannot: "+report.Command(command...))
}

// checkEndedTimeSlicing is for a pool whose key leaves the device plugin's ConfigMap. Its nodes have to lose their label first,
// which aicr label cannot do while a policy puts it back.
func (e *export) checkEndedTimeSlicing(before *desired.Stack) error {
	if before == nil || e.stack.Operator == nil || e.stack.Operator.PluginConfigMap() == "" { // with no ConfigMap, the label is ignored
		return nil
	}
	configs := e.stack.Operator.ChartsConfigs(gpuoperator.PluginConfigPath)
	for _, share := range before.Site.Sharing {
		const format = "the device plugin on the nodes with %s does not start while they have the label of a configuration that has gone"
		switch {
		case share.TimeSlicing == 0, configs[gpuoperator.TimeSlicingKey(share.Nodes)] != nil:
		case before.Site.Enforce || e.stack.Site.Enforce:
			return hint.Errorf(format+", and --enforce keeps that label there", share.Nodes).
				WithHint("first export and apply the site with --enforce=false; then end the time-slicing, and afterwards enforce again")
		default:
			f := finding.Warningf(EndsTimeSlicing, format+"; so run aicr label before this is applied", share.Nodes)
			e.report(f.About("", share.Nodes).Asking())
		}
	}
	return nil
}
