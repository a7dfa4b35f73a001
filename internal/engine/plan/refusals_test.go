package plan_test

import (
	"errors"
	"path/filepath"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestEachObjectHasOneWriter(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open())
	for edit, want := range map[string]string{
		"labels: {kustomize.toolkit.fluxcd.io/name: apps}":     "make it in Git instead",
		"annotations: {argocd.argoproj.io/tracking-id: apps}":  "belongs to an Argo CD Application",
		"annotations: {meta.helm.sh/release-name: umbrella}":   "belongs to the Helm release umbrella",
		"ownerReferences: [{kind: ResourceSet, name: tenant}]": "belongs to ResourceSet tenant",
		"labels: {aicr/managed: null}":                         "kubectl label helmrelease gpu-operator -n flux-system aicr/managed=true",
		`deletionTimestamp: "2026-01-01T00:00:00Z"`:            "is being deleted",
	} {
		t.Run(edit, func(t *testing.T) {
			cluster := enginetest.NewCluster(t)
			cluster.Install(source, "")
			cluster.Edit(operatorRelease, "metadata: {"+edit+"}")
			assert.ErrorContains(t, cluster.Plan(nil, "").Refusal, want)
		})
	}
}

func TestRefusedSites(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open(), fixture.Agent)
	site := func(text string) string {
		return "--site " + testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), "apiVersion: aicr/v1\nkind: Site\n"+text)
	}
	for flags, want := range map[string]string{
		site("flux: {chartMirror: ./carried}"):    "the cluster cannot fetch from",
		site("flux: {gitRepository: fleet}"):      "has no effect",
		"--gpu-client daemonset/default/absent":   "there is no such workload",
		"--gpu-client job/default/started":        "cannot change once it has started",
		"--gpu-client daemonset/agent/agent-node": "use --gpu-client agent",
	} {
		t.Run(flags, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU)
			cluster.Add(`{apiVersion: batch/v1, kind: Job, metadata: {name: started, namespace: default}}`)
			cluster.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent-node, namespace: agent,
			annotations: {meta.helm.sh/release-name: agent, meta.helm.sh/release-namespace: agent}}}`)
			assert.ErrorContains(t, cluster.Plan(source, flags).Refusal, want)
		})
	}
}

func TestADeletionThatWouldRemoveNothingIsRefused(t *testing.T) {
	with, without := enginetest.Bundle(t, fixture.Open(), fixture.Agent), enginetest.Bundle(t, fixture.Open())
	for edit, want := range map[string]string{
		"spec: {suspend: true}": "flux resume helmrelease agent -n flux-system",
		"metadata: {labels: {kustomize.toolkit.fluxcd.io/name: apps}}": "now belongs to the Flux Kustomization",
	} {
		t.Run(edit, func(t *testing.T) {
			cluster := enginetest.NewCluster(t)
			cluster.Install(with, "")
			cluster.Edit(flux.HelmRelease.In("flux-system", "agent"), edit)
			assert.NoError(t, cluster.Plan(without, "").Refusal)
			assert.ErrorContains(t, cluster.Plan(without, "--prune").Refusal, want)
			assert.ErrorContains(t, plan.Uninstall(cluster.Observed()).Refusal, want)
		})
	}
}

func TestHelmReleasesThatAreInTheWay(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open())
	release := func(name, chart, version, config string) []helm.Release {
		return []helm.Release{enginetest.As[helm.Release](t, enginetest.Object(t,
			"{name: "+name+", namespace: gpu-operator, chart: {metadata: {name: "+chart+", version: "+version+"}}, config: {"+config+"}}"))}
	}
	same, forbidden := release("gpu-operator", "gpu-operator", "v26.7.0", ""), errors.New("forbidden")
	old := release("old", "gpu-operator", "v26.7.0", "")
	manager := enginetest.As[helmv2.HelmRelease](t, enginetest.Object(t, "metadata: {name: gpu-operator, namespace: gpu-operator}"))
	for name, c := range map[string]struct {
		helm                   unmanaged.Inventory
		flags, refusal         string
		findings, consequences []string
	}{
		"an unrelated one": {helm: unmanaged.Inventory{Releases: release("web", "nginx", "1.0.0", "")}},
		"another name": {helm: unmanaged.Inventory{Releases: old},
			refusal: "the release old in gpu-operator; if Flux takes it over"},
		"adopted under another name": {helm: unmanaged.Inventory{Releases: old}, flags: "--adopt", findings: []string{"adopts gpu-operator"}},
		"a second operator": {helm: unmanaged.Inventory{Releases: append(old, same...)}, flags: "--adopt", refusal: "can have only one",
			findings: []string{"adopts gpu-operator"}},
		"the same name": {helm: unmanaged.Inventory{Releases: same}, refusal: "it loses none of its values\n  to go ahead, add --adopt"},
		"with values": {
			helm:    unmanaged.Inventory{Releases: release("gpu-operator", "gpu-operator", "v26.7.0", "dcgm: {enabled: true}")},
			refusal: "dcgm.enabled  - true",
		},
		"adopted": {helm: unmanaged.Inventory{Releases: same}, flags: "--adopt", findings: []string{"adopts gpu-operator"}},
		"adopted at another version": {
			helm: unmanaged.Inventory{Releases: release("gpu-operator", "gpu-operator", "v26.3.3", "")}, flags: "--adopt",
			findings: []string{"adopts gpu-operator"}, consequences: []string{"evicts-workloads gpu"},
		},
		"of another chart": {
			helm: unmanaged.Inventory{Releases: release("gpu-operator", "fork", "v26.7.0", "")}, flags: "--adopt", refusal: "cannot be adopted",
		},
		"of another HelmRelease": {
			helm:    unmanaged.Inventory{Releases: same, Managers: []helmv2.HelmRelease{manager}},
			refusal: "belongs to HelmRelease/gpu-operator/gpu-operator",
		},
		"no permission to look":          {helm: unmanaged.Inventory{Forbidden: forbidden}, findings: []string{"not-checked"}},
		"no permission, and adopting":    {helm: unmanaged.Inventory{Forbidden: forbidden}, flags: "--adopt", refusal: "forbidden"},
		"no permission to see its owner": {helm: unmanaged.Inventory{Releases: same, Forbidden: forbidden}, refusal: "forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU)
			cluster.Helm = &c.helm
			p := cluster.Plan(source, c.flags)
			if c.refusal == "" {
				assert.NoError(t, p.Refusal)
			} else {
				assert.ErrorContains(t, p.Refusal, c.refusal)
			}
			assert.Equal(t, c.findings, brief(p.Findings))
			assert.Equal(t, c.consequences, brief(p.Consequences))
		})
	}
}
