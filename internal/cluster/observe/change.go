package observe

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Before reads what runs, for the judgement of a change to after. Where Flux's objects may not be read, it goes by the record,
// or without one by Helm's releases.
func Before(ctx context.Context, client *kube.Client, recorded record.Record, after *desired.Stack) (change.Baseline, error) {
	objects, err := Objects(ctx, client, change.Reads(recorded, after))
	if kube.IsForbidden(err) {
		objects, err = nil, nil
	}
	sources := change.Sources{Record: recorded, Objects: objects}
	before := change.Before(sources, after)
	if err != nil || before.Stack != nil || after.Operator == nil {
		return before, err
	}
	sources.Helm, err = HelmState(ctx, client, after.Bundle, after.Site.ReleaseNames)
	return change.Before(sources, after), err
}

// Judge judges a change. Where the judgement has questions, it reads the answers and judges again.
func Judge(ctx context.Context, client *kube.Client, in change.Input) (judgement change.Judgement, err error) {
	if in.Objects, err = Needs(ctx, client, compat.NeedsOfValues(in.After)); err != nil {
		return judgement, err
	}
	if in.ConfigMaps, err = SharingConfigMaps(ctx, client, in.After.Operator); err != nil {
		return judgement, err
	}
	opened := change.Open(in)
	judgement = opened.Judge(in.DriverPods, in.Workloads)
	if judgement.Questions.DriverPods && in.Before.Live {
		if in.DriverPods, err = DriverPods(ctx, client, in.Before.Stack.Operator.Namespace); err != nil {
			return judgement, err
		}
		judgement = opened.Judge(in.DriverPods, in.Workloads)
	}
	if nodes := judgement.Questions.WorkloadsOn; len(nodes) > 0 && !in.NodesUnknown {
		if in.Workloads, err = Evictees(ctx, client, nodes); err != nil {
			return judgement, err
		}
		judgement = opened.Judge(in.DriverPods, in.Workloads)
	}
	return judgement, nil
}

// DriverPods reads what each node runs. namespace is the operator's.
func DriverPods(ctx context.Context, client *kube.Client, namespace string) (*change.DriverPods, error) {
	filter := kube.Filter{Labels: gpuoperator.DriverPodSelector}
	revisions, err := Revisions(ctx, client, namespace)
	if err != nil && !kube.IsForbidden(err) {
		return nil, err
	}
	found := &change.DriverPods{SawRevisions: err == nil}
	history := change.NewHistory(revisions)
	filter.Fields = "metadata.namespace=" + namespace
	pods, err := kube.Pods(ctx, client, filter, history.Read)
	if kube.IsForbidden(err) {
		return &change.DriverPods{Forbidden: true}, nil
	}
	found.ByNode = map[string]change.DriverPod{}
	for _, pod := range pods {
		found.ByNode[pod.Node] = pod
	}
	return found, err
}

// Revisions lists those of the drivers' DaemonSets.
func Revisions(ctx context.Context, client *kube.Client, namespace string) ([]appsv1.ControllerRevision, error) {
	kind := object.ControllerRevision.In(namespace, "")
	return kube.ListAs[appsv1.ControllerRevision](ctx, client, kind, kube.Filter{Labels: gpuoperator.DriverPodSelector})
}
