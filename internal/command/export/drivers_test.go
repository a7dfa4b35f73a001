package export_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestAnExportSwitchesToPoolsInOrder(t *testing.T) {
	const pool = "drivers: [{nodes: pool=a, version: 580.1.0}]"
	old := local(fixture.Bundle(t, "{name: gpu-operator, version: v26.3.3}", fixture.Open()))
	next := local(fixture.Bundle(t, "", fixture.Open("drivers")))
	for _, deployer := range deployer.Names() {
		t.Run(deployer, func(t *testing.T) {
			t.Chdir(t.TempDir())
			mustRun(t, export.Request{Bundle: old, Deployer: deployer}, "")
			_, err := run(t, export.Request{Bundle: next}, pool)
			require.ErrorContains(t, err, "1. install this bundle without --driver")
			assert.NotContains(t, testenv.Read(t, "out/site.yaml"), "pool=a")

			mustRun(t, export.Request{Bundle: next}, "")
			assert.True(t, has(mustRun(t, export.Request{Bundle: next}, pool), export.StartsPools))

			bumped := mustRun(t, export.Request{Bundle: next}, "drivers: [{nodes: pool=a, version: 580.2.0}]")
			assert.True(t, has(bumped, change.EvictsWorkloads))
			assert.False(t, has(bumped, export.StartsPools))
			assert.Contains(t, bumped.Next[0], "aicr rollout pause")
			assert.Contains(t, bumped.Next[len(bumped.Next)-1], "aicr rollout resume")
			assert.Len(t, mustRun(t, export.Request{Bundle: next}, "").Next, len(bumped.Next)-2, "no driver restarts")

			_, err = run(t, export.Request{Bundle: next}, "drivers: []")
			assert.ErrorContains(t, err, "turns NVIDIADrivers off")
		})
	}
}
