package plan

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
)

// LeavesGit is a stack that Flux has applied from Git, and that aicr applies from now on.
const LeavesGit finding.Kind = "leaves-git"

// isFromGit reports whether a Kustomization applied a live object that aicr exported.
func isFromGit(live object.Object) bool {
	_, hasOwner := flux.OwnerOf(live)
	return hasOwner && live.Label(flux.ManagedLabel) != ""
}

// planHandover takes a stack back from Git. The export's own Kustomizations are deleted, which leaves their objects running.
// Any other is the user's, and must have let go: it would undo the change, or prune the object.
func (p *planner) planHandover() {
	recorded := p.observed.Record
	fromGit := []object.Object{recorded.Stored()}
	for _, o := range p.Objects() {
		if o.Kind != object.Namespace.Kind {
			fromGit = append(fromGit, o.Live)
		}
	}
	fromGit = slices.DeleteFunc(fromGit, func(live object.Object) bool { return !isFromGit(live) })
	switch {
	case !recorded.Deployer().MakesHelmReleases():
		err := p.exportedError(hint.Errorf("%s deploys this stack", recorded.Export.Deployer))
		if !recorded.Deployer().RunsInCluster() && !p.request.Adopt {
			err = err.WithHint("or move it to Flux: save the site with aicr status --print-site, and install with that --site and --adopt")
		}
		p.refuse(err)
		return
	case len(fromGit) == 0 && !recorded.IsExported():
		p.liftPruneGuards()
		return
	case !p.request.Adopt:
		err := hint.Errorf("Flux deploys this stack from Git, and would undo the change")
		if len(fromGit) > 0 {
			last := fromGit[len(fromGit)-1]
			owner, _ := otherOwner(last)
			err = hint.Errorf("%s belongs to %s, which would undo the change", last.Ref(), owner)
		}
		p.refuse(p.exportedError(err).WithHint("or add --adopt, to take the stack back from Git"))
		return
	}
	for _, ref := range record.Stages(p.Stack, true) {
		if live := p.read(ref); live.Label(flux.ManagedLabel) != "" {
			p.Handover = append(p.Handover, ref)
			fromGit = append(fromGit, live)
		}
	}
	p.refuse(p.checkGitHasLetGo(fromGit))
	p.guardAgainstPruning()
	p.report(finding.Warningf(LeavesGit,
		"aicr applies this stack from now on; remove the export from Git before you resume its Kustomization"))
}

func (p *planner) checkGitHasLetGo(objects []object.Object) error {
	for _, live := range objects {
		owner, hasOwner := flux.OwnerOf(live)
		if hasOwner && !slices.Contains(p.Handover, owner) && flux.Lists(p.read(owner), live.Ref()) && !flux.IsSuspended(p.read(owner)) {
			name, _ := otherOwner(live)
			return hint.Errorf("%s still applies %s", name, live.Ref()).
				WithHint("stop it first: flux suspend kustomization %s -n %s", owner.Name, owner.Namespace).
				WithHint("then run this again, remove the export from Git, and resume it")
		}
	}
	return nil
}

// takenFromAnnotation names, as NAMESPACE/NAME, the Kustomization that must not prune an object.
const takenFromAnnotation = "aicr/taken-from"

// guardAgainstPruning covers a Kustomization that is resumed before its source has the commit that removes the export.
// It then applies the old commit once more, and with the new one would prune the releases.
func (p *planner) guardAgainstPruning() {
	for _, o := range p.Objects() {
		if owner, _ := flux.OwnerOf(o.Live); isFromGit(o.Live) && o.Kind != object.Namespace.Kind && !slices.Contains(p.Handover, owner) {
			o.Annotate = values.Map{takenFromAnnotation: owner.Namespace + "/" + owner.Name, flux.PruneAnnotation: "disabled"}
		}
	}
}

func (p *planner) liftPruneGuards() {
	for _, o := range p.Objects() {
		namespace, name, isGuarded := strings.Cut(o.Live.Annotation(takenFromAnnotation), "/")
		if isGuarded && !flux.Lists(p.read(flux.Kustomization.In(namespace, name)), o.Ref) {
			o.Annotate = values.Map{takenFromAnnotation: nil, flux.PruneAnnotation: nil}
			if wanted := o.Want.Annotation(flux.PruneAnnotation); wanted != "" {
				delete(o.Annotate, flux.PruneAnnotation)
			}
		}
	}
}

func (p *planner) exportedError(err *hint.Error) *hint.Error {
	if recorded := p.observed.Record; recorded.IsExported() {
		command := []string{"aicr", "install", "--export", recorded.Export.Folder}
		if source := p.request.Source; source.Identity != recorded.Bundle.Identity {
			command = slices.Insert(command, 2, source.Reference)
		}
		return err.WithHint("make the change in the export instead, with the same site flags: %s", report.Command(command...))
	}
	return err.WithHint("make it in Git instead: aicr install %s --export DIR, with the same site flags",
		report.Shell(p.request.Source.Reference))
}

// read returns an object beyond Reads. Until that question is answered, it is nil.
func (p *planner) read(ref object.Ref) object.Object {
	live, answered := p.observed.Objects[ref]
	if !answered && !slices.Contains(p.Questions.Objects, ref) {
		p.Questions.Objects = append(p.Questions.Objects, ref)
	}
	return live
}
