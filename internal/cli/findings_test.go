package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
)

// withFormat lists the commands below cmd that take --format.
func withFormat(cmd *cobra.Command) (paths []string) {
	if cmd.Flags().Lookup("format") != nil {
		paths = append(paths, strings.TrimPrefix(cmd.CommandPath(), "aicr "))
	}
	for _, sub := range cmd.Commands() {
		paths = append(paths, withFormat(sub)...)
	}
	return paths
}

func TestEveryCommandsJSONHasOneListOfFindings(t *testing.T) {
	cluster := fakeCluster(t)
	keepReady(cluster)
	clitest.Run(t, 0, "install --wait --timeout 10s") // an undo needs a proven record
	addNodes(t, cluster, "a team=x:NoSchedule "+enginetest.GPU)
	pushed := clitest.Registry(t) + "/stack:1"
	clitest.Run(t, 0, "push bundle "+pushed)
	writeFleet(t, []fleetfile.Cluster{{Name: "only", Kubeconfig: os.Getenv("KUBECONFIG"), Snapshot: "only.yaml"}})
	clitest.Run(t, 0, "fleet snapshot")
	// A command that is not listed runs with no arguments.
	arguments := map[string][]string{
		"bundle":          {"--output baked"},
		"inspect":         {"bundle", "bundle --images"},
		"push":            {"bundle " + pushed},
		"pull":            {pushed + " --output pulled"},
		"mirror":          {"bundle carry"},
		"diff":            {"bundle"},
		"install":         {"", "--export out"},
		"uninstall":       {"--dry-run"},
		"label":           {"--dry-run"},
		"fleet check":     {"bundle"},
		"fleet diff":      {"bundle"},
		"fleet install":   {"bundle --dry-run"},
		"recipe show":     {"default"},
		"recipe lint":     {"--recipe default"},
		"recipe outdated": {"--recipe default"},
		"platform show":   {"k3s"},
	}
	for _, path := range withFormat(cli.New("test", &terminal.UI{})) {
		lines, listed := arguments[path]
		if !listed {
			lines = []string{""}
		}
		for _, line := range lines {
			t.Run(path+" "+line, func(t *testing.T) {
				if path == "init" {
					t.Chdir(t.TempDir())
				}
				r := clitest.Try(t.Context(), strings.Fields(path+" --format json "+line)...)
				require.Less(t, r.Status, 2, r)
				assert.Equal(t, 1, strings.Count(r.Out, "\n  \"findings\": ["), "one list, at the top")
				assert.NotRegexp(t, `"(warnings|consequences|compatibility|findingDetails|mend)": \[`, r.Out)
				for _, f := range clitest.Findings(t, r) {
					assert.NotEmpty(t, f.Kind)
					assert.NotEmpty(t, f.Message)
					assert.Contains(t, []finding.Severity{finding.Error, finding.Warning, finding.Note}, f.Severity)
				}
			})
		}
	}
}
