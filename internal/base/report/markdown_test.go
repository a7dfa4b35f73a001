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

func TestIndentedLinesOfAnItemAreFenced(t *testing.T) {
	var doc Doc
	doc.List([]string{"add <this>:\n  a:\n    b: ```\nthen *that*\nand more"})
	assert.Equal(t, "- add &lt;this&gt;:\n  ````\n  a:\n    b: ```\n  ````\n  then \\*that\\*<br>and more\n", doc.Markdown())
}

func TestAFoldIsClosedAlsoWhereTheReportIsCut(t *testing.T) {
	var doc Doc
	doc.Text("verdict")
	doc.Fold("<more>")
	assert.Equal(t, "verdict\n", doc.Markdown(), "nothing is folded")
	doc.Code(strings.Repeat("a line\n", 1000))
	cut := doc.MarkdownWithin(3000)
	assert.Regexp(t, "(?s)^verdict\n\n<details><summary>&lt;more&gt;</summary>\n\n```.*```\n\n</details>\n\nCut to fit", cut)
	assert.LessOrEqual(t, len(cut), 3000)
	assert.NotContains(t, doc.Terminal(false), "more")
}
