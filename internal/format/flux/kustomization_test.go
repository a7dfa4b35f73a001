package flux

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

func TestPatches(t *testing.T) {
	named := func(data values.Map) object.Object {
		return object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": values.Map{"name": "a.b"}, "data": data}
	}
	bundled := named(values.Map{"x/y": "1"})
	assert.Empty(t, Patches(bundled, bundled.Copy()))
	assert.Empty(t, Patches(nil, bundled))
	for want, filled := range map[string]object.Object{
		"- op: add\n  path: /data/x~1y\n  value: \"2\"\n":                           named(values.Map{"x/y": "2"}),
		"- op: remove\n  path: /data/x~1y\n":                                        named(values.Map{}),
		"$patch: delete\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a.b\n": nil,
	} {
		t.Run(want, func(t *testing.T) {
			patches := Patches(bundled, filled)
			require.Len(t, patches, 1)
			assert.Equal(t, want, patches[0].Patch)
			assert.Equal(t, `a\.b`, patches[0].Target.Name)
		})
	}
}
