//go:build unix

package e2e

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

// onTerminal runs a shell command on a pseudo-terminal, and types keys once it has shown prompt.
// It returns all that was shown, and the exit status.
func onTerminal(t *testing.T, command, prompt, keys string) (string, int) {
	t.Helper()
	cmd := testenv.Command(t.Context(), t, "sh", "-c", command)
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=")
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	var shown strings.Builder
	screen := bufio.NewReader(io.TeeReader(terminal, &shown))
	for !strings.Contains(shown.String(), prompt) {
		_, err := screen.ReadByte()
		require.NoError(t, err, "%q never showed in:\n%s", prompt, &shown)
	}
	if keys != "" {
		_, err = terminal.WriteString(keys)
		require.NoError(t, err)
	}
	// A terminal ends with an error when its program does, and the exit status says the rest.
	_, _ = io.Copy(io.Discard, screen)
	_ = cmd.Wait()
	return shown.String(), cmd.ProcessState.ExitCode()
}

func TestColourIsForTerminalsOnly(t *testing.T) {
	t.Parallel()
	workspace(t)
	for _, test := range []struct {
		command    string
		wantColour bool
	}{
		{"aicr recipe show default", true},
		{"NO_COLOR=1 aicr recipe show default", false},
		{"aicr recipe show default | cat", false},
		{"aicr nonsense", true},
		{"TERM=dumb aicr nonsense", false},
		{"aicr nonsense 2>&1 | cat", false},
	} {
		t.Run(test.command, func(t *testing.T) {
			shown, _ := onTerminal(t, test.command, "", "")
			require.NotEmpty(t, shown)
			assert.Equal(t, test.wantColour, strings.Contains(shown, "\x1b["))
		})
	}
}

func TestCtrlCAndQuestionsOnATerminal(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	aicr(t, "bundle --dynamic-tolerations all")
	const ctrlC = "\x03"

	shown, status := onTerminal(t, "exec aicr install --toleration reserved-by:NoSchedule --wait", "skyhook-operator: ", ctrlC)
	assert.Equal(t, 2, status, shown)
	assert.Contains(t, shown, "interrupted; it is safe to run the same command again")
	assert.NotContains(t, shown, "context canceled")
	aicr(t, "install")

	for _, keys := range []string{ctrlC, "\n"} {
		shown, status = onTerminal(t, "exec aicr uninstall", "[y/N]", keys)
		assert.Equal(t, 2, status, shown)
		assert.Contains(t, c.siteValues("gpu-operator"), "key: reserved-by")
	}
	shown, status = onTerminal(t, "exec aicr uninstall", "[y/N]", "y\n")
	assert.Equal(t, 0, status, shown)
	assert.Empty(t, c.kubectl("get", "helmreleases", "--all-namespaces", "--output", "name"))
}
