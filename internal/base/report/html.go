package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"strings"
)

// Level is how good or bad a cell is. Each has a sign as well as a colour.
type Level int

// The levels, from the least urgent.
const (
	None Level = iota
	Fine
	Changed
	Warning
	Failure
)

// Class is the level's name in the page's styles.
func (l Level) Class() string { return []string{"none", "fine", "changed", "warning", "failure"}[l] }

// Sign stands before a cell's text.
func (l Level) Sign() string { return []string{"", "✓", "Δ", "!", "✕"}[l] }

// Cell is one field of a Grid. It opens into its details, if it has any.
type Cell struct {
	Level   Level
	Text    string
	Details []string
}

// Gist words a cell by the first of the things that it holds, cut short, and counts the rest.
func Gist(things []string) string {
	const width = 44
	gist := strings.Join(strings.Fields(things[0]), " ")
	if letters := []rune(gist); len(letters) > width {
		gist = string(letters[:width-1]) + "…"
	}
	if len(things) > 1 {
		gist += fmt.Sprintf(" (+%d)", len(things)-1)
	}
	return gist
}

// Grid is a table of cells. The first column has each row's name, and so has the first of Columns.
type Grid struct {
	Columns []string
	Rows    [][]Cell
}

// Grid adds g to a page, unless it has no rows. The other forms leave it out.
func (d *Doc) Grid(g Grid) {
	if d.ForPage && len(g.Rows) > 0 {
		d.blocks = append(d.blocks, block{Kind: grid, Grid: g})
	}
}

//go:embed page.html
var pageTemplate string

// HTML returns one file that loads nothing and runs no script.
func (d *Doc) HTML(name string) ([]byte, error) {
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		Title  string
		Blocks []block
	}{name, d.blocks})
	return []byte(Printable(out.String())), err
}
