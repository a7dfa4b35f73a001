package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	var doc Doc
	doc.Table([]string{"a"}, [][]string{{"x|<b>@all\n*y*"}})
	doc.List([]string{"1. [link](u)"})
	doc.Code("```\n\x1b[2J")
	assert.Equal(t, "| a |\n|---|\n| x\\|&lt;b&gt;&#64;all<br>\\*y\\* |\n\n"+
		"- 1\\. \\[link\\](u)\n\n````\n```\n\ufffd[2J\n````\n", doc.Markdown())
	assert.NotContains(t, doc.Terminal(false), "\x1b")
}

func TestALongReportSaysWhatItCut(t *testing.T) {
	t.Parallel()
	var doc Doc
	doc.Section("Images", []string{"kept"})
	for _, name := range []string{"first", "second"} {
		doc.Heading(name)
		doc.Code(strings.Repeat("a line of the diff\n", 5000))
	}
	text := doc.MarkdownWithin(MaxComment)
	assert.LessOrEqual(t, len(text), MaxComment)
	assert.Greater(t, len(text), MaxComment*9/10)
	assert.Contains(t, text, "- kept")
	assert.Regexp(t, "```\n\nCut to fit a comment: 66\\d\\d lines, from first, second\\.", text)
}
