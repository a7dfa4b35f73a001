package hint

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHintFollowsItsCause(t *testing.T) {
	t.Parallel()
	inner := Errorf("cannot read %s: %w", "a.yaml", fs.ErrNotExist).WithHint("check the %s", "path").WithHint("or drop --site")
	outer := Wrap(fmt.Errorf("install: %w", inner)).WithHint("nothing was changed")

	assert.Equal(t, "check the path\nor drop --site", inner.Hint)
	assert.EqualError(t, outer, "install: cannot read a.yaml: file does not exist\n  check the path\n  or drop --site\n  nothing was changed")
	assert.Equal(t, "install: cannot read a.yaml: file does not exist", Cause(outer))
	assert.ErrorIs(t, outer, fs.ErrNotExist)
	assert.Equal(t, "file does not exist", Cause(fs.ErrNotExist))
}
