package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

// StuckError is an object that outlasted the wait for its deletion.
type StuckError struct {
	Object object.Object
	Waited time.Duration
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("%s is still there after %s, and aicr never strips a finalizer", e.Object.Ref(), e.Waited)
}

// ErrInstalledMeanwhile ends an uninstall that an install has overtaken.
var ErrInstalledMeanwhile error = hint.Errorf("an aicr install has written the record in the meantime, so the uninstall stopped").
	WithHint("to keep the stack instead, run aicr install, which brings back what is gone")

// Uninstall makes the removal's writes. listNodes is called once the releases are gone, and r.Nodes is planned again from that.
// It marks the record first. Any install then has to write that too, and this run stops when it sees that.
func (a Applier) Uninstall(ctx context.Context, r *plan.Removal, listNodes func(context.Context) ([]node.Node, error)) error {
	marked := r.Record
	marked.Uninstalling = true
	marked, err := a.SaveRecord(ctx, marked)
	if kube.IsConflict(err) {
		return ErrInstalledMeanwhile
	}
	if err != nil {
		return err
	}
	stillOurs := func(ctx context.Context) error { return a.checkUnchanged(ctx, marked) }
	if err := a.releaseClients(ctx, r, stillOurs); err != nil {
		return err
	}
	if err := a.deleteAll(ctx, r.Deletes, stillOurs); err != nil {
		return err
	}
	if plan.HasPolicies(r.Record) {
		if err := a.awaitPolicies(ctx); err != nil {
			return err
		}
	}
	nodes, err := listNodes(ctx)
	if err = cmp.Or(err, stillOurs(ctx)); err != nil {
		return err
	}
	r.Nodes = r.Labeller.Patches(nodes)
	if err := a.patchNodes(ctx, r.Labeller, r.Nodes); err != nil {
		return err
	}
	if plan.HasPolicies(r.Record) {
		if err := a.confirmPatches(ctx, r.Labeller, r.Nodes, nil); err != nil {
			return err
		}
	}
	if err = a.deleteRecord(ctx, marked); !errors.Is(err, ErrInstalledMeanwhile) {
		return err
	}
	// That install may have seen the labels in place, and relies on them.
	return errors.Join(err, parallel.Each(ctx, r.Nodes, func(ctx context.Context, n plan.NodePatch) error {
		return a.Cluster.Patch(ctx, n.Ref(), n.Undo())
	}))
}

func (a Applier) deleteRecord(ctx context.Context, r record.Record) error {
	if err := a.checkUnchanged(ctx, r); err != nil {
		return err
	}
	for _, ref := range []object.Ref{record.ProvenRef(r.Namespace), record.CopyRef(r.Namespace)} {
		if err := a.Cluster.Delete(ctx, ref); err != nil {
			return err
		}
	}
	err := a.Cluster.DeleteVersion(ctx, record.Ref(r.Namespace), r.Version())
	if kube.IsConflict(err) {
		return ErrInstalledMeanwhile
	}
	return err
}

// checkUnchanged takes a record that is gone for the work of another uninstall.
func (a Applier) checkUnchanged(ctx context.Context, r record.Record) error {
	latest, err := a.Cluster.Get(ctx, record.Ref(r.Namespace))
	if latest != nil && latest.Meta().ResourceVersion != r.Version() {
		return ErrInstalledMeanwhile
	}
	return err
}

// deleteAll deletes refs from last to first, and waits for each. Flux ignores dependsOn when deleting,
// and an operator that goes first never clears the finalizers on its resources. mayGoOn, unless nil, is asked before each.
func (a Applier) deleteAll(ctx context.Context, refs []object.Ref, mayGoOn func(context.Context) error) error {
	for _, ref := range slices.Backward(refs) {
		if mayGoOn != nil {
			if err := mayGoOn(ctx); err != nil {
				return err
			}
		}
		if ref.Kind == flux.HelmRelease.Kind {
			a.Progress.Step("%s: uninstalling", ref.Name)
		}
		if err := a.deleteAndWait(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

func (a Applier) deleteAndWait(ctx context.Context, ref object.Ref) error {
	if err := a.Cluster.Delete(ctx, ref); err != nil {
		return err
	}
	var lastSeen object.Object
	err := a.poll(ctx, a.Timeout, func(ctx context.Context) (bool, error) {
		live, err := a.Cluster.Get(ctx, ref)
		if live != nil {
			lastSeen = live
		}
		return live == nil && err == nil, err
	})
	if errors.Is(err, errTimeout) && lastSeen != nil {
		return &StuckError{Object: lastSeen, Waited: a.Timeout}
	}
	if err != nil {
		return fmt.Errorf("wait for the deletion of %s: %w", ref, err)
	}
	return nil
}
