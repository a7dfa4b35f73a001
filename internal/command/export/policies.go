package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/requires"
)

const policiesFile = "policies.yaml"

// PolicyVersion says what a cluster needs in order to take the export's admission policies.
const PolicyVersion finding.Kind = "policy-version"

// addPolicies writes the admission policies of --enforce. The folder remembers their API version.
func (e *export) addPolicies() error {
	if err := e.choosePolicyVersion(); err != nil {
		return err
	}
	if e.state.PolicyVersion != "" && !slices.Contains(e.state.Requires, requires.Enforce) {
		e.state.Requires = append(e.state.Requires, requires.Enforce)
	}
	policies := e.policies()
	if len(policies) == 0 {
		return nil
	}
	e.files[policiesFile] = yamlfile.MarshalStream(policies)
	needs := "Kubernetes 1.36 or later; for an earlier one, add --kube-version"
	if e.state.PolicyVersion == admission.Beta {
		needs = "an API server that runs with " + admission.BetaFlags
	}
	e.report(finding.Notef(PolicyVersion, "%s is written as %s, which needs %s", policiesFile, e.state.PolicyVersion, needs))
	return nil
}

func (e *export) choosePolicyVersion() error {
	switch {
	case !e.stack.Site.Enforce && e.KubeVersion != "":
		return errors.New("--kube-version has no effect without --enforce, whose API version it picks: drop it")
	case !e.stack.Site.Enforce:
		return nil
	case e.KubeVersion == "":
		e.state.PolicyVersion = cmp.Or(e.state.PolicyVersion, admission.Stable)
		return nil
	}
	version, err := admission.VersionFor(e.KubeVersion)
	if err != nil {
		return fmt.Errorf("--kube-version: %w", err)
	}
	if version == "" {
		return e.stack.CannotEnforce("Kubernetes " + e.KubeVersion + " is too old")
	}
	e.state.PolicyVersion = version
	return nil
}

func (e *export) policies() []object.Object {
	return e.stack.Policies(e.state.PolicyVersion, e.state.owner())
}

// policyInventory lists each policy that the folder may ever have had, so that status finds one that the deployer did not prune.
func (s state) policyInventory() (owned []record.Owned) {
	if s.PolicyVersion == "" {
		return nil
	}
	for _, ref := range s.owner().PolicyRefs(s.PolicyVersion) {
		owned = append(owned, record.Owned{Ref: ref})
	}
	return owned
}

// policySteps are the first lines of install.sh, so that a cluster without the API is refused before any write.
func (e *export) policySteps() (steps []string) {
	if e.state.PolicyVersion == "" {
		return nil
	}
	policies := e.policies()
	if len(policies) > 0 {
		refusal := e.stack.CannotEnforce("this cluster does not serve them as " + e.state.PolicyVersion + "; check the export's --kube-version")
		steps = append(steps,
			fmt.Sprintf("if ! kubectl get --raw /apis/%s 2>/dev/null | grep -q %s; then", e.state.PolicyVersion, admission.PolicyKind),
			"  "+report.Command("printf", `%s\n`, "error: "+refusal.Error())+" >&2",
			"  exit 1",
			"fi",
			report.Command("apply", policiesFile))
	}
	var dropped []string
	for _, ref := range e.state.owner().PolicyRefs(e.state.PolicyVersion) {
		if !slices.ContainsFunc(policies, func(o object.Object) bool { return o.Ref() == ref }) {
			dropped = append(dropped, strings.ToLower(ref.Kind)+"/"+ref.Name)
		}
	}
	if len(dropped) > 0 {
		steps = append(steps, "if apis | grep -q "+admission.PolicyKind+"; then",
			"  kubectl delete --ignore-not-found "+report.Command(dropped...),
			"fi")
	}
	return append(steps, "sleep 2 # API servers load policies once a second")
}
