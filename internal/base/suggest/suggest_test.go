package suggest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnknown(t *testing.T) {
	t.Parallel()
	known := []string{"training", "default"}
	assert.EqualError(t, Unknown("recipe", "Defalt", known), `unknown recipe "Defalt": did you mean "default"?`)
	assert.EqualError(t, Unknown("recipe", "x", known), `unknown recipe "x": use one of default, training`)
	assert.EqualError(t, Unknown("recipe", "x", nil), `unknown recipe "x": there are none here`)
	assert.Less(t, len(Unknown("recipe", strings.Repeat("x", 1000), known).Error()), 200)
}
