package testenv

import (
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// A workspace is a test's own working directory and environment. The process has only one of each, so tests that change those
// cannot run in parallel. Read, Write, Run, Try, Start and Command work in the test's workspace, which its subtests inherit.
type workspace struct {
	dir string
	env []string
}

// workspaces holds each running test's, by the test's name.
var workspaces sync.Map

func workspaceOf(t testing.TB) (workspace, bool) {
	for name := t.Name(); name != path.Dir(name); name = path.Dir(name) {
		if w, found := workspaces.Load(name); found {
			return w.(workspace), true
		}
	}
	return workspace{}, false
}

func setWorkspace(t testing.TB, w workspace) {
	workspaces.Store(t.Name(), w)
	t.Cleanup(func() { workspaces.Delete(t.Name()) })
}

// HasWorkspace reports whether the test, or one that it is part of, has called Chdir or Setenv.
func HasWorkspace(t testing.TB) bool {
	_, found := workspaceOf(t)
	return found
}

// Chdir is t.Chdir for a parallel test. It leaves the process where it is.
func Chdir(t testing.TB, dir string) {
	w, _ := workspaceOf(t)
	w.dir = Abs(t, dir)
	setWorkspace(t, w)
}

// Setenv is t.Setenv for a parallel test. Only the programs that the test starts see the variable.
func Setenv(t testing.TB, name, value string) {
	w, _ := workspaceOf(t)
	w.env = append(slices.Clone(w.env), name+"="+value)
	setWorkspace(t, w)
}

// Abs returns the path by which this process finds a file of the test's workspace.
func Abs(t testing.TB, file string) string {
	w, found := workspaceOf(t)
	if !found || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(w.dir, file)
}

// Command is exec.CommandContext in the test's workspace.
func Command(ctx context.Context, t testing.TB, name string, args ...string) *exec.Cmd {
	w, _ := workspaceOf(t)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), w.env...)
	return cmd
}
