package health_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestDelivery(t *testing.T) {
	t.Parallel()
	source, own := flux.OCIRepository.In("f", flux.BundleName), flux.Kustomization.In("f", flux.BundleName)
	git, parent := flux.OCIRepository.In("f", "git"), flux.Kustomization.In("f", "apps")
	const ready = "status: {lastAppliedRevision: 'sha256:new', conditions: [{type: Ready, status: 'True'}]}"
	failing := func(reason string) string {
		return "status: {conditions: [{type: Ready, status: 'False', reason: " + reason + ", message: why}]}"
	}
	for _, c := range []struct {
		ref        object.Ref
		live, want string
	}{
		{own, ready, ""},
		{own, "", "error Kustomization/f/aicr-bundle is Missing"},
		{own, failing("BuildFailed"), "error Kustomization/f/aicr-bundle is Failed: why"},
		{own, failing("DependencyNotReady"), "is Progressing: why"},
		{own, "status: {lastAppliedRevision: 'sha256:old', conditions: [{type: Ready, status: 'True'}]}", "has applied sha256:old, and not yet"},
		{source, failing("VerificationError"), "error OCIRepository/f/aicr-bundle is Failed: the signature check failed: why"},
		{parent, failing("HealthCheckFailed"), "error Kustomization/f/apps is Failed"},
		{parent, "", "error Kustomization/f/apps is Missing"},
		{parent, failing("DependencyNotReady"), "warning Kustomization/f/apps is Progressing"},
		{parent, "status: {conditions: [{type: Ready, status: Unknown}]}", "warning Kustomization/f/apps is Progressing"},
		{parent, "spec: {suspend: true}", "warning Kustomization/f/apps is Suspended"},
		{git, "", "error OCIRepository/f/git is Missing"},
		{git, failing("AuthenticationFailed"), "error OCIRepository/f/git is Failed: why"},
		{git, failing("VerificationError"), "error OCIRepository/f/git is Failed: the signature check failed: why"},
		{parent, "spec: {suspend: true}", "fix: flux resume kustomization apps -n f"},
	} {
		d := health.Delivery{Users: []object.Ref{git, parent}, Own: []object.Ref{source, own}, Digest: "sha256:new"}
		healthy := enginetest.Object(t, ready)
		d.Live = map[object.Ref]object.Object{git: healthy, parent: healthy, source: healthy, own: healthy}
		if delete(d.Live, c.ref); c.live != "" {
			d.Live[c.ref] = enginetest.Object(t, c.live)
		}
		stages, findings := d.Judge()
		assert.Len(t, stages, 4)
		if c.want == "" {
			assert.Empty(t, findings)
		} else if assert.Len(t, findings, 1, c.want) {
			assert.Contains(t, fmt.Sprint(findings[0].Severity, " ", wording.Printer{}.Text(findings[0])), c.want)
		}
	}
}

func TestDeliveryByArgoCD(t *testing.T) {
	t.Parallel()
	for live, want := range map[string]string{
		"status: {sync: {status: Synced}, health: {status: Healthy}}": "",
		"":                                    "error Application/argocd/apps is Missing",
		"status: {sync: {status: OutOfSync}}": "warning Application/argocd/apps is Progressing: OutOfSync",
		"status: {sync: {status: Unknown}, conditions: [{type: ComparisonError}]}": "error Application/argocd/apps is Failed: ComparisonError",
	} {
		t.Run(live, func(t *testing.T) {
			t.Parallel()
			var application object.Object
			if live != "" {
				application = enginetest.Object(t, live)
			}
			ref := argo.Application.In("argocd", "apps")
			stages, findings := health.Delivery{Users: []object.Ref{ref}, Live: map[object.Ref]object.Object{ref: application}}.Judge()
			assert.Len(t, stages, 1)
			if want == "" {
				assert.Empty(t, findings)
			} else if assert.Len(t, findings, 1, want) {
				assert.Contains(t, fmt.Sprint(findings[0].Severity, " ", wording.Printer{}.Text(findings[0])), want)
			}
		})
	}
}

func TestReleasesOfOtherDeployers(t *testing.T) {
	t.Parallel()
	component := desired.Component{ReleaseName: "agent-1700", Values: values.Map{"a": "b"}}
	component.Name, component.Chart.Version = "agent", "v1.0.0"
	for _, c := range []struct {
		status, version, value string
		state                  flux.State
		drift                  string
	}{
		{"deployed", "1.0.0", "b", flux.Ready, ""},
		{"failed", "v1.0.0", "b", flux.Failed, ""},
		{"pending-upgrade", "v1.0.0", "other", flux.Progressing, "has other values than the record"},
		{"deployed", "v0.9.0", "b", flux.Ready, "has the chart version v0.9.0, and the record v1.0.0"},
	} {
		installed := helm.Release{Name: "agent-1700", Values: values.Map{"a": c.value}}
		installed.Info.Status, installed.Chart.Metadata.Version = c.status, c.version
		release := health.OfHelmRelease(component, []helm.Release{installed})
		assert.Equal(t, c.state, release.State)
		assert.Equal(t, c.drift, release.Drift)

		application := object.Object{}
		application.Set(c.version, "spec", "source", "targetRevision")
		application.Set(string(yamlfile.Marshal(installed.Values)), "spec", "source", "helm", "values")
		assert.Equal(t, c.drift, health.OfApplication(component, application).Drift)
	}
	assert.Equal(t, "is not installed", health.OfHelmRelease(component, nil).Drift)
	assert.Equal(t, flux.Missing, health.OfApplication(component, nil).State)
}
