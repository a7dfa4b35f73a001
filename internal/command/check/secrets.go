package check

import (
	"context"

	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
)

// checkSecrets finds what install would refuse to store, and with a cluster the Secrets that values are to come from.
func (o Options) checkSecrets(ctx context.Context) ([]finding.Finding, error) {
	findings := sitecheck.InClear(o.Stack, o.Deployer, o.StoredSites...)
	if o.Client == nil {
		return findings, nil
	}
	var observed plan.Observed
	if err := observe.ValueSecrets(ctx, o.Client, o.Stack, o.Deployer, &observed); err != nil {
		return nil, err
	}
	return append(findings, plan.CheckSecrets(o.Stack, o.Deployer, observed)...), nil
}
