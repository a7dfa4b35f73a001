package check

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/finding"
)

// NotImported is a cluster whose Helm releases have other values than the bundle and the site that were checked.
const NotImported finding.Kind = "not-imported"

// checkRunningValues keeps a user from taking the placement of the bundle's pods for that of the pods which someone else has installed.
// It is an error only beside one of placement, which it then comes before.
func (o Options) checkRunningValues(ctx context.Context, placed []finding.Finding) ([]finding.Finding, error) {
	if o.Client == nil || o.Installed != nil {
		return nil, nil
	}
	state, err := observe.HelmState(ctx, o.Client, o.Stack.Bundle, o.Stack.Site.ReleaseNames)
	if err != nil { // a check needs no release, so it does without those that cannot be read
		return nil, ctx.Err()
	}
	var releases []string
	for _, running := range state.Stack(o.Stack).Components {
		next := o.Stack.Component(running.Name)
		if !values.Equal(next.WithSecretMarkers(running.Values), next.Values) {
			releases = append(releases, running.ReleaseName)
		}
	}
	if len(releases) == 0 {
		return nil, nil
	}
	const format = "this checks the bundle without the values with which Helm runs %s here, so it does not show the pods that run now"
	f := finding.Notef(NotImported, format, releases).About("", releases...)
	if slices.ContainsFunc(placed, finding.IsError) {
		f.Severity = finding.Error
	}
	return []finding.Finding{f.WithFix(finding.Advise("aicr import prints a site with those values; check with that as --site"))}, nil
}
