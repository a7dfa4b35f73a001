package plan

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Removal takes a stack away. Its writes are listed in the order of applying.
type Removal struct {
	// ClientPolicies would put back what Clients take out.
	ClientPolicies []object.Ref
	Clients        []ClientPatch
	// Deletes are in the order in which they were made, and go last first.
	Deletes []object.Ref
	// Nodes are restored only then, or the operator would start a driver on an excluded node in its last minute.
	// By that time they have changed, so Labeller plans them again.
	Nodes    []NodePatch
	Labeller Labeller
	// Record goes last, so that a rerun finishes an interrupted one.
	Record record.Record

	Refusal  error
	Findings []finding.Finding
}

// Uninstall plans to remove all that the record lists, and to restore node labels and patched workloads.
func Uninstall(observed Observed) *Removal {
	recorded := observed.Record
	owner := ownerOf(recorded)
	r := &Removal{Record: recorded}
	r.ClientPolicies, r.Deletes = removalOrder(observed)
	r.Labeller = Labeller{operator: gpuoperator.Operator{Removed: true, Owner: owner}}
	if r.Refusal = checkDeletable(slices.Concat(r.Deletes, r.ClientPolicies), observed); recorded.IsExported() {
		r.Refusal = hint.Errorf("%s deploys this stack from %s, and aicr removes only what it has installed",
			recorded.Export.Deployer, recorded.Export.Folder).WithHint("remove it there; docs/guides/exports.md has the steps")
	}
	r.Nodes = r.Labeller.Patches(observed.Nodes)
	r.Clients, r.Findings = releaseClients(patchedWorkloads(recorded), owner, observed)

	gates := slices.Concat(siteedit.GatesOutside(recorded.Site, recorded.Content), recorded.Site.Gates)
	r.Findings = append(r.Findings, placement.StrandedGates(observed.Nodes, gates.Has)...)

	var releases []string
	for _, ref := range slices.Backward(r.Deletes) {
		if ref.Kind == flux.HelmRelease.Kind {
			releases = append(releases, ref.Name)
		}
	}
	const format = "this uninstalls %s, and forgets the site (aicr status --print-site saves it)"
	r.Findings = append(r.Findings, finding.Warningf(change.Uninstalls, format, strings.Join(releases, ", ")).About("", releases...).Asking())
	return r
}
