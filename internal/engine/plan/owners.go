package plan

import (
	"fmt"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
)

// otherOwner names the tool that writes o.
func otherOwner(o object.Object) (owner string, found bool) {
	owners := o.Meta().OwnerReferences
	switch {
	case o.Label(flux.OwnerLabel) != "":
		return fmt.Sprintf("the Flux Kustomization %s/%s", o.Label(flux.OwnerNamespace), o.Label(flux.OwnerLabel)), true
	case o.Annotation(argo.TrackingAnnotation) != "", o.Label("argocd.argoproj.io/instance") != "":
		return "an Argo CD Application", true
	case o.Annotation(helm.ReleaseAnnotation) != "":
		return "the Helm release " + o.Annotation(helm.ReleaseAnnotation), true
	case len(owners) > 0:
		return owners[0].Kind + " " + owners[0].Name, true
	}
	return "", false
}

// checkOwners keeps to one writer for each object. The first that has another is enough to say.
func (p *planner) checkOwners() {
	for _, o := range p.Objects() {
		if err := p.checkOwner(o); err != nil {
			p.refuse(err)
			return
		}
	}
}

func (p *planner) checkOwner(o *Object) error {
	if o.Live == nil || o.Kind == object.Namespace.Kind {
		return nil
	}
	switch owner, isOwned := otherOwner(o.Live); {
	case isFromGit(o.Live): // planHandover has judged that
	case isOwned:
		return hint.Errorf("%s belongs to %s, which would undo the change", o.Ref, owner).
			WithHint("hand the stack to that tool with aicr install --export, or remove it there first; %s", priceOfDeleting(o.Ref))
	case o.Live.Label(flux.ManagedLabel) == "":
		return hint.Errorf("%s exists, and aicr did not make it", o.Ref).
			WithHint("hand it over with: kubectl label %s %s=true", kubectlName(o.Ref), flux.ManagedLabel).
			WithHint("or delete it; %s", priceOfDeleting(o.Ref))
	case o.Live.Meta().DeletionTimestamp != nil:
		return hint.Errorf("%s is being deleted", o.Ref).WithHint("wait until it is gone, or remove the whole stack with aicr uninstall")
	}
	return nil
}

func priceOfDeleting(ref object.Ref) string {
	if ref.Kind == flux.HelmRelease.Kind {
		return "unless it is suspended, Flux then uninstalls its release, which is an outage"
	}
	return "that is an outage for whatever it runs or supplies"
}

func kubectlName(ref object.Ref) string { return strings.Join(kubectlWords(ref), " ") }

func kubectlWords(ref object.Ref) []string {
	words := []string{strings.ToLower(ref.Kind), ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return words
}
