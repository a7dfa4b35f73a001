package status

import (
	"strings"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
)

// Report is how a cluster stands against its record.
type Report struct {
	Bundle bundlesource.Origin `json:"bundle"`
	// Previous is the bundle to install in order to go back.
	Previous record.Previous `json:"previous,omitzero"`
	// Export says who deploys the stack from which folder, and Delivery how the deployer's objects on that way stand.
	Export   record.Export          `json:"export,omitzero"`
	Delivery []health.Stage         `json:"delivery,omitempty"`
	Releases []health.ReleaseStatus `json:"releases"`
	// Policy is nil without a GPU Operator.
	Policy   *Policy          `json:"policy,omitempty"`
	Operands []health.Operand `json:"operandDetails"`
	Drivers  []health.Driver  `json:"driverDetails"`
	Site     []SiteEntry      `json:"siteDetails"`
	finding.Report

	recorded record.Record
	// rollout is the operands in one sentence.
	rollout string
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

func newReport(recorded record.Record) *Report {
	r := &Report{
		Bundle: recorded.Bundle, Previous: recorded.Previous, Export: recorded.Export, recorded: recorded,
	}
	for _, entry := range siteedit.Entries(recorded.Site) {
		r.Site = append(r.Site, SiteEntry{Name: strings.TrimPrefix(entry.Flag, "--"), Value: entry.Value})
	}
	return r
}

func (r *Report) addRollout(rollout health.Rollout, secrets *redact.Secrets) {
	r.rollout = rollout.Summary().Words(func(arg any) any {
		if text, isText := arg.(string); isText {
			return secrets.Hide(text)
		}
		return arg
	})
	r.Policy = &Policy{Kind: rollout.Kind, State: rollout.State, Message: rollout.Message, Ready: rollout.Done}
	r.Operands = rollout.Operands
	r.Drivers = rollout.Drivers
}

// hideSecrets searches what Flux, Argo CD, Helm and the operator say, as each may quote a value.
func (r *Report) hideSecrets(secrets *redact.Secrets) {
	for i, release := range r.Releases {
		r.Releases[i].Message = secrets.Hide(release.Message)
	}
	for i, stage := range r.Delivery {
		r.Delivery[i].Message = secrets.Hide(stage.Message)
	}
	for i, driver := range r.Drivers {
		r.Drivers[i].Message = secrets.Hide(driver.Message)
	}
	if r.Policy != nil {
		r.Policy.Message = secrets.Hide(r.Policy.Message)
	}
}

// Record returns the record that the cluster was held against.
func (r *Report) Record() record.Record { return r.recorded }

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	summary := append(r.Bundle.Rows(""), []string{"From", r.Bundle.Reference})
	if r.Previous.Identity != "" {
		summary = append(summary, []string{"Before", r.Previous.String()})
	}
	if r.Export.Deployer != "" {
		summary = append(summary, []string{"Export", r.Export.Folder + ", for " + r.Export.Deployer})
	}
	if r.Policy != nil {
		summary = append(summary, []string{"Operands", r.rollout})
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
	for _, entry := range siteedit.Entries(r.recorded.Site) {
		entries = append(entries, entry.Quoted())
	}
	doc.Section("Site", command.Capped(entries))
}
