package undo

import (
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/oci"
)

const (
	// NothingToUndo is a cluster that runs the proven bundle and site.
	NothingToUndo finding.Kind = "nothing-to-undo"
	// NeedsCheckout is a cluster that Git deploys from a folder that is not here.
	NeedsCheckout finding.Kind = "needs-checkout"
)

// State is how far an undo has come.
type State string

// The states.
const (
	Unchanged State = "unchanged"
	// Planned is a dry run that has found something to do.
	Planned State = "planned"
	// AwaitsGit is an export that has been written, and that the cluster does not have yet.
	AwaitsGit State = "awaits-git"
	Failed    State = "failed"
	Restored  State = "restored"
)

// Report is what an undo has done. It has one of Install, Export and Rollout at most.
type Report struct {
	// Bundle is the proven one.
	Bundle  bundlesource.Origin `json:"bundle"`
	State   State               `json:"state"`
	DryRun  bool                `json:"dryRun"`
	Install *command.Applied    `json:"install,omitempty"`
	Export  *export.Report      `json:"export,omitempty"`
	Rollout *rollout.Report     `json:"rollout,omitempty"`
	// Drivers are those of Install or Export.
	Drivers *change.Drivers `json:"-"`
	finding.Report
}

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	switch r.State {
	case Unchanged:
		doc.Text("There is nothing to undo.")
	case Restored:
		doc.Text("The cluster is back at " + r.Bundle.Short() + ", with the site that it had.")
	case Planned, AwaitsGit:
		doc.Text("This goes back to " + r.Bundle.Short() + ", with the site that it had.")
	default:
		doc.Text("The cluster is not back at " + r.Bundle.Short() + " yet.")
	}
	switch {
	case r.Install != nil:
		r.Install.Describe(doc)
		return
	case r.Export != nil:
		r.Export.Describe(doc)
	case r.Rollout != nil:
		r.Rollout.Describe(doc)
	}
	if r.State == Planned {
		doc.Text("This was a dry run: nothing was written.")
	}
}

// nothingToUndo is a warning for a cluster that fails, since its user has come for a cure.
func nothingToUndo(recorded record.Record, seen *status.Report) finding.Finding {
	f := finding.Notef(NothingToUndo, "the cluster runs the last bundle and site that were proven healthy, %s", recorded.Bundle.Short())
	if seen.Standing() == status.Failing {
		f = finding.Warningf(NothingToUndo, "%s, and fails now; %s says why", f.Message, finding.Command{"aicr", "status"})
	}
	if seen.Previous.Identity == "" || seen.CanUndo {
		return f
	}
	f.Message = finding.Messagef("%s; the one before it is %s", f.Message, seen.Previous.Short())
	return f.WithFix(installing(seen.Previous, recorded))
}

// waysOut are for a cluster without a proven record.
func waysOut(recorded record.Record) []finding.Finding {
	pause := finding.Notef(rollout.NotProven, "a pause keeps a driver from reaching further nodes")
	back := finding.Notef(rollout.NotProven, "the record names no earlier bundle either")
	back.Fix = finding.Advise("install one that has worked, or take back the site flag that has failed")
	if recorded.Previous.Identity != "" {
		back = finding.Notef(rollout.NotProven, "the bundle before this one is %s", recorded.Previous.Short())
		back.Fix = installing(recorded.Previous, recorded)
	}
	return []finding.Finding{pause.WithFix(finding.Run("aicr", "rollout", "pause")), back}
}

// installing is the fix that installs an earlier bundle, with today's site.
func installing(earlier record.Previous, recorded record.Record) finding.Fix {
	switch folder := recorded.Export.Folder; {
	case recorded.IsExported() && oci.IsReference(earlier.Reference): // an export takes no flag that picks a cluster
		return finding.Advise("to go back to it, run this in the checkout, and commit: %s",
			report.Command("aicr", "install", earlier.Reference, "--export", folder))
	case recorded.IsExported():
		return finding.Advise("to go back to it, revert the commit that took it out of %s", folder)
	case earlier.Overwritten:
		return finding.Advise("its folder %s has been overwritten; to go back to it, build it again and install it", earlier.Reference)
	}
	return finding.Run("aicr", "install", earlier.Reference, "--wait", "--prune")
}
