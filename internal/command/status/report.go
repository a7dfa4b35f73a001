package status

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/flux"
)

// Report is how a cluster stands against its record.
type Report struct {
	Bundle bundlesource.Origin `json:"bundle"`
	// Previous is the bundle to install in order to go back.
	Previous Previous `json:"previous,omitzero"`
	// Export says who deploys the stack from which folder, and Delivery how the deployer's objects on that way stand.
	Export   record.Export  `json:"export,omitzero"`
	Delivery []health.Stage `json:"delivery,omitempty"`
	Releases []Release      `json:"releases"`
	// Operands is the GPU Operator's rollout.
	Operands string `json:"operands,omitempty"`
	// Site lists the site's entries, each as the flag that adds it.
	Site []string `json:"site"`
	// Findings make the exit status 1. Notes do so only with --strict.
	Findings []string `json:"findings"`
	Notes    []string `json:"notes"`

	// These say the same as Operands, Site, Findings and Notes, in fields. Policy is nil without a GPU Operator.
	Policy         *Policy           `json:"policy,omitempty"`
	OperandDetails []health.Operand  `json:"operandDetails"`
	DriverDetails  []health.Driver   `json:"driverDetails"`
	SiteDetails    []SiteEntry       `json:"siteDetails"`
	FindingDetails []finding.Printed `json:"findingDetails"`

	strict   bool
	recorded record.Record
	problems []finding.Finding
	// The findings and the notes as the text has them.
	briefFindings, briefNotes []string
}

// Policy is the ClusterPolicy or the GPUCluster.
type Policy struct {
	Kind string `json:"kind"`
	// State and Message are the operator's.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	// Ready is aicr's verdict on the operands, and what --wait waits for.
	Ready bool `json:"ready"`
}

// SiteEntry is one thing that the site holds. A value that is set shows by its path alone, as it may be a secret.
type SiteEntry struct {
	// Name is the flag without its dashes, or for what only a site file can set "gate" or "flux.FIELD".
	Name  string `json:"name"`
	Value string `json:"value"`
}

func newReport(recorded record.Record, strict bool) *Report {
	entries := siteedit.Entries(recorded.Site)
	r := &Report{
		Bundle: recorded.Bundle, Previous: previousOf(recorded), Export: recorded.Export, Site: siteedit.Strings(entries), strict: strict,
		recorded: recorded,
	}
	for _, entry := range entries {
		r.SiteDetails = append(r.SiteDetails, SiteEntry{Name: strings.TrimPrefix(entry.Flag, "--"), Value: entry.Value})
	}
	return r
}

func (r *Report) addRollout(rollout health.Rollout, printer finding.Printer) {
	r.Operands = printer.Sentence(rollout.Summary())
	r.Policy = &Policy{Kind: rollout.Kind, State: rollout.State, Message: rollout.Message, Ready: rollout.Done}
	r.OperandDetails, r.DriverDetails = rollout.Operands, rollout.Drivers
}

func (r *Report) addFindings(findings []finding.Finding, printer finding.Printer) {
	failures, notes := finding.Split(findings, finding.IsError)
	r.Findings, r.Notes = printer.Texts(failures), printer.Texts(notes)
	// A stack has few releases, and any one's reason may be the one that holds up the rest.
	releases, rest := finding.Split(failures, func(f finding.Finding) bool { return f.Kind == health.NotReady && len(f.Subjects) == 0 })
	r.briefFindings, r.briefNotes = append(printer.Texts(releases), printer.Brief(rest)...), printer.Brief(notes)
	r.problems = slices.Concat(failures, notes)
	r.FindingDetails = printer.Print(r.problems)
}

// Record returns the record that the cluster was held against.
func (r *Report) Record() record.Record { return r.recorded }

// Problems returns the findings and then the notes.
func (r *Report) Problems() []finding.Finding { return r.problems }

// Previous is the bundle before this one.
type Previous struct {
	bundlesource.Origin
	// Overwritten says that its folder holds another bundle now, so that it has to be built again.
	Overwritten bool `json:"overwritten,omitempty"`
}

func previousOf(recorded record.Record) Previous {
	previous := Previous{Origin: recorded.Previous}
	previous.Reference, previous.Overwritten = strings.CutSuffix(previous.Reference, record.OverwrittenSuffix)
	return previous
}

func (p Previous) String() string {
	if p.Overwritten {
		return p.Origin.String() + record.OverwrittenSuffix
	}
	return p.Origin.String()
}

// Release is one release's state.
type Release struct {
	Name    string     `json:"name"`
	Version string     `json:"version"`
	State   flux.State `json:"state"`
	Message string     `json:"message"`
}

// HasFindings reports whether the exit status is 1.
func (r *Report) HasFindings() bool { return len(r.Findings) > 0 || r.strict && len(r.Notes) > 0 }

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	doc.Section("Findings", r.briefFindings)
	doc.Section("Notes", r.briefNotes)
	summary := append(r.Bundle.Rows(""), []string{"From", r.Bundle.Reference})
	if r.Previous.Identity != "" {
		summary = append(summary, []string{"Before", r.Previous.String()})
	}
	if r.Export.Deployer != "" {
		summary = append(summary, []string{"Export", r.Export.Folder + ", for " + r.Export.Deployer})
	}
	if r.Operands != "" {
		summary = append(summary, []string{"Operands", r.Operands})
	}
	doc.Table(nil, summary)
	var releases [][]string
	for _, release := range r.Releases {
		releases = append(releases, []string{release.Name, release.Version, string(release.State)})
	}
	doc.Table([]string{"release", "version", "state"}, releases)
	var stages [][]string
	for _, stage := range r.Delivery {
		stages = append(stages, []string{stage.String(), string(stage.State)})
	}
	doc.Table([]string{"applied through", "state"}, stages)
	var entries []string
	for _, text := range r.Site {
		entries = append(entries, siteedit.ParseEntry(text).Quoted())
	}
	doc.Section("Site", command.Capped(entries))
}
