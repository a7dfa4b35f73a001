package desired

import (
	"fmt"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Policies returns the admission policies and bindings that keep the site's rules in force, if it asks for that.
// owner is the stack as the marks on nodes and workloads name it.
func (st *Stack) Policies(apiVersion string, owner gpuoperator.Owner) (objects []object.Object) {
	if !st.Site.Enforce || st.Operator == nil {
		return nil
	}
	if rules := st.NodeRules(); len(rules) > 0 {
		operator := *st.Operator
		operator.Owner = owner
		objects = operator.NodePolicy(rules).Objects(apiVersion)
	}
	if clients := st.ExternalClients(); len(clients) > 0 {
		objects = append(objects, owner.ClientPolicy(clients).Objects(apiVersion)...)
	}
	for _, o := range objects {
		flux.Mark(o, "")
	}
	return objects
}

func (st *Stack) warnOfIdleEnforce() {
	if st.Site.Enforce && len(st.NodeRules())+len(st.ExternalClients()) == 0 {
		st.Warnings = append(st.Warnings, "--enforce has no rule to enforce: "+
			"add --exclude-nodes, --deploy-label, --share or --gpu-client KIND/NAMESPACE/NAME, or turn it off with --enforce=false")
	}
}

// CannotEnforce is the refusal for a cluster that runs no policies. cause says how that is known.
func (st *Stack) CannotEnforce(cause string) error {
	err := hint.Errorf("--enforce needs MutatingAdmissionPolicies, and %s", cause)
	for _, advice := range st.WithoutPolicies() {
		err = err.WithHint("%s", advice)
	}
	return err
}

// WithoutPolicies lists the ways out for a cluster that runs no policies.
func (st *Stack) WithoutPolicies() []string {
	advice := []string{"Kubernetes has them from 1.36, and from 1.34 where the API server runs with " + admission.BetaFlags}
	for _, rule := range st.NodeRules() {
		labels := st.Operator.LabelsOf(rule)
		line := fmt.Sprintf("without them, put %s in the template of the node pool with %s", strings.Join(labels, ", "), rule.Selector)
		if rule.Operand != "" || st.Operator.UsesGPUCluster() {
			line += " (the operator may strip that from a new node, which aicr status reports)"
		}
		advice = append(advice, line)
	}
	for _, ref := range st.ExternalClients() {
		advice = append(advice, fmt.Sprintf("without them, put %s=true in the nodeSelector of %s, where its owner defines it",
			gpuoperator.ClientLabel, gpuoperator.WorkloadName(ref)))
	}
	return append(advice, "to go on without policies: --enforce=false")
}
