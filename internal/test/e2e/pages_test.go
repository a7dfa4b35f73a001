package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/testenv"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```(sh|yaml|console)\n(.*?)```")
	fileComment = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	link        = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	cutShort    = regexp.MustCompile(`… *`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// shownOutput is what a page says that a command prints. The page's script saves what it does print in file.
type shownOutput struct{ command, text, file string }

// scriptOf turns a page into a shell script, and writes each block that starts with a file's name to that file.
func scriptOf(t *testing.T, page string) (script string, shown []shownOutput) {
	script = "set -eu\n"
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		kind := block[1]
		text := block[2]
		if name := fileComment.FindStringSubmatch(text); name != nil {
			testenv.Write(t, name[1], text)
		}
		if kind == "console" {
			command, output, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
			file := filepath.Join(t.TempDir(), "output")
			shown = append(shown, shownOutput{command, output, file})
			script += shellLine(">'" + file + "' 2>&1 " + command + "\n")
			continue
		}
		for line := range strings.Lines(text) {
			if kind == "sh" {
				script += shellLine(line)
			}
		}
	}
	return script, shown
}

func shellLine(line string) string {
	command, _, exitsOne := strings.Cut(strings.TrimSpace(line), "# exits 1")
	switch {
	case strings.HasPrefix(command, "go install"): // installAicr has run it
		return ""
	case strings.HasPrefix(command, "make "): // .ci/run runs these
		return "make --dry-run -C '" + testenv.Path() + "' " + strings.TrimPrefix(command, "make ") + "\n"
	case exitsOne:
		return "status=0; " + command + " || status=$?; [ $status = 1 ]\n"
	}
	return line
}

// verify compares the whole output. A line "..." stands for any lines, and "…" for the rest of a word.
func (s shownOutput) verify(t *testing.T) {
	pattern := "^"
	for line := range strings.Lines(s.text) {
		if line == "...\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += cutShort.ReplaceAllLiteralString(regexp.QuoteMeta(line), `\S* *`)
		}
	}
	if got := testenv.Read(t, s.file); !regexp.MustCompile(pattern + "$").MatchString(got) {
		t.Errorf("the page shows other output than this:\n$ %s\n%s", s.command, got)
	}
}

func TestEveryLinkInTheDocs(t *testing.T) {
	t.Parallel()
	for _, page := range testenv.Pages(t) {
		for _, target := range link.FindAllStringSubmatch(testenv.Read(t, page), -1) {
			file := page
			anchor := target[2]
			if target[1] != "" {
				file = filepath.Join(filepath.Dir(page), target[1])
			}
			if !assert.FileExists(t, file, page) || anchor == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(testenv.Read(t, file), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, page)
		}
	}
}
