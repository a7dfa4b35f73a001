package fleet

import (
	"bytes"
	"time"

	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// step is one cluster's part in a rollout.
type step struct {
	*member
	wave int
	// flags keep the site files as they were planned, whatever happens to them during a soak.
	flags *siteedit.Flags

	// findings are those of its latest plan, and then what explains its failure.
	findings []finding.Finding
	// needsWrite says that the cluster, or its folder, does not have this bundle and site yet, or that it hasHolds.
	needsWrite bool
	// hasHolds says that some of its nodes are held, and wait for a guarded driver upgrade.
	hasHolds bool
	// isUnguarded is an export whose cluster's nodes the user may not hold.
	isUnguarded bool
	// hasArrived says that this run has waited for Git, which has now delivered the folder.
	hasArrived bool
	// begun says that the cluster or its folder had this bundle and site when the run began, healthy or not.
	begun   bool
	drivers *change.Drivers
	// runs is the bundle that the cluster was last seen with.
	runs bundlesource.Origin
	// before is the one to go back to, and canUndo says that an undo goes there.
	before  record.Previous
	canUndo bool
	// isFirst says that the cluster had no bundle when the run began.
	isFirst bool
	// site is what the cluster's record has to hold.
	site []byte
	// newSigner says that this site has a signer which the recorded one has not.
	newSigner bool

	state Phase
	// detail says why it has failed.
	detail string
	// next is what its export leaves for the user to do.
	next []string
	// touched says that this run has got as far as writing to the cluster or its folder.
	touched bool
	// healthySince starts the cluster's soak.
	healthySince time.Time
	// missedChecks counts those in a row that it has not answered.
	missedChecks int
	// watch lasts from the first health check to the end of the wave.
	watch     *status.Watch
	stopWatch func()
}

// isDelivered reports whether the cluster's record is of this rollout.
func (s *step) isDelivered(recorded record.Record, identity string) bool {
	return recorded.Bundle.Identity == identity && bytes.Equal(recorded.Site.Marshal(), s.site) && (s.Export == "" || recorded.IsExported())
}
