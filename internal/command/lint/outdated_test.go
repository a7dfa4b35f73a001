package lint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNewerThan(t *testing.T) {
	t.Parallel()
	published := strings.Fields("v1.10.0 latest 1.9.0 1.2.0 sha256-ab.sig 2.0.0-rc.1 1.10.0 1.11")
	for current, want := range map[string]string{
		"v1.2.0": "1.9.0 v1.10.0", "1.10.0": "", "1.10.0-alpha.1": "v1.10.0 2.0.0-rc.1",
	} {
		t.Run(current, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, strings.Join(newerThan(current, published), " "), current)
		})
	}
}
