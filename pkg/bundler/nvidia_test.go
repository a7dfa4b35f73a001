package bundler_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
)

func TestEachOfNVIDIAsRecipesBundlesWithTwoFlags(t *testing.T) {
	t.Parallel()
	dir := testenv.External(t, "AICR_NVIDIA_RECIPES", "a folder of recipes that NVIDIA's AICR generated")
	root := testenv.External(t, "AICR_NVIDIA_AICR", "a checkout of NVIDIA's AICR")
	registry, err := recipe.LoadRegistry(filepath.Join(root, "recipes", "registry.yaml"))
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			r, err := registry.Load(file)
			require.NoError(t, err)
			_, err = bundler.Build(r, bundler.Options{})
			require.ErrorContains(t, err, "or add --replace-wildcards")

			const password = "kube-prometheus-stack:grafana.adminPassword"
			_, err = bundler.Build(r, bundler.Options{ReplaceWildcards: true})
			require.ErrorContains(t, err, "--allow-secret "+password)

			built, err := bundler.Build(r, bundler.Options{ReplaceWildcards: true, AllowSecrets: []string{password}})
			require.NoError(t, err)
			assert.Equal(t, 1, strings.Count(strings.Join(built.Notes, "\n"), "replaced the wildcards"))
			assert.Equal(t, 1, strings.Count(strings.Join(built.Warnings, "\n"), "not acted on"))
			assert.LessOrEqual(t, len(built.Warnings), 4, built.Warnings)
		})
	}
}
