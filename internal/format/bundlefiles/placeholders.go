package bundlefiles

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
)

// Placeholder is something that a site can fill, and the install flag that does it.
type Placeholder struct {
	Component string `json:"component"`
	Path      string `json:"path"`
	Flag      string `json:"flag"`
}

const imageFlags = "--image-mirror PREFIX, --pull-secret NAME"

// Placeholders lists what a bundle leaves open.
func Placeholders(index bundle.Index) []Placeholder {
	out := []Placeholder{}
	for _, c := range index.Components {
		var scheduled []values.Path
		add := func(path values.Path, flag string) {
			if values.Covered(c.Placeholders, path) {
				out = append(out, Placeholder{Component: c.Name, Path: path.String(), Flag: flag})
				scheduled = append(scheduled, path)
			}
		}
		for _, t := range c.Scheduling.Tolerations {
			add(t.Path, t.Class.TolerationFlag()+" KEY:EFFECT")
		}
		for _, s := range c.Scheduling.Selectors {
			add(s.Path, s.Class.SelectorFlag()+" KEY=VALUE")
		}
		if gpuoperator.IsOperator(c.Name, c.Chart.Name) && values.Covered(c.Placeholders, gpuoperator.UsePoolsPath) {
			add(gpuoperator.ExtraObjectsPath, "--driver SELECTOR:VERSION")
		}
		for _, path := range c.Images.All() {
			add(path, imageFlags)
		}
		for _, path := range c.Placeholders {
			if !slices.ContainsFunc(scheduled, path.Equal) {
				add(path, "--set "+report.Shell(c.Name+":"+path.String()+"=VALUE"))
			}
		}
		for _, p := range c.Parameters {
			out = append(out, Placeholder{c.Name, p.Name, "--set " + report.Shell(c.Name+":"+p.Name+"=KEY=VALUE")})
		}
	}
	return out
}

// Describe adds a bundle's components, placeholders and gates to doc.
func Describe(doc *report.Doc, index bundle.Index) {
	var rows [][]string
	for _, c := range index.Components {
		rows = append(rows, []string{c.Name, c.Chart.Version, c.Namespace, strings.Join(c.DependsOn, ", ")})
	}
	doc.Heading("Components")
	doc.Table([]string{"component", "version", "namespace", "after"}, rows)
	if optional := Optional(index); len(optional) > 0 {
		doc.Text("A site may do without these, with --disable: " + strings.Join(optional, ", "))
	}
	DescribePlaceholders(doc, Placeholders(index))
	PlatformsOf(index).Describe(doc)
	doc.Heading("Gates")
	doc.List(GateNames(index.Gates))
}

// GateNames spells every gate, the built-in ones too.
func GateNames(gates scheduling.Gates) (names []string) {
	for _, gate := range gates.All() {
		names = append(names, gate.String())
	}
	return names
}

// DescribePlaceholders adds what is open, and the flag that fills it, to doc.
func DescribePlaceholders(doc *report.Doc, placeholders []Placeholder) {
	var rows [][]string
	imagePaths := map[string]int{} // a chart has dozens, and they take one row
	for _, p := range placeholders {
		if p.Flag != imageFlags {
			rows = append(rows, []string{p.Component, p.Path, p.Flag})
			continue
		}
		imagePaths[p.Component]++
		if imagePaths[p.Component] == 1 {
			rows = append(rows, []string{p.Component, "", p.Flag})
		}
		rows[len(rows)-1][1] = "(" + report.Count(imagePaths[p.Component], "image path") + ")"
	}
	doc.Heading("Placeholders")
	if len(rows) == 0 {
		doc.Text("None: every value is baked in. To leave tolerations to each site, add --dynamic-tolerations all.")
	}
	doc.Table([]string{"component", "path", "filled by"}, rows)
}
