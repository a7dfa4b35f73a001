package cli_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

// useFrozenFiles moves to a copy of the samples.
// What users stored with one release must open whole in every later one. Never change the samples.
func useFrozenFiles(t *testing.T) {
	frozen := testenv.Path("testdata", "formats", "v1")
	clitest.Workspace(t, "")
	require.NoError(t, os.CopyFS(".", os.DirFS(frozen)))
}

func TestTheFrozenRecipeGivesTheFrozenBundlesValues(t *testing.T) {
	useFrozenFiles(t)
	clitest.Run(t, 0, `bundle --registry registry.yaml --recipe recipe.yaml --output rebuilt
		--dynamic-tolerations all --dynamic-selectors all --dynamic gpu-operator:driver.version
		--accelerated-node-toleration dedicated=gpu:NoSchedule --workload-gate example.com/raw=yes:NoSchedule`)
	fill := func(path string) (bundle.Index, *site.Filled) {
		b, err := bundle.Open(path)
		require.NoError(t, err)
		filled, err := site.Fill(b, site.Site{})
		require.NoError(t, err)
		return b.Index, filled
	}
	wantIndex, wantValues := fill("bundle")
	index, filled := fill("rebuilt")
	assert.Equal(t, wantIndex, index)
	assert.Equal(t, wantValues, filled)
}

func TestTheFrozenArchiveHoldsTheFrozenBundle(t *testing.T) {
	useFrozenFiles(t)
	assert.Equal(t, "No changes.\n", clitest.Run(t, 0, "diff bundle bundle.tgz").Out)
}
