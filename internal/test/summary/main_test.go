package main

import (
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

func TestFailuresShowAndSkipsAreCounted(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	results := newResults()
	require.NoError(t, results.follow(strings.NewReader(`
{"Action": "output", "Package": "p", "Test": "A", "Output": "quiet\n"}
{"Action": "pass", "Package": "p", "Test": "A"}
{"Action": "output", "Package": "p", "Test": "B", "Output": "    b_test.go:7: set X to a folder\n"}
{"Action": "skip", "Package": "p", "Test": "B"}
{"Action": "output", "Package": "p", "Test": "C", "Output": "panic: timed out\n"}
{"Action": "fail", "Package": "p"}`), &out))
	results.print(&out)
	assert.Regexp(t, `^panic: timed out\n\nSkipped.*\n   1  set X to a folder\n\n1 passed, 1 failed, 1 skipped\n$`, out.String())
}

func TestTheSecondPassRunsWhatTheFirstSkipped(t *testing.T) {
	t.Parallel()
	results := newResults()
	require.NoError(t, results.follow(strings.NewReader(`
{"Action": "pass", "Package": "p", "Test": "A"}
{"Action": "skip", "Package": "q", "Test": "B/sub"}
{"Action": "pass", "Package": "q", "Test": "B"}
{"Action": "skip", "Package": "r", "Test": "C"}`), io.Discard))
	args, found := results.skippedArgs()
	assert.True(t, found)
	assert.Equal(t, []string{"-run", "^(B|C)$", "q", "r"}, args)

	require.NoError(t, results.follow(strings.NewReader(`
{"Action": "run", "Package": "q", "Test": "B"}
{"Action": "run", "Package": "q", "Test": "B/sub"}
{"Action": "pass", "Package": "q", "Test": "B/sub"}
{"Action": "pass", "Package": "q", "Test": "B"}
{"Action": "run", "Package": "r", "Test": "C"}
{"Action": "pass", "Package": "r", "Test": "C"}`), io.Discard))
	_, found = results.skippedArgs()
	assert.False(t, found)
	assert.Len(t, results.passed, 4)
}

func TestLowCoverageFails(t *testing.T) {
	t.Parallel()
	profile := testenv.Write(t, filepath.Join(t.TempDir(), "cover.out"), `mode: set
m/internal/engine/plan/a.go:1.1,2.1 3 1
m/internal/engine/plan/a.go:3.1,4.1 1 0
m/internal/test/fake/a.go:1.1,2.1 90 0
`)
	var out strings.Builder
	assert.ErrorContains(t, printCoverage(&out, profile), strconv.Itoa(leastCoverage))
	assert.Contains(t, out.String(), "75.0% of the product, 75.0% of the planner")
}
