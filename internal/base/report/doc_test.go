package report

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

func TestTablesLineUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		header []string
		rows   [][]string
		want   string
	}{
		"header":          {[]string{"name", "state"}, [][]string{{"grüße", "ok"}}, "NAME   STATE\ngrüße  ok\n"},
		"empty last cell": {nil, [][]string{{"a", ""}, {"bb", "c"}}, "a\nbb  c\n"},
		"tab and newline": {nil, [][]string{{"a\tb\nc", "d"}, {"e", "f"}}, "a b c  d\ne      f\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var doc Doc
			doc.Table(c.header, c.rows)
			assert.Equal(t, c.want, doc.Terminal(false))
		})
	}
}

func TestHeadingsAreBoldOnlyWithColor(t *testing.T) {
	t.Parallel()
	var doc Doc
	doc.Section("Notes", []string{"one\ntwo"})
	assert.Equal(t, "Notes\n  one\n    two\n", doc.Terminal(false))
	assert.Equal(t, "\x1b[1mNotes\x1b[0m\n  one\n    two\n", doc.Terminal(true))
}

func TestAShellReadsACommandBack(t *testing.T) {
	t.Parallel()
	const text = `it's $(a) "b" ` + "`c`\n!d *"
	out, err := exec.Command(testenv.Tool(t, "sh"), "-c", Command("printf", "%s", text)).Output()
	require.NoError(t, err)
	assert.Equal(t, text, string(out))
}
