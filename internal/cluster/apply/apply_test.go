package apply_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

const everything = "--toleration team:NoSchedule --exclude-nodes pool=old --gpu-client ds/default/health"

func newCluster(t *testing.T) *enginetest.Cluster {
	cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU, "old pool=old "+enginetest.GPU)
	cluster.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: health, namespace: default}}`)
	return cluster
}

func uninstall(t *testing.T, cluster *enginetest.Cluster) error {
	return cluster.Applier().Uninstall(t.Context(), plan.Uninstall(cluster.Observed()), cluster.Nodes)
}

// inOrder checks that writes has each of want, one after the other.
func inOrder(t *testing.T, writes []string, want ...string) {
	t.Helper()
	rest := writes
	for _, write := range want {
		i := slices.Index(rest, write)
		require.GreaterOrEqual(t, i, 0, "%q is missing or comes too early in %q", write, writes)
		rest = rest[i+1:]
	}
}

func TestTheOrderOfAFirstInstall(t *testing.T) {
	cluster := newCluster(t)
	require.NoError(t, cluster.TryInstall(enginetest.Bundle(t, fixture.Open(), fixture.Tuning), everything))
	assert.Equal(t, "put ConfigMap/flux-system/aicr-record", cluster.Writes[0])
	inOrder(t, cluster.Writes,
		"apply Namespace/gpu-operator", "apply ResourceQuota/gpu-operator/aicr-critical-pods",
		"patch Node/old", "patch DaemonSet/default/health",
		"apply ConfigMap/flux-system/gpu-operator-site", "apply HelmRelease/flux-system/gpu-operator", "apply Skyhook/tuning")
}

func TestAnUpgradeSuspendsWritesAndResumesInDependencyOrder(t *testing.T) {
	cluster := newCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open(), fixture.Agent), "")
	next := enginetest.Bundle(t, fixture.Open(), "{name: gpu-operator, version: v26.7.1}", fixture.Agent)
	require.NoError(t, cluster.TryInstall(next, "--toleration team:NoSchedule"))

	const operator, agent = "HelmRelease/flux-system/gpu-operator", "HelmRelease/flux-system/agent"
	for _, release := range []string{operator, agent} {
		inOrder(t, cluster.Writes, "patch "+release, "apply ConfigMap/flux-system/gpu-operator-site",
			"apply "+operator, "patch "+operator, "patch "+agent)
	}
	assert.False(t, flux.IsSuspended(cluster.Live(flux.HelmRelease.In("flux-system", "agent"))))
}

func TestTheOrderOfAnUninstall(t *testing.T) {
	cluster := newCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open(), fixture.Tuning), everything)
	require.NoError(t, uninstall(t, cluster))
	inOrder(t, cluster.Writes,
		"patch DaemonSet/default/health", "delete Skyhook/tuning", "delete HelmRelease/flux-system/gpu-operator",
		"delete HelmRelease/flux-system/skyhook-operator", "patch Node/old", "delete ConfigMap/flux-system/aicr-record")
}

func TestARunThatIsKilledAfterAnyWriteIsCompletedByTheNext(t *testing.T) {
	first := enginetest.Bundle(t, fixture.Open(), fixture.Agent, fixture.Tuning)
	second := enginetest.Bundle(t, fixture.Open(), "{name: gpu-operator, version: v26.7.1}", fixture.Tuning)
	const undo = "--toleration team:NoSchedule- --exclude-nodes pool=old- --gpu-client ds/default/health- --prune"
	commands := []func(*enginetest.Cluster) error{
		func(c *enginetest.Cluster) error { return c.TryInstall(first, everything) },
		func(c *enginetest.Cluster) error { return c.TryInstall(nil, "--system-toleration infra:NoSchedule") },
		func(c *enginetest.Cluster) error { return c.TryInstall(second, undo) },
		func(c *enginetest.Cluster) error { return uninstall(t, c) },
	}
	undisturbed := newCluster(t)
	var want []map[string]string
	for _, command := range commands {
		require.NoError(t, command(undisturbed))
		want = append(want, undisturbed.Snapshot())
	}
	errKilled := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("killed")) // no step waits this one out
	for limit, killed := 0, true; killed; limit++ {
		killed = false
		cluster := newCluster(t)
		for i, command := range commands {
			cluster.Writes = nil
			cluster.BeforeWrite = func(string) error {
				if len(cluster.Writes) == limit {
					return errKilled
				}
				return nil
			}
			if err := command(cluster); err != nil {
				require.ErrorIs(t, err, errKilled)
				killed, cluster.BeforeWrite = true, nil
				require.NoError(t, command(cluster))
			}
			require.Equal(t, want[i], cluster.Snapshot(), "command %d, killed after %d writes", i, limit)
		}
		require.True(t, killed || limit > 10, "the commands make many writes")
	}
}

func TestAnotherRunsRecordIsNoticed(t *testing.T) {
	cluster := newCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
	stale, p := cluster.Plan(nil, "--toleration a:NoSchedule"), cluster.Plan(nil, "--toleration b:NoSchedule")
	var err error
	p.Record, err = cluster.Applier().SaveRecord(t.Context(), p.Record)
	require.NoError(t, err)

	_, err = cluster.Applier().SaveRecord(t.Context(), stale.Record)
	assert.ErrorContains(t, err, "it has changed")

	cluster.Edit(record.Ref("flux-system"), "metadata: {labels: {written: again}}")
	overtaken, err := cluster.Applier().Install(t.Context(), p.Plan)
	assert.NoError(t, err)
	assert.True(t, overtaken)
}

func TestANodeThatChangedIsPlannedAgain(t *testing.T) {
	old := object.Node.In("", "old")
	for edit, want := range map[string]string{
		"{other: label}": "false",
		"{nvidia.com/gpu.deploy.dcgm: paused-for-driver-upgrade}": "",
	} {
		t.Run(edit, func(t *testing.T) {
			cluster := newCluster(t)
			p := cluster.Plan(enginetest.Bundle(t, fixture.Open()), "--exclude-nodes pool=old")
			cluster.Edit(old, "metadata: {labels: "+edit+"}")
			_, err := cluster.Applier().Install(t.Context(), p.Plan)
			require.NoError(t, err)
			assert.Equal(t, want, cluster.Live(old).Label("nvidia.com/gpu.deploy.operands"))
			assert.Equal(t, want == "", len(cluster.Said) == 1, "a label that has to wait is reported")
		})
	}
}

func TestADeletionThatHangsStopsTheUninstall(t *testing.T) {
	cluster := newCluster(t)
	cluster.Install(enginetest.Bundle(t, fixture.Open()), "")
	operator := flux.HelmRelease.In("flux-system", "gpu-operator")
	cluster.Edit(operator, "metadata: {finalizers: [example.com/held]}")

	var stuck *apply.StuckError
	require.ErrorAs(t, uninstall(t, cluster), &stuck)
	assert.Equal(t, operator, stuck.Object.Ref())
	assert.Equal(t, []string{"delete " + operator.String()}, cluster.Writes[1:], "what could clear the finalizer stays")
}

func TestAnInstallStopsAnUninstallAtAnyPoint(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open(), fixture.Agent)
	for limit, overtaken := 1, true; overtaken; limit++ {
		overtaken = false
		writes := 0
		cluster := newCluster(t)
		cluster.Install(source, everything)
		applier := cluster.Applier()
		applier.Cluster = interleaved{cluster, func() {
			if writes++; writes == limit {
				overtaken = true
				require.NoError(t, cluster.TryInstall(nil, ""))
			}
		}}
		err := applier.Uninstall(t.Context(), plan.Uninstall(cluster.Observed()), cluster.Nodes)
		if !overtaken {
			require.NoError(t, err)
			require.Greater(t, limit, 10)
			continue
		}
		require.ErrorIs(t, err, apply.ErrInstalledMeanwhile, "before write %d", limit)
		require.NotNil(t, cluster.Live(record.Ref("flux-system")))
		require.Equal(t, "false", cluster.Live(object.Node.In("", "old")).Label("nvidia.com/gpu.deploy.operands"))
	}
}

// interleaved lets another run in before each deletion and patch.
type interleaved struct {
	*enginetest.Cluster
	other func()
}

func (c interleaved) Patch(ctx context.Context, ref object.Ref, patch values.Map) error {
	c.other()
	return c.Cluster.Patch(ctx, ref, patch)
}

func (c interleaved) Delete(ctx context.Context, ref object.Ref) error {
	return c.DeleteVersion(ctx, ref, "")
}

func (c interleaved) DeleteVersion(ctx context.Context, ref object.Ref, version string) error {
	c.other()
	return c.Cluster.DeleteVersion(ctx, ref, version)
}

func TestAnInstallWhoseRecordVanishesWritesItAgain(t *testing.T) {
	cluster := newCluster(t)
	p := cluster.Plan(enginetest.Bundle(t, fixture.Open()), everything)
	var err error
	p.Record, err = cluster.Applier().SaveRecord(t.Context(), p.Record)
	require.NoError(t, err)
	cluster.Remove(record.Ref("flux-system"))

	overtaken, err := cluster.Applier().Install(t.Context(), p.Plan)
	require.NoError(t, err)
	assert.True(t, overtaken)
	assert.Equal(t, []string{"pool=old"}, cluster.Observed().Record.Site.ExcludeNodes)
}
