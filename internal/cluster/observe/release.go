package observe

import (
	"context"
	"fmt"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/flux"
)

// Getter returns an object, or nil if there is none.
type Getter interface {
	Get(context.Context, object.Ref) (object.Object, error)
}

// ReleaseState is flux.StateOf. For a release that is still on its way, the reason also names the first source that is not ready.
func ReleaseState(ctx context.Context, cluster Getter, release object.Object) (state flux.State, reason string, err error) {
	state, reason = flux.StateOf(release)
	if state != flux.Progressing {
		return state, reason, nil
	}
	for _, ref := range flux.SourcesOf(release) {
		source, err := cluster.Get(ctx, ref)
		switch fault := flux.SourceFault(ref, source); {
		case kube.IsForbidden(err):
			reason += fmt.Sprintf(" (without permission to get %s, it was not checked)", ref)
		case err != nil:
			return state, reason, err
		case flux.IsFailing(source) && strings.Contains(reason, flux.Read(source).Ready().Message): // Flux has passed it on
			return state, reason, nil
		case fault != "":
			return state, reason + "; " + fault, nil
		}
	}
	return state, reason, nil
}
