package values

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParsePath(t *testing.T) {
	t.Parallel()
	for _, text := range []string{`a.nvidia\.com/gpu\.present`, `a."nvidia.com/gpu.present"`, ` a."nvidia.com"/gpu\.present `} {
		assert.Equal(t, Path{"a", "nvidia.com/gpu.present"}, MustPath(text))
	}
	for _, tc := range []struct{ text, want string }{
		{"", "empty key"},
		{"a..b", "empty key"},
		{"a[0]", "name the list itself"},
		{`a."b`, "inside a quote"},
		{"a=b", "no value"},
		{strings.Repeat("a.", MaxDepth) + "a", "nested too deeply"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			_, err := ParsePath(tc.text)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func FuzzPath(f *testing.F) {
	f.Add(`a."b.c".d\.e`)
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := ParsePath(text); err == nil {
			require.Equal(t, path, MustPath(path.String()))
		}
	})
}
