package export

import (
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// StartsPools is an export that turns NVIDIADrivers on, which is safe only under an operator that knows them.
const StartsPools finding.Kind = "starts-pools"

const applyInOrder = "this export turns NVIDIADrivers on; on a cluster that has drivers, apply it only once " +
	"the GPU Operator v26.7.0 or later runs there and is ready, which aicr cannot see from here"

// checkDriverSwitch refuses an unsafe change between the ClusterPolicy's driver and NVIDIADrivers, from the folder's earlier export.
// It reports what needs the user's consent: a platform that takes the drivers away, which its name alone does not show.
func (e *export) checkDriverSwitch(folder *folder) error {
	operator := e.stack.Operator
	if operator == nil {
		return nil
	}
	earlier := e.Bundle.Bundle
	if folder.record.Exists() && folder.record.Bundle == folder.state.Bundle {
		earlier = folder.record.Source().Bundle
	}
	release, wasExported := folder.state.Releases[operator.Component]
	before, _ := desired.New(earlier, folder.state.Site, e.state.Namespace) // a site that no longer fits leaves nothing to compare with
	if !wasExported || before == nil || before.Operator == nil {
		if len(e.stack.Site.Drivers) > 0 {
			e.report(finding.Warningf(StartsPools, applyInOrder))
		}
		return nil
	}
	change := e.stack.DriverChangeFrom(release.Chart, before.Operator.Values)
	err := change.Check()
	if err == nil && change.StartsPools() && operator.HasDefaultPool() {
		e.report(finding.Warningf(StartsPools, applyInOrder))
	}
	if restart := change.On(nil); restart.Removes && before.Site.Platform != e.stack.Site.Platform {
		e.report(finding.Warningf(plan.RemovesDriver, "once applied, %s", restart.Sentence("every GPU node")).Asking())
	}
	return err
}
