// Package clitest runs aicr's command line inside a test's own process or, for a test with a workspace of its own, as a program.
package clitest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/test/testenv"
)

// Result is the outcome of one command.
type Result struct {
	Status      int
	Out, Stderr string
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Status, r.Out, r.Stderr) }

// Try runs a command in this process, whatever its exit status.
func Try(ctx context.Context, args ...string) Result {
	var out, stderr strings.Builder
	status := cli.Run(ctx, "test", args, &terminal.UI{In: strings.NewReader(""), Out: &out, Err: &stderr})
	return Result{status, out.String(), stderr.String()}
}

// Exec is Try for the program aicr on the PATH, in the test's workspace.
func Exec(t testing.TB, args ...string) Result {
	return ExecContext(t.Context(), t, args...)
}

// ExecContext is Exec that presses Ctrl-C when ctx ends.
func ExecContext(ctx context.Context, t testing.TB, args ...string) Result {
	var out, stderr strings.Builder
	cmd := testenv.Command(ctx, t, "aicr", args...)
	cmd.Stdout = &out
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Result{cmd.ProcessState.ExitCode(), out.String(), stderr.String()}
}

// Run runs line, split at spaces, followed by more as they are. The test fails on any other exit status.
func Run(t testing.TB, status int, line string, more ...string) Result {
	t.Helper()
	args := append(strings.Fields(line), more...)
	var r Result
	if testenv.HasWorkspace(t) {
		r = Exec(t, args...)
	} else {
		r = Try(t.Context(), args...)
	}
	require.Equal(t, status, r.Status, "aicr %s %v\n%s", line, more, r)
	return r
}

// JSON decodes a command's output.
func JSON[T any](t testing.TB, r Result) (out T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.Out), &out))
	return out
}

// Workspace moves to an empty folder with no network and no kubeconfig, and with the charts in the given folder.
func Workspace(t testing.TB, charts string) {
	t.Chdir(t.TempDir())
	t.Setenv("AICR_CHART_DIR", charts)
	t.Setenv("AICR_OFFLINE", "true")
	t.Setenv("AICR_CACHE_DIR", t.TempDir())
	t.Setenv("KUBECONFIG", "none")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("SOURCE_DATE_EPOCH", "")
}

// Fixture returns the flags of aicr bundle for the fixture recipe: the default stack, an agent and a Skyhook.
func Fixture() []string {
	return []string{"--registry", testenv.Path("testdata", "registry.yaml"), "--recipe", testenv.Path("testdata", "recipe.yaml")}
}

// Registry starts an OCI registry in memory, and returns oci://localhost:PORT.
func Registry(t testing.TB) string {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http://127.0.0.1", "oci://localhost", 1)
}
