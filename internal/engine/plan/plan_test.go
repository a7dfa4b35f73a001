package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestAFirstInstallCreatesEverything(t *testing.T) {
	p := enginetest.NewCluster(t, "system", "gpu "+enginetest.GPU).Plan(enginetest.Bundle(t, fixture.Open()), "--toleration team:NoSchedule")

	assert.Equal(t, []string{
		"created Namespace/gpu-operator", "created ResourceQuota/aicr-critical-pods", "created Namespace/skyhook",
		"created HelmRepository/skyhook-operator", "created ConfigMap/skyhook-operator-defaults",
		"created ConfigMap/skyhook-operator-site", "created HelmRelease/skyhook-operator",
		"created HelmRepository/gpu-operator", "created ConfigMap/gpu-operator-defaults",
		"created ConfigMap/gpu-operator-site", "created HelmRelease/gpu-operator",
	}, writes(p))
	assert.Len(t, p.Record.Objects, 9, "namespaces are never deleted, so the record leaves them out")
	assert.Equal(t, "+ team:NoSchedule", p.Changes[0].Change)
	assert.NoError(t, p.Refusal)
	assert.Empty(t, p.Consequences)
	assert.Empty(t, p.Findings)
	assert.Empty(t, p.Placement)
}

func TestPlansForAnInstalledStack(t *testing.T) {
	installed := enginetest.Bundle(t, fixture.Open(), fixture.Agent)
	const failed = `status: {lastHandledReconcileAt: "", conditions: [{type: Stalled, status: "True", message: gave up}]}`
	for name, c := range map[string]struct {
		components []string
		flags      string
		// edit is a patch to the object that ref names; with no patch, that is deleted.
		ref  object.Ref
		edit string

		writes, suspends, consequences, findings, drift []string
	}{
		"a rerun": {},
		"a change to every release": {
			flags: "--system-node-selector pool=a",
			writes: []string{
				"configured ConfigMap/skyhook-operator-site", "reconciled HelmRelease/skyhook-operator",
				"configured ConfigMap/gpu-operator-site", "reconciled HelmRelease/gpu-operator",
				"configured ConfigMap/agent-site", "reconciled HelmRelease/agent",
			},
			suspends: []string{"skyhook-operator", "gpu-operator", "agent"},
		},
		"one write to one release needs no suspension": {
			flags:  "--node-selector kubernetes.io/os=linux",
			writes: []string{"configured ConfigMap/agent-site", "reconciled HelmRelease/agent"},
		},
		"an upgrade": {
			components:   []string{"{name: gpu-operator, version: v26.7.1}", fixture.Agent},
			writes:       []string{"configured HelmRelease/gpu-operator"},
			consequences: []string{"evicts-workloads gpu"},
		},
		"another namespace": {
			components:   []string{"{name: agent, namespace: other, dependsOn: [gpu-operator]}"},
			writes:       []string{"configured HelmRelease/agent"},
			consequences: []string{"uninstalls agent"},
		},
		"a component leaves": {components: []string{}, findings: []string{"leftover"}},
		"and is pruned": {
			components: []string{}, flags: "--prune", consequences: []string{"uninstalls agent"},
			writes: []string{
				"deleted HelmRelease/agent", "deleted ConfigMap/agent-site", "deleted ConfigMap/agent-defaults", "deleted HelmRepository/agent",
			},
		},
		"an interrupted run left a release suspended": {
			ref: operatorRelease, edit: `{metadata: {annotations: {aicr/suspended: "true"}}, spec: {suspend: true}}`,
			writes: []string{"reconciled HelmRelease/gpu-operator"}, drift: []string{"an install of gpu-operator was interrupted"},
		},
		"an interrupted run did not tell Flux": {
			ref: operatorRelease, edit: `metadata: {annotations: {aicr/requested: older}}`,
			writes: []string{"reconciled HelmRelease/gpu-operator"}, drift: []string{"an install of gpu-operator was interrupted"},
		},
		"a person suspended a release": {
			ref: operatorRelease, edit: `spec: {suspend: true}`, findings: []string{"suspended gpu-operator"},
		},
		"a release gave up": {
			ref: operatorRelease, edit: "metadata: {annotations: {" + flux.RequestedAt + ": null}}\n" + failed,
			writes: []string{"reconciled HelmRelease/gpu-operator"},
		},
		"an object is missing": {
			ref: operatorSite, drift: []string{"gpu-operator-site is missing"},
			writes: []string{"created ConfigMap/gpu-operator-site", "reconciled HelmRelease/gpu-operator"},
		},
		"an object was edited": {
			ref: operatorRelease, edit: `spec: {interval: 1s}`,
			writes: []string{"configured HelmRelease/gpu-operator"}, drift: []string{"was edited by hand"},
		},
		"another digest of what was applied": {
			ref: operatorRelease, edit: `metadata: {annotations: {aicr/applied: other}}`,
			writes: []string{"configured HelmRelease/gpu-operator"}, drift: []string{"differs from the record"},
		},
		"inline values of another writer": {
			ref: operatorRelease, edit: `spec: {values: {dcgm: {enabled: true}}}`,
			writes: []string{"configured HelmRelease/gpu-operator"}, suspends: []string{"gpu-operator"},
		},
		"a namespace lacks its level": {
			ref: object.Namespace.In("", "skyhook"), edit: "metadata: {labels: {" + flux.PodSecurityLabel + ": null}}",
			writes: []string{"configured Namespace/skyhook"},
		},
		"a namespace has a stricter level": {
			ref: object.Namespace.In("", "skyhook"), edit: "metadata: {labels: {" + flux.PodSecurityLabel + ": baseline}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, "system pool=a", "gpu "+enginetest.GPU)
			cluster.Install(installed, "")
			if c.edit != "" {
				cluster.Edit(c.ref, c.edit)
			} else {
				cluster.Remove(c.ref)
			}
			next := installed
			if c.components != nil {
				next = enginetest.Bundle(t, fixture.Open(), c.components...)
			}
			p := cluster.Plan(next, c.flags)

			var suspends []string
			for _, r := range p.Releases {
				if r.Suspend {
					suspends = append(suspends, r.Name)
				}
			}
			require.NoError(t, p.Refusal)
			assert.Equal(t, c.writes, writes(p))
			assert.Equal(t, c.suspends, suspends)
			assert.Equal(t, c.consequences, brief(p.Consequences))
			assert.Equal(t, c.findings, brief(p.Findings))
			for _, want := range c.drift {
				assert.Contains(t, texts(p.Drift()), want)
			}

			cluster.Install(next, c.flags)
			assert.Empty(t, writes(cluster.Plan(nil, "")), "applying the plan leaves nothing to do")
		})
	}
}

func TestTheRecordKeepsTheWayBack(t *testing.T) {
	cluster := enginetest.NewCluster(t)
	first, second := enginetest.Bundle(t, fixture.Open()), enginetest.Bundle(t, fixture.Open(), fixture.Agent)
	cluster.Install(first, "--toleration team:NoSchedule")
	cluster.Install(second, "")
	pushed := bundlesource.Source{Origin: second.Origin, Bundle: second.Bundle}
	pushed.Reference = "oci://registry.example.com/stack@sha256:0"

	next := cluster.Plan(&pushed, "").Record
	assert.Equal(t, first.Origin, next.Previous.Origin)
	assert.Equal(t, pushed.Origin, next.Bundle, "a registry is a better way back than a path")
	assert.Len(t, next.Site.Accelerated.Tolerations, 1)
}

func TestInputsThatAReleaseNoLongerReadsGoWithoutPrune(t *testing.T) {
	cluster := enginetest.NewCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
	baked := fixture.Open()
	baked.DynamicSelectors, baked.DynamicTolerations = nil, nil

	p := cluster.Plan(enginetest.Bundle(t, baked), "")
	assert.Contains(t, p.Deletes, operatorSite)
	assert.Contains(t, record.Refs(p.Record.Objects), operatorSite, "an interrupted run must not forget it")
	assert.NotContains(t, record.Refs(p.Finished().Objects), operatorSite)
	assert.Empty(t, p.Leftovers)
}

func TestAManifestShowsOnlyWhatTheSiteChanges(t *testing.T) {
	cluster := enginetest.NewCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open(), fixture.NoOperator, fixture.Tuning), "")
	cluster.Edit(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"}, "spec: {addedByAWebhook: 1}")

	assert.Empty(t, cluster.Plan(nil, "").Changes)
	changes := cluster.Plan(nil, "--toleration team:NoSchedule").Changes
	require.Len(t, changes, 1)
	assert.Equal(t, "Skyhook/tuning.spec.additionalTolerations + team:NoSchedule", changes[0].Path+" "+changes[0].Change)
}

func TestTheLiveChartIsReadFromAnOCIRepository(t *testing.T) {
	cluster := enginetest.NewCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open(), "{name: kai-scheduler}"), "")
	source := flux.OCIRepository.In("flux-system", "kai-scheduler")
	cluster.Edit(source, "spec: {ref: {tag: v0.16.0_site.1}}")
	assert.Equal(t, "v0.16.0+site.1 → v0.17.0", cluster.Plan(nil, "").Changes[0].Change)

	cluster.Remove(source)
	p := cluster.Plan(nil, "")
	assert.Empty(t, p.Changes, "the record fills in")
	assert.True(t, p.ChartsChange(), "no release is ready")
}

func TestAPlanAsksForWhatItCannotKnow(t *testing.T) {
	cluster := enginetest.NewCluster(t, "gpu pool=a "+enginetest.GPU)
	cluster.Helm, cluster.Workloads = nil, nil
	source := enginetest.Bundle(t, fixture.Open())
	assert.Equal(t, plan.Questions{Helm: true}, cluster.Plan(source, "").Questions)

	cluster.Install(source, "")
	assert.False(t, cluster.Plan(nil, "").Questions.Any())
	p := cluster.Plan(nil, "--exclude-nodes pool=a")
	assert.Equal(t, []string{"removes-driver gpu"}, brief(p.Consequences), "without the answer it assumes the worst")

	cluster.Edit(operatorRelease, "spec: {interval: 10m}")
	p = cluster.Plan(nil, "")
	require.Len(t, p.Questions.Previews, 1)
	observed := cluster.Observed()
	observed.Previews = map[object.Ref]object.Object{operatorRelease: nil}
	filled, err := observed.Record.Fill(nil, enginetest.SiteFlags(t, ""))
	require.NoError(t, err)
	before := values.JSON(observed.Objects[operatorRelease])
	previewed, err := plan.Install(plan.Request{Filled: filled}, observed)
	require.NoError(t, err)
	assert.Empty(t, writes(previewed), "the server says that the spelling means the same")
	assert.Equal(t, before, values.JSON(observed.Objects[operatorRelease]))
}
