// Package report lays results out for a terminal, as Markdown or as a page. Text given to it stays text in each.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

// Doc is a report. The zero value is an empty one.
type Doc struct {
	// ForPage says that it will be HTML, the only form that has grids.
	ForPage bool

	blocks []block
	// foldAt is the first block that is folded, if there is a foldSummary.
	foldAt      int
	foldSummary string
}

// kind is a block's, by the name that the page's template knows.
type kind string

const (
	title   kind = "title"
	heading kind = "heading"
	text    kind = "text"
	list    kind = "list"
	code    kind = "code"
	table   kind = "table"
	grid    kind = "grid"
)

func (k kind) isHeading() bool { return k == title || k == heading }

type block struct {
	Kind  kind
	Lines []string
	Rows  [][]string
	Grid  Grid
}

func (d *Doc) add(k kind, lines ...string) {
	if len(lines) == 0 {
		return
	}
	if last := len(d.blocks) - 1; last >= 0 && d.blocks[last].Kind == k && !k.isHeading() {
		d.blocks[last].Lines = append(d.blocks[last].Lines, lines...)
		return
	}
	d.blocks = append(d.blocks, block{Kind: k, Lines: slices.Clone(lines)})
}

// Title adds the report's first line.
func (d *Doc) Title(s string) { d.add(title, s) }

// Heading starts a section.
func (d *Doc) Heading(s string) { d.add(heading, s) }

// Fold hides all that follows behind summary, in Markdown. The other forms show it all.
func (d *Doc) Fold(summary string) {
	d.foldAt = len(d.blocks)
	d.foldSummary = summary
}

// Text adds lines of prose.
func (d *Doc) Text(lines ...string) { d.add(text, lines...) }

// List adds items. An item may have several lines, and those that are indented keep every character.
func (d *Doc) List(items []string) { d.add(list, items...) }

// Code adds text whose every character matters.
func (d *Doc) Code(s string) { d.add(code, strings.Split(strings.TrimRight(s, "\n"), "\n")...) }

// Section adds a heading and a list, unless there are no items.
func (d *Doc) Section(name string, items []string) {
	if len(items) > 0 {
		d.Heading(name)
		d.List(items)
	}
}

// Table adds a table, unless there are no rows. With a nil header it is only aligned columns.
func (d *Doc) Table(header []string, rows [][]string) {
	if len(rows) > 0 {
		d.blocks = append(d.blocks, block{Kind: table, Lines: header, Rows: rows})
	}
}

// Terminal returns the report as plain text, with bold headings if color is set.
func (d *Doc) Terminal(color bool) string {
	var out strings.Builder
	for i, b := range d.blocks {
		if i > 0 && d.blocks[i-1].Kind != heading && (d.blocks[i-1].Kind != title || b.Kind != text) {
			out.WriteByte('\n')
		}
		if b.Kind == table {
			writeColumns(&out, b)
			continue
		}
		for _, line := range b.Lines {
			line = Printable(line)
			switch {
			case b.Kind.isHeading() && color:
				line = "\x1b[1m" + line + "\x1b[0m"
			case b.Kind == list:
				line = "  " + strings.ReplaceAll(line, "\n", "\n    ")
			}
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}

func writeColumns(out *strings.Builder, b block) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if b.Lines != nil {
		fmt.Fprintln(columns, strings.ToUpper(tabSeparated(b.Lines)))
	}
	for _, row := range b.Rows {
		fmt.Fprintln(columns, tabSeparated(row))
	}
	_ = columns.Flush() // a strings.Builder takes every write
	// A row that ends in empty cells has their padding at its end.
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

var cellFlattener = strings.NewReplacer("\n", " ", "\t", " ")

// tabSeparated returns a row as tabwriter reads it.
func tabSeparated(row []string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		cells[i] = cellFlattener.Replace(Printable(cell))
	}
	return strings.Join(cells, "\t")
}

// Printable keeps a chart's or a cluster's text from steering the terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, s)
}

var plainWord = regexp.MustCompile(`^[a-zA-Z0-9_@%+=:,./-]+$`)

// Shell quotes s as one word of a POSIX shell, where it needs that.
func Shell(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Command joins words into a shell command.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Shell(word)
	}
	return strings.Join(quoted, " ")
}

// Count writes a number with its noun: "1 node", "2 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some names the first few of names, and counts the rest.
func Some(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Wrap breaks s at spaces into lines of at most width characters, where its words allow.
func Wrap(s string, width int) string {
	return wordwrap.WrapString(strings.Join(strings.Fields(s), " "), uint(width))
}
