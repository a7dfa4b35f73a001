package scheduling_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/pkg/scheduling"
)

func ExampleGates_Check() {
	tolerations, _ := scheduling.ParseTolerations("reserved-by:NoSchedule", "skyhook.nvidia.com:NoSchedule")
	for _, t := range tolerations {
		fmt.Println(t, "is safe:", scheduling.Gates{}.Check(t) == nil)
	}
	// Output:
	// reserved-by:NoSchedule is safe: true
	// skyhook.nvidia.com:NoSchedule is safe: false
}

func TestWhatPassesTheGate(t *testing.T) {
	t.Parallel()
	const key = "skyhook.nvidia.com"
	for _, tc := range []struct {
		toleration scheduling.Toleration
		passes     bool
	}{
		{scheduling.Toleration{Operator: "Exists"}, true},
		{scheduling.Toleration{Operator: "Exists", Effect: "NoSchedule"}, true},
		{scheduling.Toleration{Key: key, Operator: "Exists"}, true},
		{scheduling.Toleration{Key: key, Value: "runtime-required"}, true},
		{scheduling.Toleration{Key: "nodewright.nvidia.com", Operator: "Exists"}, true},
		{scheduling.Toleration{Operator: "Exists", Effect: "NoExecute"}, false},
		{scheduling.Toleration{Key: key, Value: "other"}, false},
		{scheduling.Toleration{Key: key, Operator: "Exists", Effect: "NoExecute"}, false},
		{scheduling.Toleration{Key: "skyhook.nvidia.com/other", Operator: "Exists"}, false},
	} {
		t.Run(fmt.Sprint(tc.toleration), func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, tc.passes, scheduling.Gates{}.Check(tc.toleration) != nil)
		})
	}
}

func TestAPassedGateCarriesItsWayOut(t *testing.T) {
	t.Parallel()
	err := scheduling.Gates{}.Check(scheduling.Toleration{Operator: "Exists"})
	assert.Regexp(t, `^\*:\* passes the gate .* not hardened yet$`, hint.Cause(err))
	assert.ErrorContains(t, err, "\n  tolerate each")
}

func TestWhichTaintsAreGates(t *testing.T) {
	t.Parallel()
	own, err := scheduling.ParseTaint("held=yes:NoSchedule")
	require.NoError(t, err)
	for _, tc := range []struct {
		taint corev1.Taint
		want  bool
	}{
		{corev1.Taint{Key: "held", Value: "yes", Effect: "NoSchedule"}, true},
		{corev1.Taint{Key: "held", Effect: "NoSchedule"}, true},
		{corev1.Taint{Key: "skyhook.nvidia.com", Effect: "NoSchedule"}, true},
		{corev1.Taint{Key: "held", Value: "no", Effect: "NoSchedule"}, false},
		{corev1.Taint{Key: "held", Value: "yes", Effect: "NoExecute"}, false},
	} {
		t.Run(fmt.Sprint(tc.taint), func(t *testing.T) {
			assert.Equal(t, tc.want, scheduling.Gates{own}.Has(tc.taint))
		})
	}
}
