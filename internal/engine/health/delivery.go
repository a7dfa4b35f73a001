package health

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
)

// NotDelivered is a Kustomization, a source or an Application that keeps what Git has from the cluster.
const NotDelivered finding.Kind = "not-delivered"

// Delivery is Flux's or Argo CD's objects between Git and an exported stack's releases.
type Delivery struct {
	// Users are the Application that applies the export, or the Kustomization and its source. They also move with others' commits.
	Users []object.Ref
	// Own are those in the export.
	Own  []object.Ref
	Live map[object.Ref]object.Object
	// Digest is the bundle's, where Flux fetches it from a registry.
	Digest string
}

// Stage is how one object of a Delivery stands.
type Stage struct {
	object.Ref
	State   flux.State `json:"state"`
	Message string     `json:"message"`
}

func (s Stage) isBroken() bool { return s.State == flux.Failed || s.State == flux.Missing }

// Judge returns the state of each object, and a finding for each that is not ready.
// That is only a warning for one of the user's that is suspended or in progress.
func (d Delivery) Judge() (stages []Stage, findings []finding.Finding) {
	for _, ref := range slices.Concat(d.Users, d.Own) {
		isOwn := slices.Contains(d.Own, ref)
		if d.Live[ref] == nil && isOwn && d.Digest == "" { // outside a Git checkout, an export of files has no Kustomization
			continue
		}
		stage := d.stage(ref)
		stages = append(stages, stage)
		newFinding := finding.Warningf
		if isOwn || stage.isBroken() {
			newFinding = finding.Errorf
		}
		if stage.State != flux.Ready {
			f := newFinding(NotDelivered, "%s is %s: %s", ref, stage.State, stage.Message)
			findings = append(findings, f.About("", ref.String()).WithFix(d.fix(stage)))
		}
	}
	return stages, findings
}

func (d Delivery) stage(ref object.Ref) Stage {
	live := d.Live[ref]
	stage := Stage{Ref: ref}
	stage.State, stage.Message = flux.StateOf(live)
	applied := flux.ReadKustomization(live).Status.LastAppliedRevision
	switch {
	case live == nil:
		stage.Message = "nothing reaches the cluster through it"
	case ref.Kind == argo.Application.Kind:
		stage.State, stage.Message = argo.StateOf(live)
	case stage.State == flux.Suspended:
	case flux.FailedVerification(live):
		stage.State = flux.Failed
		stage.Message = "the signature check failed: " + flux.Read(live).Ready().Message
	case flux.IsFailing(live) && !flux.AwaitsDependency(live):
		stage.State = flux.Failed
		stage.Message = flux.Read(live).Ready().Message
	case stage.State == flux.Ready && ref.Kind == flux.Kustomization.Kind && slices.Contains(d.Own, ref) &&
		!strings.HasSuffix(applied, d.Digest):
		stage.State = flux.Progressing
		stage.Message = fmt.Sprintf("it has applied %s, and not yet the bundle on record", applied)
	}
	return stage
}

func (d Delivery) fix(stage Stage) finding.Fix {
	switch {
	case stage.State == flux.Suspended && stage.Kind == flux.Kustomization.Kind:
		return finding.Run("flux", "resume", "kustomization", stage.Name, "-n", stage.Namespace)
	case flux.FailedVerification(d.Live[stage.Ref]):
		return finding.Advise("sign that digest as flux.verify expects, or export a bundle that is signed so")
	}
	return finding.Fix{}
}
