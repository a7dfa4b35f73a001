package apply

import (
	"context"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/plan"
)

// retire deletes the HelmReleases whose releases the plan adopts. Flux uninstalls nothing for one that is suspended.
func (a Applier) retire(ctx context.Context, refs []object.Ref) error {
	for _, ref := range refs {
		if err := a.Cluster.Patch(ctx, ref, suspension); err != nil {
			return err
		}
		a.Progress.Step("%s: suspended; deleting it, which leaves its release running", ref)
		if err := a.deleteAndWait(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

var suspension = values.Map{"spec": values.Map{"suspend": true}}

// underFreeName returns o for a dry run, in which the HelmRelease that has its name is never really deleted.
func underFreeName(o *plan.Object) *plan.Object {
	renamed := *o
	renamed.Want = o.Want.Copy()
	renamed.Want.Set(o.Name+"-dry-run", "metadata", "name")
	return &renamed
}
