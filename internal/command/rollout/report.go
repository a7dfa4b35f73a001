package rollout

import (
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
)

// Report is that of a pause or a resume.
type Report struct {
	// Upgraded are the nodes whose new driver has been proven, and Held those that aicr holds now.
	Upgraded []string `json:"upgraded"`
	Held     []string `json:"held"`
	finding.Report
}

// namesShown is how many nodes a line names.
const namesShown = 10

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	if len(r.Upgraded) > 0 {
		doc.Text("Upgraded " + report.Count(len(r.Upgraded), "node") + ": " + report.Some(r.Upgraded, namesShown))
	}
	if len(r.Held) > 0 {
		doc.Text("Holding " + report.Count(len(r.Held), "node") + " until aicr rollout resume: " + report.Some(r.Held, namesShown))
	} else {
		doc.Text("aicr holds no node.")
	}
}
