package parallel_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/parallel"
)

func TestOnceSharesTheResultOfEachKey(t *testing.T) {
	t.Parallel()
	var once parallel.Once[string, string]
	var runs atomic.Int64
	failure := errors.New("no such chart")
	parallel.Regardless(8, []string{"a", "b", "a", "b", "a"}, func(_ int, key string) {
		result, err := once.Do(t.Context(), key, func() (string, error) {
			runs.Add(1)
			return key, failure
		})
		assert.Equal(t, key, result)
		assert.ErrorIs(t, err, failure)
	})
	assert.EqualValues(t, 2, runs.Load())
}

func TestOnceForgetsWorkThatItsCallerGaveUp(t *testing.T) {
	t.Parallel()
	var once parallel.Once[string, int]
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := once.Do(ended, "chart", func() (int, error) { return 0, ended.Err() })
	require.ErrorIs(t, err, context.Canceled)

	result, err := once.Do(t.Context(), "chart", func() (int, error) { return 1, nil })
	require.NoError(t, err)
	assert.Equal(t, 1, result)
}
