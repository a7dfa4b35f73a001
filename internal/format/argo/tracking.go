package argo

import (
	"strings"

	"aicr.example/aicr/internal/base/object"
)

// TrackingAnnotation is APPLICATION:GROUP/KIND:NAMESPACE/NAME on what Argo CD applies, unless it is set to track by a label.
const TrackingAnnotation = "argocd.argoproj.io/tracking-id"

// OwnerOf names the Application that applied o. One outside Argo CD's own namespace goes by NAMESPACE_NAME.
func OwnerOf(o object.Object, argoNamespace string) (owner object.Ref, found bool) {
	name, _, found := strings.Cut(o.Annotation(TrackingAnnotation), ":")
	if namespace, rest, isElsewhere := strings.Cut(name, "_"); isElsewhere {
		argoNamespace = namespace
		name = rest
	}
	return Application.In(argoNamespace, name), found && name != ""
}
