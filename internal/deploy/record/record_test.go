package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/internal/test/fixture"
)

func TestAnOverwrittenBundleIsAField(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open())
	for _, c := range []struct {
		name, stored    string
		wantOverwritten bool
	}{
		{name: "not overwritten", stored: "/bundle"},
		{name: "the field", stored: "/bundle\n  overwritten: true", wantOverwritten: true},
		{name: "the remark", stored: "/bundle (since overwritten; build it again to go back)", wantOverwritten: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			written := record.Record{Namespace: "flux-system", Content: b}
			written.Bundle.Identity = b.Identity()
			written.Previous.Reference = "STORED"
			o, err := written.Encode()
			require.NoError(t, err)
			o.Set(strings.Replace(o.Text("data", "record.yaml"), "STORED", c.stored, 1), "data", "record.yaml")

			want := record.Previous{Origin: bundlesource.Origin{Reference: "/bundle"}, Overwritten: c.wantOverwritten}
			read, err := record.Decode(o)
			require.NoError(t, err)
			assert.Equal(t, want, read.Previous)

			o, err = read.Encode()
			require.NoError(t, err)
			assert.NotContains(t, o.Text("data", "record.yaml"), "since overwritten")
			read, err = record.Decode(o)
			require.NoError(t, err)
			assert.Equal(t, want, read.Previous)
			if c.wantOverwritten {
				assert.Equal(t, requires.List{requires.Overwritten}, read.Requires)
			} else {
				assert.Empty(t, read.Requires)
			}
		})
	}
}
