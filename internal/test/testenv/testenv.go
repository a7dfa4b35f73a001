// Package testenv gives tests their fixtures and real servers. Every server listens on loopback only.
package testenv

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Path returns a path in the repository.
func Path(elements ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", "..", ".."}, elements...)...)
}

// Tool returns the path of a test server or client. Without it the test skips, or fails if AICR_E2E is "required".
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("AICR_E2E") == "required" {
		t.Fatalf("%s is not on the PATH", name)
	} else if err != nil {
		t.Skipf("%s is not on the PATH; make tools installs it", name)
	}
	return path
}

// External returns a variable that points at another project's files, and skips the test without it.
func External(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("set %s to %s", variable, what)
	}
	return value
}

// RealCharts returns the folder with the real charts.
func RealCharts(t testing.TB) string {
	t.Helper()
	return External(t, "AICR_CHART_DIR", "a folder with the real charts")
}

// Run runs a tool, and returns its standard output.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	out, err := Try(t, Tool(t, name), args...)
	require.NoError(t, err)
	return out
}

// Try runs a program. Its error holds all of the program's output.
func Try(t testing.TB, name string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := Command(t.Context(), t, name, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Write makes a file, with its folders, and returns its path.
func Write(t testing.TB, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(Abs(t, path)), 0o755))
	require.NoError(t, os.WriteFile(Abs(t, path), []byte(text), 0o644))
	return path
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(Abs(t, path))
	require.NoError(t, err)
	return string(data)
}

// Servers get ports below those that the kernel hands out, since a slow one takes its port seconds after Address has tried it.
const (
	firstPort = 10_000
	portCount = 20_000
)

var (
	// portOffset keeps apart the ports of test processes that run at the same time.
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int32
)

// Address returns a free port on loopback, as HOST:PORT.
func Address(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		var listener net.Listener
		port := firstPort + (portOffset+int(portsTried.Add(1)))%portCount
		listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			require.NoError(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatalf("no port is free: %v", err)
	return ""
}

// Start runs a server until the test ends, or until stop is called. With AICR_SERVER_LOGS, a failed test shows the end of its log.
func Start(t testing.TB, env []string, path string, args ...string) (stop func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	cmd := Command(context.Background(), t, path, args...) // stop ends it, after what was started later
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = append(cmd.Env, env...)
	require.NoError(t, cmd.Start())
	stop = func() {
		// It may have been stopped before.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(func() {
		stop()
		require.NoError(t, log.Close())
		if text := Read(t, log.Name()); t.Failed() && os.Getenv("AICR_SERVER_LOGS") != "" {
			t.Logf("%s:\n%s", filepath.Base(path), text[max(0, len(text)-4000):])
		}
	})
	return stop
}

// Eventually waits until check passes, and fails with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// ChartVersions are those at which Charts writes each fixture.
var ChartVersions = map[string][]string{
	"gpu-operator":     {"v26.3.3", "v26.7.0", "v26.7.1"},
	"skyhook-operator": {"v0.15.1", "v0.15.2"},
	"agent":            {"1.0.0", "1.1.0", "v2.4.0", "2.4.0+site.1"},
	"node-agent":       {"1.0.0"},
}

// Charts writes the fixture charts to a new folder that serves as --chart-dir. node-agent is agent under another name.
func Charts(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, WriteCharts(dir))
	return dir
}

// WriteCharts is Charts for a given folder.
func WriteCharts(dir string) error {
	for name, versions := range ChartVersions {
		for _, version := range versions {
			target := filepath.Join(dir, name+"-"+version)
			if err := os.CopyFS(target, os.DirFS(Path("testdata", "charts", strings.TrimPrefix(name, "node-")))); err != nil {
				return err
			}
			appVersion, _, _ := strings.Cut(version, "+")
			meta := fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\nappVersion: %s\n", name, version, appVersion)
			if err := os.WriteFile(filepath.Join(target, "Chart.yaml"), []byte(meta), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// Pages lists the README and every page of the manual.
func Pages(t testing.TB) []string {
	t.Helper()
	pages, err := filepath.Glob(Path("docs", "*", "*.md"))
	require.NoError(t, err)
	return append(pages, Path("README.md"))
}
