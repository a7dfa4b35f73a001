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
	// ObjectsOnly plans no more than the stack's own objects, in order to compare them. Such a plan is not for applying.
	ObjectsOnly bool
	// LabelsOnly plans no more than the nodes and the GPU clients.
	LabelsOnly bool
	// AsRecorded plans only to see how the cluster differs from its record, whoever deploys that. Such a plan is not for applying either.
	AsRecorded bool
}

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
	Changes []desired.Change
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
	if request.LabelsOnly {
		p.planLabels()
		return &p.Plan, nil
	}
	if p.comparesExport() {
		return &p.Plan, p.planExported()
	}
	if request.ObjectsOnly {
		p.planObjects()
		p.planPolicies()
		return &p.Plan, nil
	}
	if err := p.prepareAdoption(); err != nil {
		return nil, err
	}
	p.Findings = append(p.Findings, sitecheck.Warnings(p.Stack)...)
	p.refuse(p.Stack.CheckFetchable())
	p.refuse(p.Stack.CheckFluxSettings(deployer.Direct))
	p.startRecord()
	p.planNodes()
	p.planClients()
	if err := p.holdBackSelectors(); err != nil {
		return nil, err
	}
	p.planObjects()
	p.planPolicies()
	p.planReleases()
	p.planDeletes()
	if request.AsRecorded {
		return &p.Plan, nil
	}
	p.CopyIsStale = !p.Finished().IsCopiedIn(observed.Objects[record.CopyRef(p.Record.Namespace)])
	p.checkRecordIsNotLost()
	p.planHandover()
	p.checkOwners()
	p.checkSecrets()
	p.checkHelmReleases()
	p.findConsequences()
	p.Change = change.Input{
		Before: change.Before(change.Sources{Record: observed.Record, Objects: p.observed.Objects, Helm: observed.Helm}, p.Stack),
		After:  p.Stack, Edit: p.request.Edit, Prune: request.Prune,
	}
	p.Placement = placement.Evaluate(placement.Input{
		Stack: p.Stack, Workloads: workload.OfStack(p.Stack, nil), Nodes: observed.Nodes,
		Live: observed.Objects, HasLeftovers: len(p.Leftovers) > 0 && !request.Prune,
	}).Findings
	return &p.Plan, nil
}

func (p *planner) report(f finding.Finding) { p.Findings = append(p.Findings, f) }
func (p *planner) ask(f finding.Finding)    { p.report(f.Asking()) }
func (p *planner) refuse(err error)         { p.Refusal = errors.Join(p.Refusal, err) }

func (p *planner) startRecord() {
	before, source := p.observed.Record, p.request.Source
	p.Record = before
	p.Record.Uninstalling, p.Record.Lost, p.Record.Export = false, false, record.Export{}
	p.Record.Content = source.Bundle
	p.Record.Site = p.request.Edit.Site
	p.Record.Removed = p.request.Edit.Removed
	p.Record.Patched = slices.Clone(before.Patched)
	switch {
	case source.Identity != before.Bundle.Identity:
		p.Record.Bundle = source.Origin
		p.Record.Previous = record.Previous{Origin: before.Bundle, Overwritten: before.Bundle.Reference == source.Reference}
	case oci.IsReference(source.Reference): // a better way back than a path on someone's machine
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
