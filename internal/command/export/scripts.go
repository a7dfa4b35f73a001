package export

import (
	"bytes"
	"embed"
	"text/template"

	"aicr.example/aicr/internal/deploy/record"
)

//go:embed *.sh.tmpl
var scripts embed.FS

const clusterScript = record.LabelScript

// script fills a template. Every line of the site's own is built by report.Command, so its text stays text.
func (e *export) script(name string, data any) error {
	// kubectl's templates in the scripts use the usual braces.
	tmpl, err := template.New(name+".tmpl").Delims("<%", "%>").ParseFS(scripts, name+".tmpl")
	if err != nil {
		return err
	}
	var out bytes.Buffer
	err = tmpl.Execute(&out, data)
	e.files[name] = out.Bytes()
	return err
}
