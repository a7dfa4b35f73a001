package observe

import (
	"context"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
)

// CheckLock is health.CheckLock for a live HelmRelease, which may be nil. It reads nothing for a chart that is unlocked or pinned.
func CheckLock(ctx context.Context, cluster Getter, c desired.Component, release object.Object) ([]finding.Finding, error) {
	sources := flux.SourcesOf(release)
	if !c.Chart.IsLocked() || deployer.Direct.Pins(c.Chart) || len(sources) == 0 {
		return nil, nil
	}
	ref := sources[len(sources)-1]
	source, err := cluster.Get(ctx, ref)
	if kube.IsForbidden(err) {
		f := finding.Warningf(plan.NotChecked, "without permission to get %s, its chart was not compared with the lock", ref)
		return []finding.Finding{f.About(c.Name, ref.String())}, nil
	}
	if err != nil {
		return nil, err
	}
	return health.CheckLock(c, source), nil
}
