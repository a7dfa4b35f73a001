package observe

import (
	"context"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/admission"
)

// Admission finds out whether, and in which API version, the cluster runs MutatingAdmissionPolicies.
func Admission(ctx context.Context, client *kube.Client) (found plan.Admission, err error) {
	for _, version := range []string{admission.Stable, admission.Beta} {
		serves, err := client.Serves(ctx, object.Ref{APIVersion: version, Kind: admission.PolicyKind})
		if err != nil {
			return found, err
		}
		if serves {
			found.APIVersion = version
			break
		}
	}
	if found.APIVersion == admission.Beta {
		enabled, known := client.FeatureEnabled(ctx, admission.FeatureGate)
		found.GateIsOff = known && !enabled
		found.GateIsUnknown = !known
	}
	return found, nil
}
