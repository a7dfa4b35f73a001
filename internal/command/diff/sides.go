package diff

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
)

// Sides are the two filled bundles to compare. A site that fits only one of them is itself a result:
// the other opens or closes a placeholder that the site uses.
type Sides struct {
	Old, New record.Filled
	// OldIsBare says that the site does not fit the old bundle, which is filled without it.
	OldIsBare bool
	// Refusal, unless nil, is why the site does not fit the new bundle. Both are then filled without it.
	Refusal error
}

// FillSides applies each side's flags to the recorded site, and that to its bundle.
func FillSides(recorded record.Record, oldBundle, newBundle *bundlesource.Source, oldFlags, newFlags *siteedit.Flags) (Sides, error) {
	bare := func(source *bundlesource.Source) (record.Filled, error) {
		return record.Empty(recorded.Namespace).Fill(source, &siteedit.Flags{})
	}
	var sides Sides
	var oldErr, newErr error
	sides.Old, oldErr = recorded.Fill(oldBundle, oldFlags)
	sides.New, newErr = recorded.Fill(newBundle, newFlags)
	switch {
	case oldErr != nil && newErr != nil:
		return sides, newErr
	case oldErr != nil:
		sides.OldIsBare = true
		sides.Old, oldErr = bare(oldBundle)
	case newErr != nil:
		if _, err := recorded.Fill(oldBundle, newFlags); err != nil { // the flags are wrong for any bundle
			return sides, newErr
		}
		sides.Refusal = newErr
		sides.Old, oldErr = bare(oldBundle)
		sides.New, newErr = bare(newBundle)
	}
	return sides, errors.Join(oldErr, newErr)
}

// ClusterSides compares a bundle with what a cluster runs: its record, or else its Helm releases.
func ClusterSides(
	ctx context.Context, cluster command.Cluster, recorded record.Record, next *bundlesource.Source, flags *siteedit.Flags,
) (Sides, error) {
	if err := recorded.CheckNotLost(); err != nil {
		return Sides{}, err
	}
	if !recorded.Exists() {
		return ReleaseSides(ctx, cluster, next, flags)
	}
	if names, err := status.Edited(ctx, cluster, recorded); err != nil {
		cluster.UI.Warn("the old side is the record, and whether the cluster still matches it is not known: " + err.Error())
	} else if len(names) > 0 {
		cluster.UI.Warn(hint.Errorf("the old side is the record, and the cluster differs from it in %s", report.Some(names, 3)).
			WithHint("aicr status says how, and what to do").Error())
	}
	return FillSides(recorded, recorded.Source(), next, &siteedit.Flags{}, flags)
}

// AddRefusal says why the site does not fit the new bundle.
func (r *Report) AddRefusal(err error) {
	r.Refusals = []Entry{{Text: err.Error() + "\nso both sides are compared without the site"}}
}
