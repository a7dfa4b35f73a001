package scheduling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/pkg/scheduling"
)

func TestParseSelector(t *testing.T) {
	t.Parallel()
	selector, err := scheduling.ParseSelector(" b = 2,a=1", "a=1")
	require.NoError(t, err)
	assert.Equal(t, []string{"a=1", "b=2"}, selector.Pairs())
	for _, tc := range []struct{ text, want string }{
		{"a", "is not a label"},
		{"a b=1", "invalid key"},
		{"a=1,a=2", "no node has both"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			_, err := scheduling.ParseSelector(tc.text)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
