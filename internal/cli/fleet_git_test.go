package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestAClusterThatCannotBeReachedGetsItsExportAndIsSaidToBeUnwatched(t *testing.T) {
	pullRequest(t)
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=580.167.08 -o new")
	writeFleet(t, []fleetfile.Cluster{
		{Name: "east", Export: "git", Snapshot: "east.json", Sites: []string{"site.yaml"}}, {Name: "far", Export: "far"},
	})
	assert.Contains(t, clitest.Run(t, 2, "fleet install new").Stderr, "evictions: 16 nodes")

	said := &cue{text: "no such line"}
	status, rollout, states := rollOut(t.Context(), t, "new", said)
	assert.Equal(t, 1, status)
	assert.Equal(t, fleet.AwaitsGit, rollout.State, "one commit must not change both waves")
	assert.Equal(t, []fleet.Phase{fleet.Unwatched, fleet.NotStarted}, states)
	assert.Contains(t, testenv.Read(t, "git/gpu-operator/defaults.yaml"), "580.167.08")
	assert.NoDirExists(t, "far")
	assert.Contains(t, said.String(), "it is unwatched")
	assert.Contains(t, strings.Join(rollout.Next, "\n"), "aicr rollout pause --context east")

	status, rollout, states = rollOut(t.Context(), t, "new", said)
	assert.Zero(t, status)
	assert.Equal(t, []fleet.Phase{fleet.Unwatched, fleet.Unwatched}, states)
	assert.Contains(t, strings.Join(rollout.Next, "\n"), "commit far")

	assert.Regexp(t, `far +- +- +- +unwatched`, clitest.Run(t, 0, "fleet status").Out)
	clitest.Run(t, 1, "fleet status --strict")
	clitest.Run(t, 1, "fleet rollout pause")
	assert.Regexp(t, "^No changes", clitest.Run(t, 0, "fleet diff new").Out)
	assert.Contains(t, clitest.Run(t, 2, "fleet check new").Out, "nothing shows its nodes")

	writeFleet(t, []fleetfile.Cluster{{Name: "east", Export: "git", Context: "mistyped"}})
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --yes").Stderr, "to write its export unwatched")
}

func TestWaitingForGitIsNoFailure(t *testing.T) {
	fakeCluster(t)
	entry := fleetfile.Cluster{Name: "east", Kubeconfig: os.Getenv("KUBECONFIG")}
	writeFleet(t, []fleetfile.Cluster{entry})
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --await-git").Stderr, "no cluster has an export")

	entry.Export = "git"
	writeFleet(t, []fleetfile.Cluster{entry})
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --await-git --dry-run").Stderr, "no effect with --dry-run")
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --adopt").Stderr, "every cluster has an export")
	for _, line := range []string{"bundle", "bundle --await-git --timeout 600ms"} {
		status, rollout, states := rollOut(t.Context(), t, line, &cue{text: "no such line"})
		assert.Equal(t, 1, status)
		assert.Equal(t, fleet.AwaitsGit, rollout.State)
		assert.Equal(t, []fleet.Phase{fleet.AwaitsGit}, states)
		assert.Empty(t, rollout.GoBack)
	}
}
