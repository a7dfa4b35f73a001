package status

import (
	"cmp"
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
)

// addReleases asks the stack's deployer how each release stands.
func (r *Report) addReleases(ctx context.Context, cluster command.Cluster, p *plan.Plan) (findings []finding.Finding, err error) {
	for _, release := range p.Releases {
		if !release.HasChart() {
			continue
		}
		live, err := readRelease(ctx, cluster.Client, p.Record, release)
		if err != nil {
			return nil, err
		}
		if p.Record.IsExported() && live.State == flux.Ready && flux.AwaitsValues(release.Live(), p.Live(), cluster.Client.Now()) {
			live.State = flux.Progressing
			live.Message = "Flux has not handled the latest values yet"
		}
		live.Name = release.Name
		live.Version = cmp.Or(live.Version, release.Chart.Version)
		r.Releases = append(r.Releases, live)
		if live.Drift != "" {
			f := finding.Errorf(plan.Drifted, "the release %s %s", release.Name, live.Drift)
			findings = append(findings, f.About(release.Name).WithFix(plan.Reapply(p.Record, nil)))
		}
		if p.Record.Deployer().MakesHelmReleases() {
			changed, err := observe.CheckLock(ctx, cluster.Client, release.Component, release.Live())
			if err != nil {
				return nil, err
			}
			findings = append(findings, changed...)
		}
		switch source := release.Source; {
		case live.State == flux.Missing: // that is drift
		case live.State != flux.Ready:
			notReady := finding.Errorf(health.NotReady, "%s is %s: %s", release.Name, live.State, live.Message)
			findings = append(findings, notReady.About(release.Name))
		case source != nil && flux.IsFailing(source.Live):
			f := finding.Warningf(health.NotReady, "%s runs, but %s", release.Name, flux.SourceFault(source.Ref, source.Live))
			findings = append(findings, f.About(release.Name, source.String()))
		}
	}
	return findings, nil
}

func readRelease(ctx context.Context, client *kube.Client, r record.Record, release *plan.ReleasePlan) (health.ReleaseStatus, error) {
	switch r.Deployer().Release {
	case flux.HelmRelease:
		state, message, err := observe.ReleaseState(ctx, client, release.Live())
		return health.ReleaseStatus{Version: release.LiveChart.Version, State: state, Message: message}, err
	case argo.Application:
		application, err := client.Get(ctx, argo.Application.In(r.Namespace, release.Name))
		return health.OfApplication(release.Component, application), err
	default:
		installed, err := observe.HelmReleases(ctx, client, release.Namespace)
		return health.OfHelmRelease(release.Component, installed), err
	}
}

// addDelivery reads the objects through which Flux or Argo CD applies an export.
func (r *Report) addDelivery(ctx context.Context, cluster command.Cluster, p *plan.Plan) (findings []finding.Finding, err error) {
	if !p.Record.IsExported() || !p.Record.Deployer().RunsInCluster() {
		return nil, nil
	}
	delivery, err := observe.Delivery(ctx, cluster.Client, p.Record, p.Stack)
	if kube.IsForbidden(err) || errors.Is(err, observe.ErrUntracked) {
		return []finding.Finding{finding.Warningf(plan.NotChecked, "aicr could not check what applies the export: %s", hint.Cause(err))}, nil
	}
	r.Delivery, findings = delivery.Judge()
	return findings, err
}
