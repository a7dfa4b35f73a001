package flux_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
)

func TestAnInstallThatDoesNotWaitForItsCRDsIsRetriedSoon(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", bundler.Options{})
	for _, c := range []struct {
		component string
		want      time.Duration
	}{
		{component: "skyhook-operator", want: 2 * time.Minute},
		{component: "gpu-operator", want: 10 * time.Second},
	} {
		t.Run(c.component, func(t *testing.T) {
			t.Parallel()
			objects, err := bundlefiles.Objects(b, c.component+"/helmrelease.yaml")
			require.NoError(t, err)
			spec := flux.ReadRelease(objects[0]).Spec
			assert.Equal(t, c.want, spec.Install.Strategy.GetRetryInterval())
			assert.Equal(t, 2*time.Minute, spec.Upgrade.Strategy.GetRetryInterval(), "each try of an upgrade runs the chart's hooks")
		})
	}
}
