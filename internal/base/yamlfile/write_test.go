package yamlfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	helmyaml "sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/values"
)

// Whatever is read must be written so that it reads the same again.
func FuzzReadAndWrite(f *testing.F) {
	f.Add("a: &x {b: [1, no, '007', 1.10, ~]}\nc: {<<: *x}\nlabels: {d: 1e3}")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second values.Map
		if (Reader{}).Decode([]byte(text), &first) != nil {
			return
		}
		require.NoError(t, Reader{}.Decode(Marshal(first), &second))
		require.Equal(t, string(values.JSON(first)), string(values.JSON(second)))
	})
}

// Users' text stays text, for our reader and for the one in Helm and Flux.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{
		"no", "1:30", "0o7", "1_000", "<<", "~", "${A}",
		" a\nb ", "a\n\n", "\ta\n", "a\r\nb", "- a", "a: b #c", "\u2028", "a:\u00a0b", "\u00a0a", "2026-01-02",
		"two\nlines", strings.Repeat("k", 200), strings.Repeat("k", 2000),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want, ours, helms values.Map
		require.NoError(t, json.Unmarshal(values.JSON(values.Map{text: []any{text, values.Map{"k": text}}}), &want))
		data := Marshal(want)
		require.NoError(t, Reader{}.Decode(data, &ours))
		require.NoError(t, helmyaml.Unmarshal(data, &helms))
		require.Equal(t, want, ours)
		require.Equal(t, want, helms)
	})
}
