package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestStrictCountsWarnings(t *testing.T) {
	fakeCluster(t)
	testenv.Write(t, "node.json", `{"metadata": {"name": "lone", "labels": {"kubernetes.io/os": "linux"}}}`)
	assert.Contains(t, clitest.Run(t, 0, "check --nodes node.json").Out, "lone counted as GPU nodes")
	clitest.Run(t, 1, "check --nodes node.json --strict")
}

func TestReportsStayShortAtAnySize(t *testing.T) {
	var nodes []string
	for i := range 3000 {
		nodes = append(nodes, fmt.Sprintf("gpu-%d team-%d:NoSchedule %s", i, i%2000, enginetest.GPU))
	}
	cluster := fakeCluster(t, nodes...)
	installed := clitest.Run(t, 0, "install")
	becomeReady(cluster)
	for _, r := range []clitest.Result{installed, clitest.Run(t, 1, "check"), clitest.Run(t, 1, "status")} {
		assert.Contains(t, r.Out+r.Stderr, "and 1994 more of the kind blocked")
		assert.LessOrEqual(t, strings.Count(r.Out+r.Stderr, "\n"), 150)
		t.Log(strings.Count(r.Out+r.Stderr, "\n"), "lines")
	}
	assert.Len(t, clitest.Errors(t, clitest.Run(t, 1, "check --format json")), 2000)
}
