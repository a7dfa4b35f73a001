package flux

import (
	"slices"
	"time"

	"github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"

	"aicr.example/aicr/internal/base/object"
)

// valuesDelay is how long Flux is given to take up a ConfigMap that has changed. A digest that differs for longer does so because
// of a value from a Secret, which aicr leaves out.
const valuesDelay = 2 * time.Minute

// AwaitsValues reports whether a ConfigMap of a release has just changed, and Flux has yet to act. The release itself is the same then,
// so its Ready is from before. objects has the ConfigMaps.
func AwaitsValues(release object.Object, objects map[object.Ref]object.Object, now time.Time) bool {
	latest := ReadRelease(release).Status.History.Latest()
	if latest == nil {
		return false
	}
	hasChanged := slices.ContainsFunc(release.Items("spec", "valuesFrom"), func(ref object.Object) bool {
		written := objects[object.ConfigMap.In(release.Ref().Namespace, ref.Text("name"))].LastWrite()
		return written.After(latest.LastDeployed.Time) && now.Sub(written) < valuesDelay
	})
	if !hasChanged {
		return false
	}
	merged, err := ReleaseValues(release, objects)
	return err == nil && !chartutil.VerifyValues(digest.Digest(latest.ConfigDigest), merged)
}
