package lint

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/scan"
)

// VersionLabel is a chart that puts its version in a label, in an entry without plainVersion.
const VersionLabel finding.Kind = "version-label"

// checkVersionLabels reports whether the entry lacks plainVersion. For a chart from an HTTP repository that is only a warning,
// since it breaks only at a site with a mirror.
func (v variant) checkVersionLabels(ctx context.Context) bool {
	subject := v.subject
	if subject.Chart.Name == "" || subject.Chart.PlainVersion {
		return false
	}
	subject.WithDigest = true
	scanned, err := scan.Run(ctx, v.renderer, subject, componentspec.Rules{})
	if err != nil { // the next rendering tells why
		return false
	}
	if !slices.ContainsFunc(scanned.Problems, func(p scan.Problem) bool { return p.FromDigest }) {
		return false
	}
	const fault = "the chart puts its version in a label, which is invalid once Flux adds +DIGEST to it"
	f := finding.Errorf(VersionLabel, fault)
	if !subject.Chart.IsOCI() {
		f = finding.Warningf(VersionLabel, fault+", as it does at a site with flux.chartMirror")
	}
	v.report(f, subject.Chart.Name, "plainVersion: true")
	return true
}
