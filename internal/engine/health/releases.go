package health

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
)

// ReleaseStatus is how a release stands under any deployer, in Flux's words for the states.
type ReleaseStatus struct {
	Name    string     `json:"name"`
	Version string     `json:"version"`
	State   flux.State `json:"state"`
	Message string     `json:"message"`
	// Drift, unless "", completes "the release NAME ..." with how it differs from the record.
	Drift string `json:"-"`
}

// OfApplication judges a component by its Argo CD Application, which is nil if it does not exist.
func OfApplication(c desired.Component, application object.Object) ReleaseStatus {
	r := ReleaseStatus{Version: application.Text("spec", "source", "targetRevision")}
	r.State, r.Message = argo.StateOf(application)
	if application == nil {
		r.Drift = "has no Application"
		return r
	}
	var live values.Map
	text := application.Text("spec", "source", "helm", "values")
	_ = yamlfile.Reader{Exact: true}.Decode([]byte(text), &live) // values that cannot be read differ from any
	r.Drift = drift(c, r.Version, live)
	return r
}

// OfHelmRelease judges a component by plain Helm's releases in its namespace.
func OfHelmRelease(c desired.Component, installed []helm.Release) ReleaseStatus {
	i := slices.IndexFunc(installed, func(r helm.Release) bool { return r.Name == c.ReleaseName })
	if i < 0 {
		return ReleaseStatus{State: flux.Missing, Message: "Helm has no such release", Drift: "is not installed"}
	}
	live := installed[i]
	r := ReleaseStatus{Version: live.Chart.Metadata.Version, State: flux.Progressing, Message: live.Info.Status + ": " + live.Info.Description}
	switch live.Info.Status {
	case "deployed":
		r.State = flux.Ready
	case "failed":
		r.State = flux.Failed
	}
	r.Drift = drift(c, r.Version, c.WithSecretMarkers(live.Values))
	return r
}

func drift(c desired.Component, version string, live values.Map) string {
	if bare(version) != bare(c.Chart.Version) {
		return fmt.Sprintf("has the chart version %s, and the record %s", version, c.Chart.Version)
	}
	if !values.Equal(values.Merge(live), values.Merge(c.Values)) {
		return "has other values than the record"
	}
	return ""
}

// bare drops what a chart's own version may have or lack beside the one that was asked for: a "v", and build metadata.
func bare(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return strings.TrimPrefix(version, "v")
}
