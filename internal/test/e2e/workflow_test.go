package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/command/scaffold"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const workflowFile = ".github/workflows/aicr.yaml"

func TestTheWorkflowThatInitWritesIsValid(t *testing.T) {
	t.Parallel()
	workspace(t)
	testenv.Chdir(t, t.TempDir())
	aicr(t, "init")
	testenv.Run(t, "actionlint", workflowFile)
}

// runner does for a job what GitHub's would. gh and cosign are scripts that keep what they are given.
type runner struct {
	t *testing.T
	// origin is the bare repository, and kept the folder of those scripts.
	origin, kept string
	variables    map[string]string
}

// run checks out ref, and runs the steps of the job that the event starts. It returns the names of those that failed.
func (r runner) run(event, ref string) (failed []string) {
	t := r.t
	var workflow struct {
		Env  map[string]string `json:"env"`
		Jobs map[string]struct {
			If    string `json:"if"`
			Steps []struct {
				Name string            `json:"name"`
				ID   string            `json:"id"`
				If   string            `json:"if"`
				Run  string            `json:"run"`
				Env  map[string]string `json:"env"`
			} `json:"steps"`
		} `json:"jobs"`
	}
	checkout, temp := t.TempDir(), t.TempDir()
	testenv.Run(t, "git", "clone", "--quiet", "--branch", ref, r.origin, checkout)
	testenv.Write(t, filepath.Join(checkout, "login.json"), "what a step of the user's has left there")
	require.NoError(t, yamlfile.Reader{Lenient: true}.Decode([]byte(testenv.Read(t, filepath.Join(checkout, workflowFile))), &workflow))
	contexts := map[string]string{"github.token": "token", "github.event.number": "7"}
	maps.Copy(contexts, r.variables)
	holds := func(condition string) bool {
		switch condition {
		case "${{ !cancelled() }}":
			return true
		case "":
			return len(failed) == 0
		default:
			parts := words(condition)
			require.Equal(t, "github.event_name", parts[0], "this runner does not know the condition")
			return len(failed) == 0 && (parts[2] == "'"+event+"'") == (parts[1] == "==")
		}
	}
	for _, job := range workflow.Jobs {
		if len(failed) > 0 || !holds(job.If) {
			continue
		}
		for _, step := range job.Steps {
			contexts["steps."+step.ID+".outcome"] = "skipped"
			if step.Run == "" || !holds(step.If) {
				continue
			}
			script := testenv.Write(t, filepath.Join(temp, "step.sh"), "PATH="+r.kept+":$PATH\n"+step.Run)
			cmd := testenv.Command(t.Context(), t, "bash", "-e", script)
			cmd.Dir = checkout
			cmd.Env = append(cmd.Environ(), "RUNNER_TEMP="+temp)
			for name, value := range workflow.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			for name, expression := range step.Env {
				cmd.Env = append(cmd.Env, name+"="+contexts[words(expression)[1]])
			}
			out, err := cmd.CombinedOutput()
			contexts["steps."+step.ID+".outcome"] = "success"
			if err != nil {
				contexts["steps."+step.ID+".outcome"] = "failure"
				t.Logf("%s: %v\n%s", step.Name, err, out)
				failed = append(failed, step.Name)
			}
		}
	}
	return failed
}

func TestTheWorkflowCommentsAndRollsOut(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "jq")
	east, west := plainHelmFleet(t)
	r := runner{t: t, origin: t.TempDir(), kept: t.TempDir()}
	git := func(line string) string {
		return testenv.Run(t, "git", append(words("-c user.name=test -c user.email=test@example.com"), words(line)...)...)
	}
	script := func(path, text string) {
		require.NoError(t, os.Chmod(testenv.Write(t, path, "#!/bin/sh\nset -e\n"+text), 0o755))
	}
	script(filepath.Join(r.kept, "gh"), `[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ]; cp "$5" "${0%/*}/comment"`)
	script(filepath.Join(r.kept, "cosign"), `echo "$@" > "${0%/*}/signed"`)
	git("init --quiet --bare --initial-branch main " + r.origin)
	git("init --quiet --initial-branch main")
	git("remote add origin " + r.origin)
	git("commit --quiet --allow-empty --message start")
	git("push --quiet origin main")
	// propose pushes the folder as a pull request on top of main, and returns its comment.
	propose := func(wantFailed ...string) string {
		git("add --all")
		git("commit --quiet --message change")
		git("push --quiet --force origin HEAD:refs/heads/change")
		require.Equal(t, wantFailed, r.run("pull_request", "change"))
		return testenv.Read(t, filepath.Join(r.kept, "comment"))
	}
	edit := func(file, old, next string) {
		require.Contains(t, testenv.Read(t, file), old)
		testenv.Write(t, file, strings.Replace(testenv.Read(t, file), old, next, 1))
	}

	written := clitest.JSON[scaffold.Report](t, aicr(t, "init --context west --context east --registry registry.yaml --format json"))
	testenv.Run(t, "sh", "-ec", written.Next[0]+"\n"+written.Next[3]+" -l name=east --yes --timeout 3m")
	edit("fleet.yaml", "soak: 5m0s", "soak: 1s")
	edit("fleet.yaml", "snapshot: snapshots/west.json", "snapshot: snapshots/west.json\n    export: clusters/west")
	assert.Regexp(t, `^No changes`, propose())
	git("push --quiet origin main")
	script(filepath.Join(r.origin, "hooks", "post-receive"), // in place of Flux's GitRepository
		`dir=$(mktemp -d -p "$PWD"); git archive main clusters/west | tar -x -C "$dir"
kubectl --context west apply --server-side --force-conflicts --field-manager=kustomize-controller -k "$dir/clusters/west"`)
	adopted := west.drivers()
	require.Empty(t, r.run("push", "main"))
	assert.Equal(t, adopted, west.drivers(), "Git takes the release over as it runs")
	git("pull --quiet origin main")

	edit("sites/west.yaml", "kind: Site", "kind: Site\nplatform: host-driver")
	assert.Regexp(t, `Unsafe: it takes the driver off 2 nodes in 1 cluster(?s:.*)Sites changed \| west`, propose(), "a platform is open")
	git("reset --quiet --hard origin/main")

	testenv.Write(t, "sites/east.yaml", fixture.SiteFile("tolerationLists: {gpu-operator: {daemonsets.tolerations: [{key: other}]}}"))
	assert.Regexp(t, `^The check fails(?s:.*)\n---\n\nUnsafe: `, propose("Check"))
	git("reset --quiet --hard origin/main")

	edit("recipe.yaml", "name: gpu-operator", "name: gpu-opertor")
	assert.Regexp(t, `^The check could not run(?s:.*)There is no forecast`, propose("Build", "Forecast", "Lint"))
	git("reset --quiet --hard origin/main")

	edit("recipe.yaml", "version: v26.7.0", "version: v26.7.0\n    values: {driver: {version: 580.167.08}}")
	assert.Regexp(t, `^Disruptive: GPU workloads are evicted from 2 nodes in 1 cluster(?s:.*)→ sha256`, propose())
	git("push --quiet origin main")
	untouched := east.drivers()
	require.Empty(t, r.run("push", "main"))
	git("pull --quiet origin main")
	assert.Equal(t, "Refresh the snapshots\nExport the wave canary\n", git("log --format=%s -2"))
	assert.NotContains(t, git("ls-files"), "login.json")
	assert.Regexp(t, `west .* flux +580.167.08 2/2 +healthy`, aicr(t, "fleet status --strict").Out)
	assert.Empty(t, west.list(object.Node, gpuoperator.SkipLabel))
	assert.Equal(t, untouched, east.drivers(), "its site has its own driver")
	testenv.Run(t, "sh", "-ec", written.Next[0])
	assert.Regexp(t, `^No changes`, aicr(t, "fleet diff ./bundle").Out)

	edit("fleet.yaml", "\n    export: clusters/west", "")
	host := testenv.StartRegistry(t, true).Host
	r.variables = map[string]string{"vars.BUNDLE_REPOSITORY": host + "/gpu/stack"}
	git("commit --quiet --all --message direct")
	git("push --quiet origin main")
	assert.Equal(t, []string{"Roll out"}, r.run("push", "main"), "Git still deploys west, and a refusal fails the job")
	assert.Regexp(t, `^sign --yes `+host+`/gpu/stack@sha256:\w{64}\n$`, testenv.Read(t, filepath.Join(r.kept, "signed")))
}
