package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
)

// Report is how a cluster stands.
type Report struct {
	// Taken is when the snapshot was taken, if the report is of one.
	Taken time.Time `json:"taken,omitzero"`
	// Bundle is the one on record. Without a record, Installer says what manages the operator.
	Bundle    bundlesource.Origin `json:"bundle,omitzero"`
	Installer diagnosis.Installer `json:"installer,omitzero"`
	// Previous is the bundle to go back to. CanUndo says that aicr rollout undo goes there, and to the site that it had.
	Previous record.Previous `json:"previous,omitzero"`
	CanUndo  bool            `json:"canUndo,omitempty"`
	// Export says who deploys the stack from which folder, and Delivery how the deployer's objects on that way stand.
	Export   record.Export          `json:"export,omitzero"`
	Delivery []health.Stage         `json:"delivery,omitempty"`
	Releases []health.ReleaseStatus `json:"releases"`
	// Policy is nil without a GPU Operator.
	Policy   *Policy          `json:"policy,omitempty"`
	Operands []health.Operand `json:"operandDetails"`
	Drivers  []health.Driver  `json:"driverDetails"`
	Site     []SiteEntry      `json:"siteDetails"`
	// GPUNodes counts them by state, and Nodes has those that are not working.
	GPUNodes map[diagnosis.State]int `json:"gpuNodes,omitempty"`
	Nodes    []diagnosis.Node        `json:"nodes"`
	Upgrade  *diagnosis.Upgrade      `json:"upgrade,omitempty"`
	finding.Report

	// Unjudged, unless nil, is the refusal for which the record was left out.
	Unjudged error `json:"-"`
	// Faults are the causes among the findings, and Working what the nodes that work have.
	Faults  []diagnosis.Fault  `json:"-"`
	Working diagnosis.Contrast `json:"-"`

	recorded record.Record
	now      time.Time
	// rollout is the operands in one sentence.
	rollout string
	// onTrial says that a guarded upgrade has released a node, and has yet to prove it.
	onTrial            bool
	hasHolds           bool
	driversAreOutdated bool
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

func (r *Report) addGPUs(gpus gpuView, secrets *redact.Secrets) {
	r.GPUNodes = map[diagnosis.State]int{}
	for _, n := range gpus.Nodes {
		r.GPUNodes[n.State]++
		if n.State != diagnosis.Working {
			r.Nodes = append(r.Nodes, n)
		}
	}
	r.Working.Add(gpus.Nodes)
	r.Upgrade = gpus.Upgrade
	r.Faults = gpus.Faults
	r.now = gpus.now
	if gpus.rollout != nil {
		r.addRollout(*gpus.rollout, secrets)
	}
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
	r.driversAreOutdated = !rollout.DriversAreCurrent()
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

// IsFault reports whether f is the finding of one of the Faults.
func (r *Report) IsFault(f finding.Finding) bool {
	isSame := func(fault diagnosis.Fault) bool { return fault.Kind == f.Kind && slices.Equal(fault.Nodes, f.Nodes) }
	return slices.ContainsFunc(r.Faults, isSame)
}

// Record returns the record that the cluster was held against.
func (r *Report) Record() record.Record { return r.recorded }

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	doc.Table(nil, r.summary())
	r.describeUpgrade(doc)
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

func (r *Report) summary() (rows [][]string) {
	add := func(name, text string) { rows = append(rows, []string{name, text}) }
	if !r.Taken.IsZero() {
		add("Snapshot", "taken at "+r.Taken.Format(time.RFC3339))
	}
	if r.recorded.Exists() {
		rows = append(rows, r.Bundle.Rows("")...)
		add("From", r.Bundle.Reference)
	}
	if r.Installer.Tool != "" {
		add("Installed by", r.Installer.String())
	}
	if r.CanUndo { // which needs no folder
		add("Before", r.Previous.Origin.String()+"; aicr rollout undo goes back to it, and to the site that it had")
	} else if r.Previous.Identity != "" {
		add("Before", r.Previous.String())
	}
	if r.Export.Deployer != "" {
		add("Export", r.Export.Folder+", for "+r.Export.Deployer)
	}
	if r.Policy != nil {
		add("Operands", r.rollout)
	}
	var counts []string
	for _, state := range diagnosis.States {
		if count := r.GPUNodes[state]; count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, state))
		}
	}
	if r.Policy != nil || len(counts) > 0 {
		add("GPU nodes", cmp.Or(strings.Join(counts, ", "), "none"))
	}
	if r.Upgrade != nil {
		add("Upgrade", r.Upgrade.Summary())
	}
	return rows
}

// stepsShown is how many nodes of one state of an upgrade get a line.
const stepsShown = 10

func (r *Report) describeUpgrade(doc *report.Doc) {
	if r.Upgrade == nil {
		return
	}
	var rows [][]string
	shown := map[string]int{}
	for _, step := range r.Upgrade.Nodes {
		age := "-"
		if !step.Since.IsZero() {
			age = duration.HumanDuration(max(0, r.now.Sub(step.Since)))
		}
		shown[step.State]++
		switch more := r.Upgrade.States[step.State] - stepsShown; {
		case shown[step.State] <= stepsShown:
			rows = append(rows, []string{step.Name, step.State, age, step.Reason})
		case shown[step.State] == stepsShown+1:
			rows = append(rows, []string{fmt.Sprintf("and %d more", more), step.State, "", "--format json has them all"})
		}
	}
	doc.Table([]string{"node", "upgrade", "age", "reason"}, rows)
}
