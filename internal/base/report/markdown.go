package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// MaxComment is the size of a pull-request comment on GitHub.
const MaxComment = 65_536

var (
	markdownEscaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "&#64;", "\n", "<br>",
	)
	listMarker = regexp.MustCompile(`^(\d*)([-+=.)])`)
	backticks  = regexp.MustCompile("`{3,}")
)

var linePrefixes = map[kind]string{title: "# ", heading: "## "}

func escape(s string) string {
	return listMarker.ReplaceAllString(markdownEscaper.Replace(Printable(strings.TrimSpace(s))), `$1\$2`)
}

// markdown returns the block's lines, between what opens and what closes it.
func (b block) markdown() (opening string, lines []string, closing string) {
	row := func(cells []string) string {
		escaped := make([]string, len(cells))
		for i, cell := range cells {
			escaped[i] = escape(cell)
		}
		return "| " + strings.Join(escaped, " | ") + " |\n"
	}
	switch b.Kind {
	case table:
		header := b.Lines
		if header == nil {
			header = make([]string, len(b.Rows[0]))
		}
		for _, cells := range b.Rows {
			lines = append(lines, row(cells))
		}
		return row(header) + strings.Repeat("|---", len(header)) + "|\n", lines, ""
	case code:
		fence := fenceFor(b.Lines)
		for _, line := range b.Lines {
			lines = append(lines, Printable(line)+"\n")
		}
		return fence + "\n", lines, fence + "\n"
	case list:
		for _, item := range b.Lines {
			lines = append(lines, listItem(item))
		}
		return "", lines, ""
	}
	prefix := linePrefixes[b.Kind]
	for i, line := range b.Lines {
		if b.Kind == text && i > 0 {
			prefix = "\n"
		}
		lines = append(lines, prefix+escape(line)+"\n")
	}
	return "", lines, ""
}

// fenceFor returns one that is longer than any run of backticks in lines.
func fenceFor(lines []string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(strings.Join(lines, "\n"), -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence
}

// listItem puts each run of indented lines in a fenced block, since Markdown would collapse their spaces.
func listItem(item string) string {
	isIndented := func(line string) bool { return strings.HasPrefix(line, "  ") }
	var parts []string
	for rest := strings.Split(strings.TrimSpace(item), "\n"); len(rest) > 0; {
		end := slices.IndexFunc(rest, func(line string) bool { return isIndented(line) != isIndented(rest[0]) })
		if end < 0 {
			end = len(rest)
		}
		if run := rest[:end]; isIndented(run[0]) {
			fence := fenceFor(run)
			parts = append(parts, fence+"\n"+Printable(strings.Join(run, "\n"))+"\n  "+fence) // the item's own indentation is theirs
		} else {
			parts = append(parts, escape(strings.Join(run, "\n")))
		}
		rest = rest[end:]
	}
	return "- " + strings.Join(parts, "\n  ") + "\n"
}

// Markdown returns the whole report.
func (d *Doc) Markdown() string { return d.MarkdownWithin(0) }

// MarkdownWithin returns the report in at most limit bytes, and says what it cut from the end. 0 is no limit.
func (d *Doc) MarkdownWithin(limit int) string {
	const reserve = 1500 // for what closes a fence or the fold, and the note
	var out strings.Builder
	var cutLines int
	var cutSections []string
	section, unfold := "the summary", ""
	for i, b := range d.blocks {
		if b.Kind == heading {
			section = b.Lines[0]
		}
		opening, lines, closing := b.markdown()
		fit := len(lines)
		switch {
		case cutLines > 0:
			fit = 0
		case limit != 0:
			fit = linesWithin(lines, limit-reserve-out.Len()-len(opening)-len(closing))
		}
		if fit > 0 {
			if i > 0 {
				out.WriteByte('\n')
			}
			if i == d.foldAt && d.foldSummary != "" {
				out.WriteString("<details><summary>" + html.EscapeString(d.foldSummary) + "</summary>\n\n")
				unfold = "\n</details>\n"
			}
			out.WriteString(opening + strings.Join(lines[:fit], "") + closing)
		}
		if fit < len(lines) {
			cutLines += len(lines) - fit
			cutSections = append(cutSections, fmt.Sprintf("%.40s", section))
		}
	}
	out.WriteString(unfold)
	if cutLines > 0 {
		fmt.Fprintf(&out, "\nCut to fit a comment: %s, from %s. Run the command without `--format markdown` to see them.\n",
			Count(cutLines, "line"), escape(Some(slices.Compact(cutSections), 5)))
	}
	return out.String()
}

// linesWithin returns how many of the first lines fit in room bytes.
func linesWithin(lines []string, room int) int {
	for i, line := range lines {
		room -= len(line)
		if room < 0 {
			return i
		}
	}
	return len(lines)
}
