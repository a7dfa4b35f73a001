package values

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMergeMergesMapsAndReplacesTheRest(t *testing.T) {
	t.Parallel()
	got := Merge(Map{"m": Map{"a": 1, "b": 1}, "list": []any{1}, "gone": 1}, Map{"m": Map{"b": 2}, "list": []any{2}, "gone": nil})
	assert.Equal(t, Map{"m": Map{"a": 1, "b": 2}, "list": []any{2}, "gone": nil}, got)
}

func TestADeepCopySharesNothing(t *testing.T) {
	t.Parallel()
	original := Map{"list": []any{Map{"a": "before"}}}
	DeepCopy(original)["list"].([]any)[0].(Map)["a"] = "after"
	assert.Equal(t, Map{"list": []any{Map{"a": "before"}}}, original)
}

func TestDeleteRemovesTheMapsThatItEmpties(t *testing.T) {
	t.Parallel()
	tree := Map{"a": Map{"b": Map{"c": 1}}, "d": Map{}}
	assert.False(t, Delete(tree, Path{"d", "absent"}))
	assert.True(t, Delete(tree, Path{"a", "b", "c"}))
	assert.Equal(t, Map{"d": Map{}}, tree)
}
