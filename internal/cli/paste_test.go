package cli_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// fixCase is a cluster in memory with one fault, for which aicr prints a command.
type fixCase struct {
	name string
	kind finding.Kind
	// nodes are as enginetest.NodeObject takes them. The cluster also has the node "system", unless noSystemNode is set.
	nodes        []string
	noSystemNode bool
	// bundle are the flags of aicr bundle for the fixture recipe.
	bundle string
	// prepare, unless nil, runs once ./bundle is built.
	prepare func(*testing.T, *fakeapi.Server)
	// command shows the finding, and site are flags for it that the fix has to repeat. Afterwards it runs without them.
	command, site string
	// wantFix is a part of the printed commands.
	wantFix string
}

// testFixes pastes each case's fix, and wants the finding gone, with no error left.
func testFixes(t *testing.T, cases []fixCase) {
	for _, c := range cases {
		t.Run(string(c.kind)+"/"+c.name, func(t *testing.T) {
			clitest.Workspace(t, testenv.Charts(t))
			cluster := fakeapi.Start(t)
			if !c.noSystemNode {
				addNodes(t, cluster, "system")
			}
			addNodes(t, cluster, c.nodes...)
			clitest.Run(t, 0, "bundle "+c.bundle, clitest.Fixture()...)
			if c.prepare != nil {
				c.prepare(t, cluster)
			}
			isTheFault := func(f wording.Printed) bool { return f.Kind == c.kind && f.Fix.Command != "" }

			found := findingsOf(t, c.command+" "+c.site)
			i := slices.IndexFunc(found, isTheFault)
			require.GreaterOrEqual(t, i, 0, "no such finding with a command: %+v", found)
			fix := found[i].Fix
			assert.Contains(t, fix.BundleCommand+"\n"+fix.Command, c.wantFix)

			if fix.BundleCommand != "" {
				runPrinted(t, fix.BundleCommand)
				require.NoError(t, os.RemoveAll("bundle")) // from here on, commands go by the record
			}
			runPrinted(t, fix.Command)
			becomeReady(cluster)
			for _, f := range findingsOf(t, c.command) {
				assert.False(t, isTheFault(f) || f.Severity == finding.Error, "after %s: %s: %s", fix.Command, f.Kind, f.Message)
			}
		})
	}
}

func addNodes(t *testing.T, cluster *fakeapi.Server, descriptions ...string) {
	for _, description := range descriptions {
		cluster.Add(string(values.JSON(enginetest.NodeObject(t, description))))
	}
}

// findingsOf runs a command that may pass or fail on its findings.
func findingsOf(t *testing.T, line string) []wording.Printed {
	t.Helper()
	r := clitest.Try(t.Context(), strings.Fields(line+" --format json")...)
	require.Less(t, r.Status, 2, "aicr %s\n%s", line, r)
	return clitest.Findings(t, r)
}

// runPrinted runs a printed command, and answers yes to aicr's question. A test skips where the program is not installed.
func runPrinted(t *testing.T, command string) {
	t.Helper()
	words := shellWords(t, command)
	if words[0] != "aicr" {
		out, err := exec.Command(testenv.Tool(t, words[0]), words[1:]...).CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, out)
		return
	}
	if words[1] == "install" || words[1] == "label" {
		words = append(words, "--yes")
	}
	clitest.Run(t, 0, "", words[1:]...)
}

// shellWords has a shell split the printed command, as it would for someone who pastes it.
func shellWords(t *testing.T, command string) []string {
	out, err := exec.Command(testenv.Tool(t, "sh"), "-c", `printf '%s\n' `+command).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}
