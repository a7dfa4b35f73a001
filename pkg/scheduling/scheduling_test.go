package scheduling_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestTaintsAsPeoplePasteThem(t *testing.T) {
	want := []scheduling.Toleration{
		{Key: "a", Operator: "Exists", Effect: "NoSchedule"},
		{Key: "example.com/b", Operator: "Equal", Value: "1", Effect: "PreferNoSchedule"},
		{Key: "c", Operator: "Equal", Effect: "NoExecute"},
	}
	for _, text := range []string{
		"a:NoSchedule,example.com/b=1:PreferNoSchedule,c=:NoExecute",
		"  a : NoSchedule , example.com/b = 1 : PreferNoSchedule, c= :NoExecute,",
		"Taints:             a:NoSchedule\r\n                    example.com/b=1:PreferNoSchedule\r\n                    c=:NoExecute\r\n",
		"key=a,effect=NO_SCHEDULE key=example.com/b,value=1,effect=PREFER_NO_SCHEDULE c=:NoExecute",
		"a:NoSchedule op=Exists\n  example.com/b=1:PreferNoSchedule c=:NoExecute",
		"a:NO_SCHEDULE example.com/b=1:PREFER_NO_SCHEDULE c=:noexecute",
	} {
		got, err := scheduling.ParseTolerations(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{"": "names no taint", "Taints: <none>": "names no taint", ":NoSchedule": "wildcard", "op=Exists": "wildcard", "a=b": "has no effect", "a:b:c": "invalid effect"} {
		_, err := scheduling.ParseTolerations(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatPassesTheGate(t *testing.T) {
	const key = "skyhook.nvidia.com"
	for toleration, passes := range map[scheduling.Toleration]bool{
		{Operator: "Exists"}:                                  true,
		{Operator: "Exists", Effect: "NoSchedule"}:            true,
		{Key: key, Operator: "Exists"}:                        true,
		{Key: key, Value: "runtime-required"}:                 true,
		{Key: "nodewright.nvidia.com", Operator: "Exists"}:    true,
		{Operator: "Exists", Effect: "NoExecute"}:             false,
		{Key: key, Value: "other"}:                            false,
		{Key: key, Operator: "Exists", Effect: "NoExecute"}:   false,
		{Key: "skyhook.nvidia.com/other", Operator: "Exists"}: false,
	} {
		assert.Equal(t, passes, scheduling.Gates{}.Check(toleration) != nil, toleration)
	}
}

func FuzzParseTolerations(f *testing.F) {
	f.Add("Taints: a=b:NO_SCHEDULE, c:NoExecute")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := scheduling.ParseTolerations(text)
		for _, toleration := range parsed {
			require.NoError(t, toleration.Validate())
			again, err := scheduling.ParseTolerations(toleration.String())
			require.NoError(t, err)
			require.Equal(t, []scheduling.Toleration{toleration}, again)
		}
	})
}
