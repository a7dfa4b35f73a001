// Package plan decides what install and uninstall write. It takes a filled bundle and what was observed in the cluster, and
// returns the writes and the findings as data. What they do to drivers is for package change to say. It does no I/O.
package plan

import (
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/oci"
)

// Request is the bundle and the site to install, and what the user allows.
type Request struct {
	record.Filled
	// Adopt takes over a release of plain Helm's or of someone's HelmRelease, and Prune removes what has left the bundle.
	Adopt, Prune bool
	// Spare are leftovers that stay even with Prune.
	Spare []record.Owned
	Scope Scope
}

// Scope is how much a plan covers.
type Scope int

const (
	// Everything is an install.
	Everything Scope = iota
	// LabelsOnly is the nodes and the GPU clients.
	LabelsOnly
	// AsRecorded shows how the cluster differs from its record, whoever deploys that. Such a plan is not for applying.
	AsRecorded
	// ObjectsAsRecorded is AsRecorded for no more than the stack's own objects.
	ObjectsAsRecorded
)

// Plan brings a cluster in line with a Request. Its writes are listed in the order of applying.
type Plan struct {
	// Record is the next one. It lists all that exists or is about to, so that an interrupted run forgets nothing.
	Record record.Record
	// Handover are the Flux objects through which Git has applied the stack. They go first, and leave it running.
	Handover []object.Ref
	// CopyIsStale says that the record's copy has to be written.
	CopyIsStale bool
	// Namespaces has the quotas too.
	Namespaces []*Object
	// Policies keep the labels in force, and StalePolicies go. Both come before the labels, which an earlier policy would put back.
	Policies      []*Object
	StalePolicies []object.Ref
	// Nodes come before the releases, so that no driver ever starts on an excluded node.
	Nodes   []NodePatch
	Clients []ClientPatch
	// Retires are the HelmReleases of others whose releases are adopted. They go without an uninstall.
	Retires  []object.Ref
	Releases []*ReleasePlan
	// Deletes are in the order in which they were made, and go last first.
	Deletes []object.Ref

	// Stack is what the writes amount to: the request's, without the selectors that have to wait.
	Stack *desired.Stack
	// Labeller plans a node again that has changed since it was read.
	Labeller Labeller
	// Changes are the differences in the components' values.
	Changes []desired.ValueChange
	// Leftovers have left the bundle, and are deleted only with Prune.
	Leftovers []record.Owned

	// Refusal, unless nil, says why this plan must not be applied.
	Refusal error
	// Change is what the judgement of this change needs to know of the plan.
	Change change.Input
	// Findings are about this plan, and some need the user's consent.
	Findings []finding.Finding
	// Placement is where pods are scheduled once it is applied, as far as the values tell.
	Placement []finding.Finding
	// Pending is what only a later run can do.
	Pending []finding.Finding
	// Questions are what the plan had to assume the worst about. Once observed has the answers, plan again.
	Questions Questions
}

// planner is one run of Install.
type planner struct {
	Plan
	request  Request
	observed Observed
	// everyNode has a patch for each node, most of them empty.
	everyNode []NodePatch
}

// Install plans an install, an upgrade or a rerun. It changes neither argument.
func Install(request Request, observed Observed) (*Plan, error) {
	p := &planner{request: request, observed: observed}
	p.Stack = request.Stack
	p.Record = observed.Record
	p.Record.Patched = slices.Clone(observed.Record.Patched)
	if p.comparesExport() {
		p.Stack = asExported(p.Stack, observed.Record.Deployer())
	}
	switch request.Scope {
	case LabelsOnly:
		p.planNodes()
		p.planClients()
		p.findConsequences()
		p.Change = change.Input{Before: change.Baseline{Stack: p.Stack, Live: true}, After: p.Stack} // no release changes
		return &p.Plan, nil
	case ObjectsAsRecorded:
		p.planObjects()
		p.planPolicies()
		return &p.Plan, nil
	case AsRecorded:
		err := p.planAsRecorded()
		p.checkRecordedSecrets()
		return &p.Plan, err
	default:
		return &p.Plan, p.planInstall()
	}
}

// planAsRecorded lists as writes what an install, or for an export the deployer and aicr label, have yet to do.
func (p *planner) planAsRecorded() error {
	if !p.comparesExport() {
		return p.planWrites()
	}
	p.Findings = append(p.Findings, sitecheck.Warnings(p.Stack)...)
	p.planNodes()
	p.planClients()
	p.planObjects()
	p.planPolicies()
	p.checkExportedObjects()
	return nil
}

func (p *planner) planWrites() error {
	p.Findings = append(p.Findings, sitecheck.Warnings(p.Stack)...)
	p.planNodes()
	p.planClients()
	if err := p.holdBackSelectors(); err != nil {
		return err
	}
	p.planObjects()
	p.planPolicies()
	p.planReleases()
	spared := p.setSparedAside()
	p.planDeletes()
	p.Record.Objects = append(p.Record.Objects, spared...)
	return nil
}

func (p *planner) planInstall() error {
	if err := p.prepareAdoption(); err != nil {
		return err
	}
	p.refuse(p.Stack.CheckFetchable())
	p.refuse(p.Stack.CheckFluxSettings(deployer.Direct))
	p.startRecord()
	if err := p.planWrites(); err != nil {
		return err
	}
	observed := p.observed
	p.CopyIsStale = !p.Finished().IsCopiedIn(observed.Objects[record.CopyRef(p.Record.Namespace)])
	p.checkRecordIsNotLost()
	p.planHandover()
	p.checkOwners()
	p.checkSecrets()
	p.checkHelmReleases()
	p.findConsequences()
	p.Change = change.Input{
		Before: change.Before(change.Sources{Record: observed.Record, Objects: observed.Objects, Helm: observed.Helm}, p.Stack),
		After:  p.Stack, Edit: p.request.Edit, Prune: p.request.Prune,
	}
	p.Placement = placement.Evaluate(placement.Input{
		Stack: p.Stack, Workloads: workload.OfStack(p.Stack, nil), Nodes: observed.Nodes,
		Live: observed.Objects, HasLeftovers: len(p.Leftovers) > 0 && !p.request.Prune,
	}).Findings
	return nil
}

func (p *planner) report(f finding.Finding) { p.Findings = append(p.Findings, f) }
func (p *planner) ask(f finding.Finding)    { p.report(f.Asking()) }
func (p *planner) refuse(err error)         { p.Refusal = errors.Join(p.Refusal, err) }

func (p *planner) startRecord() {
	before, source := p.observed.Record, p.request.Source
	p.Record.Uninstalling = false
	p.Record.Lost = false
	p.Record.Export = record.Export{}
	p.Record.Content = source.Bundle
	p.Record.Site = p.request.Edit.Site
	p.Record.Removed = p.request.Edit.Removed
	p.Record.Previous = before.Previous.After(before.Bundle, source.Origin, false)
	// A registry is a better way back than a path on someone's machine.
	if source.Identity != before.Bundle.Identity || oci.IsReference(source.Reference) {
		p.Record.Bundle = source.Origin
	}
}

// Objects returns every object of the stack, changed or not, in the order of applying.
func (p *Plan) Objects() []*Object {
	all := slices.Concat(p.Namespaces, p.Policies)
	for _, r := range p.Releases {
		all = slices.Concat(all, r.FluxObjects(), r.Manifests)
	}
	return all
}

// Live returns the stack's objects as the cluster has them.
func (p *Plan) Live() map[object.Ref]object.Object {
	live := map[object.Ref]object.Object{}
	for _, o := range p.Objects() {
		live[o.Ref] = o.Live
	}
	return live
}

// Finished returns the record as it is once the plan is applied: without what was deleted or released.
func (p *Plan) Finished() record.Record {
	stored := p.Record
	deleted := slices.Concat(p.Deletes, p.StalePolicies)
	stored.Objects = slices.DeleteFunc(slices.Clone(stored.Objects), func(o record.Owned) bool { return slices.Contains(deleted, o.Ref) })
	stored.Patched = slices.DeleteFunc(slices.Clone(stored.Patched), func(name string) bool {
		return !slices.Contains(stored.Site.GPUClients, name)
	})
	return stored
}
