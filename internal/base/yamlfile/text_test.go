package yamlfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"aicr.example/aicr/internal/base/values"
)

func utf16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	out, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	require.NoError(t, err)
	return out
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = "a: {name: grüße/😀}\nb: {name: grüße/😀}\ntext: |\n  one\n  two\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	want := values.Map{"a": values.Map{"name": "grüße/😀"}, "b": values.Map{"name": "grüße/😀"}, "text": "one\ntwo\n"}
	for _, tc := range []struct{ name, text string }{
		{"clean", clean},
		{"byte-order mark", "\ufeff" + clean},
		{"CRLF", crlf},
		{"PowerShell", utf16(t, unicode.LittleEndian, unicode.UseBOM, crlf)},
		{"big-endian", utf16(t, unicode.BigEndian, unicode.UseBOM, clean)},
		{"dashes", "---\n# top\n---\n" + clean + "---\n# nothing more\n"},
		{"anchors", "a: &a {name: grüße/😀} # shared\nb: {<<: [*a, {name: other}]}\ntext: \"one\\ntwo\\n\""},
		{"JSON", "\ufeff{\r\n\t\"a\": {\"name\": \"gr\\u00fcße\\/\\ud83d\\ude00\"},\r\n" +
			"\t\"b\": {\"name\":\"grüße/😀\"},\"text\":\"one\\ntwo\\n\"}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got values.Map
			require.NoError(t, Reader{}.Decode([]byte(tc.text), &got))
			assert.Equal(t, want, got)
		})
	}
}

func TestALargeFileIsRefusedUnread(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "big.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	require.NoError(t, os.Truncate(path, MaxSize+1))
	_, err := Read(path)
	assert.ErrorContains(t, err, "big.yaml is larger than the limit of 2 MiB")

	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("x,\n", MaxItems/2+1)), 0o644))
	_, err = Read(path)
	assert.ErrorContains(t, err, "more than the limit of 150000 lines and commas")
}

func TestOtherBytesAreRefusedWithTheWayOut(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, text string }{
		{"Latin-1", "a: caf\xe9"},
		{"Latin-1 after a mark", "\ufeffa: caf\xe9"},
		{"little-endian without a mark", utf16(t, unicode.LittleEndian, unicode.IgnoreBOM, "a: 1")},
		{"big-endian without a mark", utf16(t, unicode.BigEndian, unicode.IgnoreBOM, "a: 1")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, `^f.yaml:1: .* as UTF-8$`, Reader{Name: "f.yaml"}.Decode([]byte(tc.text), new(values.Map)))
		})
	}
}

func TestAnErrorInIndentedJSONHasItsLine(t *testing.T) {
	t.Parallel()
	var out struct {
		Name string `json:"name"`
	}
	assert.ErrorContains(t, Reader{Name: "f.json"}.Decode([]byte("{\n\t\"name\": \"a\\/b\",\n\t\"other\": 1\n}"), &out), "f.json:3: ")
}
