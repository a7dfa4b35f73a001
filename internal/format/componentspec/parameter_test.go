package componentspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
)

func TestParameters(t *testing.T) {
	t.Parallel()
	tree := values.Map{"query": "up{$(pods.promql)}", "list": []any{"$(pods.key) is $(pods.value)"}}
	_, err := NewParameter("other", "a=b", tree)
	require.ErrorContains(t, err, "write $(other.key)")
	parameter, err := NewParameter("pods", "a=b", tree)
	require.NoError(t, err)

	require.NoError(t, FillParameters([]Parameter{parameter}, values.Map{"pods": "example.com/myRole=web"}, tree))
	assert.Equal(t, values.Map{"query": `up{label_example_com_my_role="web"}`, "list": []any{"example.com/myRole is web"}}, tree)
	for _, tc := range []struct{ label, want string }{
		{"a", "is not a label"},
		{"a=", "must be one label"},
		{"a=b,c=d", "must be one label"},
	} {
		t.Run(tc.label, func(t *testing.T) {
			assert.ErrorContains(t, FillParameters([]Parameter{parameter}, values.Map{"pods": tc.label}, tree), tc.want)
		})
	}
}
