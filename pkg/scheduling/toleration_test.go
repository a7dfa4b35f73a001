package scheduling_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

func TestTaintsAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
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
	for _, tc := range []struct{ text, want string }{
		{"", "names no taint"},
		{"Taints: <none>", "names no taint"},
		{":NoSchedule", "wildcard"},
		{"op=Exists", "wildcard"},
		{"a=b", "has no effect"},
		{"a:b:c", "invalid effect"},
		{"a/b/c:NoSchedule", "invalid key"},
		{"a=-b:NoSchedule", "invalid value"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			_, err := scheduling.ParseTolerations(tc.text)
			assert.ErrorContains(t, err, tc.want)
		})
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

func TestInvalidTolerations(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		want       string
		toleration scheduling.Toleration
	}{
		{"invalid operator", scheduling.Toleration{Key: "a", Operator: "In"}},
		{"takes no value", scheduling.Toleration{Key: "a", Operator: "Exists", Value: "b"}},
		{"needs a key", scheduling.Toleration{Value: "b"}},
		{"invalid effect", scheduling.Toleration{Key: "a", Effect: "Never"}},
		{"needs the effect NoExecute", scheduling.Toleration{Key: "a", TolerationSeconds: new(int64(5))}},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, tc.toleration.Validate(), tc.want)
		})
	}
}

func TestTolerationsKeepTheirJSONForm(t *testing.T) {
	t.Parallel()
	const text = `["a=b:NoSchedule",{"key":"c","operator":"Exists"},{"key":"d","effect":"NoExecute","tolerationSeconds":5}]`
	var list []scheduling.Toleration
	require.NoError(t, json.Unmarshal([]byte(text), &list))
	assert.Equal(t, "d=:NoExecute for 5s", list[2].String())
	assert.JSONEq(t, text, string(values.JSON(list)))
}
