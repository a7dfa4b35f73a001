package plan

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/flux"
)

// NotEnforced is a site with --enforce on a cluster that does not run its policies, or may not.
const NotEnforced finding.Kind = "not-enforced"

// Admission is what a cluster offers of MutatingAdmissionPolicies.
type Admission struct {
	// APIVersion is "" where it serves none.
	APIVersion string
	// With its feature gate off, a server stores policies and runs none.
	GateIsOff, GateIsUnknown bool
}

// obstacle says why no policy would run.
func (a Admission) obstacle() (cause string, found bool) {
	if a.APIVersion == "" {
		return "this cluster does not serve them", true
	}
	return "this cluster's API server has the feature gate " + admission.FeatureGate + " off", a.GateIsOff
}

// Check refuses a stack whose rules the cluster cannot enforce.
func (a Admission) Check(st *desired.Stack) error {
	if cause, found := a.obstacle(); found && st.Site.Enforce {
		return st.CannotEnforce(cause)
	}
	return nil
}

// Findings is Check for a report. It also says what could not be checked.
func (a Admission) Findings(st *desired.Stack) []finding.Finding {
	switch cause, found := a.obstacle(); {
	case st.Site.Enforce && found:
		f := finding.Errorf(NotEnforced, "--enforce needs MutatingAdmissionPolicies, and %s", cause)
		return []finding.Finding{f.WithFix(finding.Advise("%s", strings.Join(st.WithoutPolicies(), "; ")))}
	case st.Site.Enforce && a.GateIsUnknown:
		return []finding.Finding{finding.Warningf(NotEnforced, "the API server's /metrics cannot be read, so aicr could not check "+
			"that the feature gate %s is on; without it the policies do nothing", admission.FeatureGate)}
	}
	return nil
}

// isPolicy picks the stack's own policies and bindings. One among a recipe's manifests has a component.
func isPolicy(owned record.Owned) bool {
	return owned.Component == "" && (owned.Kind == admission.PolicyKind || owned.Kind == admission.BindingKind)
}

// HasPolicies reports whether a record lists admission policies, so that a plan needs Observed.Admission.
func HasPolicies(recorded record.Record) bool { return slices.ContainsFunc(recorded.Objects, isPolicy) }

// recordedPolicies names them in the version that is served now, which an upgrade of Kubernetes may have changed.
func recordedPolicies(observed Observed) (refs []object.Ref) {
	for _, owned := range observed.Record.Objects {
		if isPolicy(owned) && observed.Admission.APIVersion != "" {
			owned.APIVersion = observed.Admission.APIVersion
			refs = append(refs, owned.Ref)
		}
	}
	return refs
}

// ChangesPolicies reports whether the plan writes or deletes an admission policy.
func (p *Plan) ChangesPolicies() bool {
	return len(p.StalePolicies) > 0 || slices.ContainsFunc(p.Policies, (*Object).Changed)
}

func (p *planner) planPolicies() {
	served := p.observed.Admission
	p.refuse(served.Check(p.Stack))
	p.Findings = append(p.Findings, served.Findings(p.Stack)...)
	if served.APIVersion == "" {
		return
	}
	for _, want := range p.Stack.Policies(served.APIVersion, p.owner()) {
		p.Policies = append(p.Policies, p.planPolicy(want))
	}
	for _, ref := range recordedPolicies(p.observed) {
		isWanted := slices.ContainsFunc(p.Policies, func(o *Object) bool { return o.Ref == ref })
		if !isWanted && p.read(ref).Label(flux.ManagedLabel) != "" {
			p.StalePolicies = append(p.StalePolicies, ref)
		}
	}
}

// planPolicy also takes out what someone has added to a policy, as that can keep it from matching anything.
func (p *planner) planPolicy(want object.Object) *Object {
	live := p.read(want.Ref())
	o := p.planObject(want)
	if live == nil || values.Equal(live["spec"], want["spec"]) {
		return o
	}
	o.Apply = o.Apply || p.preview(o) != nil
	patch := values.Map{}
	for _, field := range []string{"matchConditions", "matchResources", "paramKind", "paramRef"} { // an apply leaves others' there
		if wanted := want.Map("spec")[field]; !values.Equal(live.Map("spec")[field], wanted) {
			patch[field] = wanted
		}
	}
	if len(patch) > 0 {
		o.Patch = values.Map{"spec": patch}
	}
	return o
}

// digestOf is the same for a policy in either API version, so that an upgrade of Kubernetes is no drift.
func digestOf(want object.Object) string {
	if isPolicy(record.Owned{Ref: want.Ref(), Component: want.Label(flux.ComponentLabel)}) {
		return values.Digest(want["spec"])
	}
	return values.Digest(want)
}

// policyInventory lists the policies that exist or are about to.
func (p *planner) policyInventory() (owned []record.Owned) {
	for _, o := range p.Policies {
		owned = append(owned, record.Owned{Ref: o.Ref})
	}
	for _, ref := range p.StalePolicies {
		owned = append(owned, record.Owned{Ref: ref})
	}
	return owned
}

// policyDrift reports the policies that should be gone, and an export that has them in a version that the cluster may lack.
func (p *Plan) policyDrift() (drift []finding.Finding) {
	for _, ref := range p.StalePolicies {
		fix := finding.Install()
		if p.Record.IsExported() {
			fix = finding.Run(slices.Concat([]string{"kubectl", "delete"}, kubectlWords(ref))...)
		}
		drift = append(drift, finding.Errorf(Drifted, "%s is still in force, and the site no longer has it", ref).
			About("", ref.String()).WithFix(fix))
	}
	exported := slices.IndexFunc(p.Record.Objects, isPolicy)
	missing := slices.IndexFunc(p.Policies, func(o *Object) bool { return o.Live == nil })
	if !p.Record.IsExported() || exported < 0 || missing < 0 {
		return drift
	}
	if written, served := p.Record.Objects[exported].APIVersion, p.Policies[missing].APIVersion; written != served {
		f := finding.Errorf(NotEnforced, "the export has its policies as %s, and this cluster serves %s", written, served)
		drift = append(drift, f.WithFix(finding.Advise("export %s again, with this cluster's --kube-version", p.Record.Export.Folder)))
	}
	return drift
}

// removalOrder puts the policies among what an uninstall deletes. That for clients has to go before they are released.
// That for nodes goes after the operator, so that no driver starts on a node that joins meanwhile.
func removalOrder(observed Observed) (clientPolicies, others []object.Ref) {
	for _, ref := range recordedPolicies(observed) {
		if ref.Name == ownerOf(observed.Record).ClientPolicyName() {
			clientPolicies = append(clientPolicies, ref)
		} else {
			others = append(others, ref)
		}
	}
	return clientPolicies, append(others, record.Refs(slices.DeleteFunc(slices.Clone(observed.Record.Objects), isPolicy))...)
}

// IsUndone reports whether a workload has the label again after this patch took it out.
func (c ClientPatch) IsUndone(live object.Object) bool { return !c.Add && c.owner.OwnsClient(live) }
