package diagnosis_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestAChangeOfSharingIsNotTakenForMissingGPUs(t *testing.T) {
	t.Parallel()
	const (
		whole   = " node.kubernetes.io/instance-type=p5.48xlarge nvidia.com/gpu.count=8"
		sliced  = whole + " nvidia.com/device-plugin.config=aicr-pool-a-a1719b56"
		divided = " node.kubernetes.io/instance-type=p5.48xlarge nvidia.com/mig.config=all-2g.20gb nvidia.com/mig.config.state=success"
	)
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open("sharing")), "--share pool=a:time-slicing=4")
	for _, test := range []struct {
		name, labels string
		// others is how many GPUs two nodes like it offer, and age how long ago the labels of all were written.
		offers, others int64
		age            time.Duration
		want           diagnosis.State
		cause          string
	}{
		{name: "time-sliced", labels: sliced, offers: 32, others: 32, want: diagnosis.Working},
		{name: "not yet", labels: sliced, offers: 8, others: 32, want: diagnosis.Starting},
		{name: "whole again before the others", labels: whole, offers: 8, others: 32, want: diagnosis.Working},
		{name: "not whole yet", labels: whole, offers: 32, others: 8, want: diagnosis.Starting},
		{name: "never", labels: sliced, offers: 8, others: 32, age: time.Hour, want: diagnosis.Broken, cause: "not-shared"},
		{name: "a GPU is gone", labels: sliced, offers: 28, others: 32, want: diagnosis.Broken, cause: "missing-gpu"},
		{name: "a new MIG profile", labels: divided, offers: 24, others: 56, want: diagnosis.Starting},
		{name: "an old one", labels: divided, offers: 21, others: 24, age: time.Hour, want: diagnosis.Broken, cause: "missing-gpu"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, "a"+test.labels, "b"+test.labels, "c"+test.labels)
			s.Stack = stack
			for i, count := range []int64{test.offers, test.others, test.others} {
				s.Nodes[i].Capacity = gpus(count)
				s.Nodes[i].Allocatable = gpus(count)
				s.Nodes[i].Labelled = now.Add(-test.age)
			}
			verdict := s.diagnose().Nodes[0]
			assert.Equal(t, test.want, verdict.State)
			assert.EqualValues(t, test.cause, verdict.Cause)
		})
	}
}

func TestAProfileThatTheMIGManagerHasYetToAnswerIsProgress(t *testing.T) {
	t.Parallel()
	for profile, want := range map[string]diagnosis.State{gpuoperator.NoMIG: diagnosis.Working, "all-1g.10gb": diagnosis.Starting} {
		s := newScene(t, "a nvidia.com/gpu.deploy.mig-manager=true nvidia.com/mig.config="+profile)
		s.addDaemonSet("nvidia-mig-manager")
		s.addPod("nvidia-mig-manager", "a")
		assert.Equal(t, want, s.diagnose().Nodes[0].State, profile)
	}
}
