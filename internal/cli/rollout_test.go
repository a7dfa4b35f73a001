package cli_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/command/undo"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

var (
	provenRef    = record.ProvenRef("flux-system")
	agentRelease = flux.HelmRelease.In("flux-system", "agent")
)

func statusOf(t *testing.T) status.Report {
	return clitest.JSON[status.Report](t, clitest.Try(t.Context(), "status", "--format", "json"))
}

func undoes(t *testing.T, flags string) undo.State {
	t.Helper()
	return clitest.JSON[undo.Report](t, clitest.Run(t, 0, "rollout undo --format json "+flags)).State
}

// rebuild writes the fixture's bundle with another value.
func rebuild(t *testing.T, output, value string) {
	clitest.Run(t, 0, "bundle --dynamic all --set agent:build="+value+" -o "+output, clitest.Fixture()...)
}

// withoutAgent overwrites ./bundle with the default recipe's.
func withoutAgent(t *testing.T) {
	clitest.Run(t, 0, "bundle --dynamic all --registry", testenv.Path("testdata", "registry.yaml"))
}

func failRelease(cluster *fakeapi.Server) {
	cluster.Fail(nil)
	becomeReady(cluster)
	cluster.Patch(operatorRelease, `status: {conditions: [{type: Ready, status: "False", reason: UpgradeFailed, message: bad}]}`)
}

func TestUndoNeedsNoFolderAndNeverGoesFurtherBack(t *testing.T) {
	cluster := fakeCluster(t)
	keepReady(cluster)
	rebuild(t, "first", "1")
	clitest.Run(t, 0, "install first --wait --timeout 10s")
	first := statusOf(t).Bundle
	withoutAgent(t)
	clitest.Run(t, 0, "install bundle --prune --yes")
	good := statusOf(t).Bundle
	rebuild(t, "bundle", "2")
	clitest.Run(t, 0, "install bundle --toleration team:NoSchedule")
	failRelease(cluster)
	rebuild(t, "bundle", "3")
	clitest.Run(t, 0, "install bundle")
	failRelease(cluster)
	require.NoError(t, os.RemoveAll("bundle"))

	failing := statusOf(t)
	assert.Equal(t, good, failing.Previous.Origin, "it was proven before the change, though nobody had waited")
	assert.True(t, failing.CanUndo)
	cluster.TakeWrites()
	assert.Equal(t, undo.Planned, undoes(t, "--dry-run"))
	assert.Regexp(t, "(?s)uninstalls.*agent.*add --yes", clitest.Run(t, 2, "rollout undo").Stderr)
	assert.Empty(t, cluster.TakeWrites())

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cluster.Fail(func(r *http.Request) error {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/helmreleases") && !r.URL.Query().Has("dryRun") {
			interrupt()
		}
		return nil
	})
	require.Equal(t, 2, clitest.Try(ctx, "rollout", "undo", "--yes").Status)
	keepReady(cluster)
	assert.Equal(t, undo.Restored, undoes(t, "--yes --timeout 10s"))
	assert.Nil(t, cluster.Get(agentRelease))
	assert.NotContains(t, clitest.Run(t, 0, "status --print-site").Out, "team")

	back := statusOf(t)
	assert.Equal(t, good, back.Bundle)
	assert.Equal(t, first, back.Previous.Origin)
	assert.False(t, back.CanUndo)
	cluster.TakeWrites()
	assert.Contains(t, clitest.Run(t, 0, "rollout undo --yes").Stderr, "fix: aicr install "+first.Reference)
	assert.Empty(t, cluster.TakeWrites())

	clitest.Run(t, 0, "uninstall --yes")
	assert.Nil(t, cluster.Get(provenRef))
}

func TestUndoSparesWhatWasLeftOverBefore(t *testing.T) {
	cluster := fakeCluster(t)
	keepReady(cluster)
	clitest.Run(t, 0, "install")
	withoutAgent(t)
	clitest.Run(t, 0, "install bundle --wait --timeout 10s")
	clitest.Run(t, 0, "install --toleration team:NoSchedule")
	assert.Equal(t, undo.Restored, undoes(t, "--yes --timeout 10s"))
	assert.NotNil(t, cluster.Get(agentRelease))
	assert.Equal(t, undo.Unchanged, undoes(t, ""))
	clitest.Run(t, 0, "install --prune --yes")
	assert.Nil(t, cluster.Get(agentRelease), "the record still lists it")
}

func TestWithoutAProvenRecordTheWayBackSkipsAFailingBundle(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	assert.Contains(t, clitest.Run(t, 2, "rollout undo").Stderr, "names no earlier bundle")
	first := statusOf(t).Bundle
	for _, name := range []string{"bad", "worse"} {
		rebuild(t, name, name)
		clitest.Run(t, 0, "install "+name)
		failRelease(cluster)
	}
	assert.Nil(t, cluster.Get(provenRef))
	assert.Equal(t, first, statusOf(t).Previous.Origin)
	refused := clitest.Run(t, 2, "rollout undo -n flux-system")
	assert.Contains(t, refused.Stderr, "aicr install "+first.Reference+" --wait --prune -n flux-system")
}

func TestAProvenRecordThatCannotBeUsedStopsNoInstall(t *testing.T) {
	cluster := fakeCluster(t)
	keepReady(cluster)
	clitest.Run(t, 0, "install --wait --timeout 10s")
	cluster.Patch(provenRef, "data: {record.yaml: damaged}")
	clitest.Run(t, 0, "status")
	assert.Contains(t, clitest.Run(t, 2, "rollout undo").Stderr, "cannot be read")
	clitest.Run(t, 0, "install --wait --timeout 10s")
	assert.Equal(t, undo.Unchanged, undoes(t, ""))

	cluster.Forbid(provenRef.Name)
	assert.Contains(t, clitest.Run(t, 0, "install --wait --timeout 10s").Stderr, "not kept for aicr rollout undo")
}

func TestRolloutRefusesBadInput(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	cluster.TakeWrites()
	for _, c := range []struct{ line, want string }{
		{"rollout pause -l a=(", "not a label selector"},
		{"rollout resume --timeout 0s", "must be positive"},
		{"rollout undo --dry-run --timeout 1m", "no effect with --dry-run"},
		{"rollout undo --export out", "--export has no effect"},
		{"fleet rollout undo --dry-run --yes", "no effect with --dry-run"},
		{"fleet rollout stop", "unknown command"},
	} {
		assert.Contains(t, clitest.Run(t, 2, c.line).Stderr, c.want, c.line)
	}
	assert.Empty(t, cluster.TakeWrites())
}

func TestUndoUnderGitWritesOnlyItsOwnExport(t *testing.T) {
	cluster := fakeCluster(t)
	keepReady(cluster)
	clitest.Run(t, 0, "install --wait --timeout 10s")
	good := statusOf(t).Bundle
	require.NoError(t, os.Mkdir(".git", 0o700))
	rebuild(t, "bad", "bad")
	clitest.Run(t, 0, "install bad --export other")
	clitest.Run(t, 0, "install bad --export out --toleration team:NoSchedule")
	cluster.Add(testenv.Read(t, "out/aicr-record.yaml"))

	assert.Contains(t, clitest.Run(t, 2, "rollout undo --export other").Stderr, "which is deployed from out")
	require.NoError(t, os.Rename("out", "moved"))
	assert.Contains(t, clitest.Run(t, 1, "rollout undo").Out, "fix: aicr rollout undo --export out")
	require.NoError(t, os.Rename("moved", "out"))
	assert.Equal(t, undo.Planned, undoes(t, "--dry-run"))
	assert.Contains(t, testenv.Read(t, "out/site.yaml"), "team")

	assert.Regexp(t, "(?s)commit out.*aicr rollout resume -n flux-system", clitest.Run(t, 0, "rollout undo --yes -n flux-system").Out)
	assert.NotContains(t, testenv.Read(t, "out/site.yaml"), "team")
	assert.Contains(t, testenv.Read(t, "out/.aicr-export.yaml"), good.Identity)
	assert.NotContains(t, testenv.Read(t, "out/aicr-record.yaml"), "previous:")
}

func outcomesOf(t *testing.T, exit int, line string) (states []fleet.Phase) {
	t.Helper()
	for _, c := range clitest.JSON[fleet.Outcomes](t, clitest.Run(t, exit, "fleet rollout "+line+" --format json")).Clusters {
		states = append(states, c.State)
	}
	return states
}

func TestAFleetIsProvenOnlyAfterItsSoak(t *testing.T) {
	canary, prod := fleetOfTwo(t)
	keepReady(canary)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, stopped, _ := rollOut(ctx, t, "next --soak 1h --timeout 10s", &cue{text: "soaking", act: interrupt})
	assert.Equal(t, []string{"aicr fleet rollout undo -l 'name in (canary)'"}, stopped.GoBack)

	assert.Equal(t, []fleet.Phase{fleet.Planned, fleet.Unchanged}, outcomesOf(t, 0, "undo --dry-run"))
	assert.Contains(t, clitest.Run(t, 2, "fleet rollout undo").Stderr, "this takes 1 cluster back")
	assert.Equal(t, []fleet.Phase{fleet.Done, fleet.Unchanged}, outcomesOf(t, 0, "undo --yes --timeout 10s"))
	assert.Empty(t, prod.TakeWrites())

	keepReady(prod)
	clitest.Run(t, 0, "fleet install next --yes --soak 0s --timeout 10s")
	assert.Equal(t, []fleet.Phase{fleet.Unchanged, fleet.Unchanged}, outcomesOf(t, 0, "undo"))
}

func TestAFailureStopsAFleetsResumeAndNotItsPause(t *testing.T) {
	canary, _ := fleetOfTwo(t)
	canary.Forbid("version")
	assert.Equal(t, []fleet.Phase{fleet.Failed, fleet.Paused}, outcomesOf(t, 1, "pause"))
	assert.Equal(t, []fleet.Phase{fleet.Failed, fleet.NotStarted}, outcomesOf(t, 1, "resume --timeout 10s"))
	assert.Equal(t, []fleet.Phase{fleet.Done}, outcomesOf(t, 0, "resume --timeout 10s -l name=prod"))
}
