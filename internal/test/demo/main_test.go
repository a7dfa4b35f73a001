package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

func TestTheREADMEShowsWhatTheDemoPrints(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("AICR_CHART_DIR", "")
	t.Setenv("AICR_CACHE_DIR", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Contains(t, out.String(), "[nvidia.com/gpu:NoSchedule dedicated=gpu:NoSchedule reserved-by:NoSchedule]")
	assert.Contains(t, out.String(), "[nvidia.com/gpu:NoSchedule dedicated=gpu:NoSchedule team=vision:NoSchedule]")
	assert.Contains(t, out.String(), "gpu-2, gpu-3: aicr holds the driver upgrade back")

	shown := regexp.MustCompile("(?s)```text\n(.*?)```").FindAllStringSubmatch(testenv.Read(t, testenv.Path("README.md")), -1)
	require.Len(t, shown, 4)
	for _, block := range shown {
		assert.Contains(t, regexp.MustCompile(`sha256:\w+`).ReplaceAllString(out.String(), "sha256:…"), block[1])
	}
}
