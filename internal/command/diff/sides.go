package diff

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/pkg/site"
)

// Sides are the two filled bundles to compare.
type Sides struct {
	Old, New record.Filled
	// Before is what the judgement starts from. In a cluster that is what runs, which may differ from the record in Old.
	Before change.Baseline
	// IsFirstInstall says that the cluster runs nothing of the stack, so that Old has no component.
	IsFirstInstall bool
	// Findings came up in making the sides.
	Findings []finding.Finding
}

// FillSides applies each side's flags to the recorded site, and that to its bundle. A site that fits only one of them is itself
// a result: the other opens or closes a placeholder that the site uses, and gets as much of the site as it takes.
func FillSides(recorded record.Record, oldBundle, newBundle *bundlesource.Source, oldFlags, newFlags *siteedit.Flags) (Sides, error) {
	var sides Sides
	var oldErr, newErr error
	sides.Old, oldErr = recorded.Fill(oldBundle, oldFlags)
	sides.New, newErr = recorded.Fill(newBundle, newFlags)
	switch {
	case oldErr != nil && newErr != nil:
		return sides, newErr
	case oldErr != nil:
		sides.Old, oldErr = withFittingPart(sides.New, oldBundle)
		sides.Findings = append(sides.Findings,
			finding.Notef(Compared, "the old bundle is compared without the part of the site that it does not take"))
	case newErr != nil:
		if _, err := recorded.Fill(oldBundle, newFlags); err != nil { // the flags are wrong for any bundle
			return sides, newErr
		}
		sides.Findings = append(sides.Findings, command.Refusal(newErr),
			finding.Notef(Compared, "the new bundle is compared without the part of the site that it does not take"))
		sides.New, newErr = withFittingPart(sides.Old, newBundle)
	}
	if err := errors.Join(oldErr, newErr); err != nil {
		return sides, err
	}
	sides.Before = change.Baseline{Stack: sides.Old.Stack}
	sides.Findings = append(sides.Findings, sitecheck.InClear(sides.New.Stack, recorded.Deployer(), recorded.Site)...)
	return sides, nil
}

// withFittingPart fills source with each field and value of the other side's site that it takes.
func withFittingPart(other record.Filled, source *bundlesource.Source) (filled record.Filled, err error) {
	filled.Source = source
	if filled.Stack, err = desired.New(source.Bundle, site.Site{}, other.Stack.Namespace); err != nil {
		return filled, err
	}
	whole := values.From(other.Stack.Site).(values.Map)
	delete(whole, "test") // no part of a Job is one, and it changes no object
	kept := values.Map{}
	for _, leaf := range values.Leaves(whole) {
		trial := values.DeepCopy(kept)
		value, _ := values.Get(whole, leaf)
		values.Set(trial, leaf, value)
		var part site.Site
		if err := values.To(trial, &part); err != nil {
			return filled, err
		}
		if stack, err := desired.New(source.Bundle, part, other.Stack.Namespace); err == nil {
			kept = trial
			filled.Stack = stack
		}
	}
	filled.Edit.Site = filled.Stack.Site
	return filled, nil
}

// ClusterSides compares a bundle with what a cluster runs: its record, or else its Helm releases.
func ClusterSides(
	ctx context.Context, client *kube.Client, recorded record.Record, next *bundlesource.Source, flags *siteedit.Flags,
) (Sides, error) {
	if !recorded.Exists() {
		return ReleaseSides(ctx, client, recorded, next, flags, true)
	}
	sides, err := FillSides(recorded, recorded.Source(), next, &siteedit.Flags{}, flags)
	if err != nil {
		return sides, err
	}
	const format = "the objects are compared with the record, and "
	if names, err := status.Edited(ctx, command.Cluster{Client: client}, recorded); err != nil {
		sides.Findings = append(sides.Findings, finding.Warningf(Compared, format+"whether the cluster still matches that is not known: %s", err))
	} else if len(names) > 0 {
		f := finding.Warningf(plan.Drifted, format+"the cluster differs from that in %s", names)
		sides.Findings = append(sides.Findings, f.About("", names...).WithFix(finding.Advise("aicr status says how, and what to do")))
	}
	sides.Before, err = observe.Before(ctx, client, recorded, sides.New.Stack)
	return sides, err
}

// Judged returns the comparison of the sides' objects with the judgement of the change added. A fleet's clusters share compared.
// Nodes from a file have to be in target.Nodes.
func Judged(ctx context.Context, compared *Report, sides Sides, target command.Target) (*Report, error) {
	in := change.Input{Before: sides.Before, After: sides.New.Stack, Edit: sides.New.Edit, Prune: true}
	if slices.ContainsFunc(sides.Findings, finding.OfKind(command.Refused)) {
		in.Before = change.Baseline{Unknown: errors.New("the site does not fit the new bundle")}
	}
	judgement, err := target.Judge(ctx, in)
	if err != nil {
		return nil, err
	}
	out := &Report{Taken: target.SavedAt(target.Nodes), Drivers: judgement.Drivers, Changes: compared.Changes, Fields: compared.Fields}
	if judgement.Drivers != nil {
		out.Pace = judgement.Drivers.Pace
	}
	if judgement.Refusal != nil {
		out.Add(command.Refusal(judgement.Refusal))
	}
	out.Add(slices.Concat(judgement.Findings, compared.Findings, sides.Findings, sitecheck.Warnings(sides.New.Stack))...)
	out.Add(command.WarnIfStale(out.Taken)...)
	out.Findings = finding.Distinct(out.Findings) // a refusal may be one of the judgement's findings
	return out, nil
}
