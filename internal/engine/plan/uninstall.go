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
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// LeavesCordoned is an uninstall in the middle of a driver upgrade, whose cordons nothing would lift.
const LeavesCordoned finding.Kind = "leaves-cordoned"

// LeavesMIG is an uninstall from nodes that have MIG devices.
const LeavesMIG finding.Kind = "leaves-mig"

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
	r.Labeller = Labeller{operator: gpuoperator.Operator{Removed: true, Owner: owner}, liftsHolds: owner.HasOperator}
	if r.Refusal = checkDeletable(slices.Concat(r.Deletes, r.ClientPolicies), observed); recorded.IsExported() {
		r.Refusal = hint.Errorf("%s deploys this stack from %s, and aicr removes only what it has installed",
			recorded.Export.Deployer, recorded.Export.Folder).WithHint("remove it there; docs/guides/exports.md has the steps")
	}
	r.Nodes = r.Labeller.Patches(observed.Nodes)
	r.Clients, r.Findings = releaseClients(patchedWorkloads(recorded), owner, observed)

	gates := slices.Concat(siteedit.GatesOutside(recorded.Site, recorded.Content), recorded.Site.Gates)
	r.Findings = append(r.Findings, placement.StrandedGates(observed.Nodes, gates.Has)...)
	if _, hasOperator := recorded.Operator(); hasOperator {
		r.Findings = append(r.Findings, slices.Concat(strandedCordons(observed.Nodes), strandedMIG(observed.Nodes))...)
	}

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

// strandedMIG names the nodes whose GPUs stay divided, as the MIG manager goes with the operator.
func strandedMIG(nodes []node.Node) []finding.Finding {
	var names []string
	for _, n := range nodes {
		if n.HasGPU && gpuoperator.MIGProfileOf(n.Labels) != gpuoperator.NoMIG {
			names = append(names, n.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	f := finding.Warningf(LeavesMIG, "the GPUs of %s stay divided, and the nodes keep their MIG profile", names)
	return []finding.Finding{f.OnNodes(names).WithFix(finding.Advise("to have them whole, end MIG there before you uninstall"))}
}

// strandedCordons leaves the uncordon to the user, who may have cordoned a node before the operator did.
func strandedCordons(nodes []node.Node) []finding.Finding {
	var names []string
	for _, n := range nodes {
		if n.IsCordoned() && gpuoperator.KeepsCordoned(n.Labels) {
			names = append(names, n.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	f := finding.Warningf(LeavesCordoned, "this leaves %s cordoned, as the operator goes in the middle of a driver upgrade", names)
	fix := finding.Advise("let the upgrade finish first, or afterwards uncordon each node that you did not cordon yourself")
	return []finding.Finding{f.OnNodes(names).WithFix(fix).Asking()}
}
