package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/pkg/recipe"
)

func TestEqualInputsGiveEqualDigests(t *testing.T) {
	type digests struct{ Identity, Digest string }
	// Each push has a folder, a cache and a registry of its own, so that nothing but the inputs is shared.
	push := func(t *testing.T, flags string) digests {
		clitest.Workspace(t, "")
		pushed := clitest.Run(t, 0, fmt.Sprintf("bundle --format json --output %s/stack:1 %s", clitest.Registry(t), flags))
		return clitest.JSON[digests](t, pushed)
	}
	for _, name := range recipe.Builtin() {
		t.Run(name, func(t *testing.T) {
			baked := "--recipe " + name
			open := baked + " --dynamic-tolerations all --dynamic-selectors all"
			bakedDigests := push(t, baked)
			openDigests := push(t, open)
			require.NotEqual(t, bakedDigests.Identity, openDigests.Identity)
			require.NotEqual(t, bakedDigests.Digest, openDigests.Digest)
			assert.Equal(t, bakedDigests, push(t, baked))
			assert.Equal(t, openDigests, push(t, open))
		})
	}
}
