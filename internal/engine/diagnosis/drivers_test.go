package diagnosis_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/upgrade"
)

func TestADriverPodWhoseDaemonSetGoesIsNeverTakenForCurrent(t *testing.T) {
	s := newScene(t, "a"+inState+"upgrade-done")
	s.pod(driver, "a").App = driver
	successor := *s.pod(driver, "a")
	successor.Name = "successor"
	successor.Created = successor.Created.Add(time.Minute)

	s.pod(driver, "a").Owner = "DaemonSet/" + driver + "-deleted"
	assert.False(t, diagnosis.DriverNodes(s.Observed)[0].Settled)

	s.pod(driver, "a").Owner = ""
	s.Pods = append(s.Pods, successor)
	orphan := diagnosis.DriverNodes(s.Observed)[0]
	assert.True(t, orphan.Settled)
	assert.Equal(t, upgrade.Eviction, orphan.Need)
}
