package change_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestBeforeTakesTheLiveReleaseOverTheRecord(t *testing.T) {
	t.Parallel()
	source := enginetest.Bundle(t, fixture.Open("drivers"))
	after := enginetest.Stack(t, source, "")
	cluster := enginetest.NewCluster(t)
	release := flux.HelmRelease.In(cluster.Namespace, "gpu-operator")
	before := func() change.Baseline {
		observed := cluster.Observed()
		return change.Before(change.Sources{Record: observed.Record, Objects: observed.Objects}, after)
	}
	version := func(b change.Baseline) string {
		require.NotNil(t, b.Stack)
		return b.Stack.Drivers()[0].Version
	}
	assert.Equal(t, change.Baseline{Live: true}, before(), "nothing is installed")
	assert.Error(t, change.Before(change.Sources{}, after).Unknown, "no cluster and no record")

	cluster.Install(source, "--set gpu-operator:driver.version=recorded")
	assert.Equal(t, "recorded", version(before()))

	cluster.Edit(release, "spec: {values: {driver: {version: edited}}}")
	assert.Equal(t, "edited", version(before()))
	assert.Equal(t, "recorded", version(change.Before(change.Sources{Record: cluster.Observed().Record}, after)))

	cluster.Remove(release)
	assert.Nil(t, before().Stack, "the record outlives its release")
}
