package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Observed is all that a plan knows of the cluster.
type Observed struct {
	Record record.Record
	Nodes  []node.Node
	// Objects has those of Reads that exist.
	Objects map[object.Ref]object.Object
	// Admission is read only for a site with --enforce, and where HasPolicies.
	Admission Admission
	// FluxHasLiteral says that Flux can take a Secret's text as it is. It is read only for a site with values from Secrets.
	FluxHasLiteral bool

	// The rest answers Questions, and is nil until it is asked for.

	// Previews holds what a server-side apply would make of each object, or nil where it would change nothing.
	Previews map[object.Ref]object.Object
	Helm     *unmanaged.Inventory
	Policies *[]object.Object
	Secrets  map[object.Ref]Secret
}

// Questions are what is costly to read, or needs more permissions, and what most plans can do without.
type Questions struct {
	// Objects are to be read beyond Reads. One that does not exist is answered with nil.
	Objects []object.Ref
	// Previews are the objects to send as a dry run.
	Previews []object.Object
	Helm     bool
	// Policies are the ClusterPolicies.
	Policies bool
	// Secrets are those that values come from.
	Secrets []object.Ref
}

// Any reports whether there is a question.
func (q Questions) Any() bool {
	return q.Helm || q.Policies || len(q.Objects) > 0 || len(q.Previews) > 0 || len(q.Secrets) > 0
}

// Reads lists the objects that Install has to see.
func Reads(request Request, recorded record.Record) (refs []object.Ref) {
	if request.Scope == LabelsOnly {
		return slices.Concat(request.Stack.ExternalClients(), patchedWorkloads(recorded))
	}
	for _, o := range request.Stack.Objects() {
		refs = append(refs, o.Ref())
	}
	if request.Scope == ObjectsAsRecorded {
		return refs
	}
	refs = append(refs, record.CopyRef(recorded.Namespace))
	more := slices.Concat(request.Stack.ExternalClients(), patchedWorkloads(recorded), recordedValuesMaps(request.Stack, recorded),
		change.Reads(recorded, request.Stack))
	if request.Prune {
		more = append(more, record.Refs(recorded.Objects)...)
	}
	for _, ref := range more {
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// UninstallReads lists the objects that Uninstall has to see.
func UninstallReads(observed Observed) []object.Ref {
	clientPolicies, others := removalOrder(observed)
	return slices.Concat(clientPolicies, others, patchedWorkloads(observed.Record))
}

func patchedWorkloads(recorded record.Record) (refs []object.Ref) {
	for _, name := range recorded.Patched {
		if ref, err := gpuoperator.ParseWorkload(name); err == nil { // install wrote the name
			refs = append(refs, ref)
		}
	}
	return refs
}
