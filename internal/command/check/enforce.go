package check

import (
	"context"

	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/admission"
)

// checkEnforce asks the cluster whether it can keep the site's rules in force. Without one, only the version can rule that out.
func (o Options) checkEnforce(ctx context.Context) ([]finding.Finding, error) {
	if !o.Stack.Site.Enforce {
		return nil, nil
	}
	if o.Client != nil {
		served, err := observe.Admission(ctx, o.Client)
		return served.Findings(o.Stack), err
	}
	version, err := admission.VersionFor(o.Renderer.Cluster.Version)
	findings := plan.Admission{APIVersion: version}.Findings(o.Stack)
	switch {
	case o.UseNodesVersion && len(findings) > 0:
		findings[0].Severity = finding.Warning
		const guess = "--enforce was judged by the kubelets' version; if the API server is newer, name its version with --kube-version"
		findings = append(findings, finding.Notef(plan.NotChecked, guess))
	case version == admission.Beta:
		const format = "not checked: on this Kubernetes, --enforce needs an API server that runs with %s"
		findings = append(findings, finding.Notef(plan.NotChecked, format, admission.BetaFlags))
	}
	return findings, err
}
