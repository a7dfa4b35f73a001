package testenv

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachTestHasItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	Setenv(t, "INHERITED", "parent")
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Chdir(t, t.TempDir())
			Setenv(t, "OWN", name)
			Write(t, "file", name)

			assert.Equal(t, "parent "+name+" "+name+"\n", Run(t, "sh", "-c", `echo "$INHERITED $OWN $(cat file)"`))
			assert.NoFileExists(t, "file")
			assert.Empty(t, os.Getenv("OWN"))
		})
	}
}
