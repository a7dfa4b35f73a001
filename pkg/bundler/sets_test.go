package bundler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestASiteSetsTheUpgradePolicyOnceItIsOpen(t *testing.T) {
	t.Parallel()
	s := fixture.Site(t, "values: {gpu-operator: {driver: {upgradePolicy: {gpuPodDeletion: {deleteEmptyDir: true}}}}}")
	baked := fixture.Bundle(t, "", bundler.Options{})
	_, err := site.Fill(baked, s)
	require.ErrorContains(t, err, "nowhere to go")
	for _, set := range []string{"upgrades", "all"} {
		reopened, err := bundler.Reopen(baked, fixture.Open(set))
		require.NoError(t, err)
		for _, b := range []*bundle.Bundle{reopened.Bundle, fixture.Bundle(t, "", fixture.Open(set))} {
			assert.Contains(t, filledValues(t, b, s), `"deleteEmptyDir":true`, set)
		}
	}
	_, err = bundler.Reopen(fixture.Bundle(t, fixture.NoOperator+", {name: agent}", bundler.Options{}), fixture.Open("upgrades"))
	assert.ErrorContains(t, err, "--dynamic upgrades opens nothing")
}
