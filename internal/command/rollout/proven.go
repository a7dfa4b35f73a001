package rollout

import (
	"context"
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
)

// NotProven is a bundle and a site that the cluster does not keep for aicr rollout undo.
const NotProven finding.Kind = "not-proven"

// Proof is what Prove has seen.
type Proof struct {
	// Failing says that the recorded bundle is no way back.
	Failing bool
	// Notes say what the user lacks permission for.
	Notes []finding.Finding
}

// Prove looks at the cluster, and if that is healthy keeps its record as the proven one. A lack of permission is no error.
func Prove(ctx context.Context, cluster command.Cluster) (Proof, error) {
	proof, err := prove(ctx, cluster)
	if kube.IsForbidden(err) {
		return Proof{Notes: notProven(hint.Cause(err))}, nil
	}
	if err != nil {
		return proof, fmt.Errorf("keep the way back: %w", err)
	}
	return proof, nil
}

func prove(ctx context.Context, cluster command.Cluster) (Proof, error) {
	recorded, err := observe.FindRecord(ctx, cluster.Client, cluster.NamedNamespace)
	if err != nil || !recorded.Exists() {
		return Proof{}, err
	}
	proven, err := observe.ProvenIfReadable(ctx, cluster.Client, recorded.Namespace)
	if err != nil || recorded.IsSameStack(proven) && recorded.Bundle == proven.Bundle {
		return Proof{}, err
	}
	seen, err := status.Run(ctx, cluster)
	switch {
	case kube.IsForbidden(err), kube.IsTransient(err), ctx.Err() != nil:
		return Proof{}, err
	case err != nil: // a record that cannot be judged must not keep an install from replacing it
		return Proof{Notes: notProven(hint.Cause(err))}, nil
	case seen.Unjudged != nil:
		return Proof{}, seen.Unjudged
	}
	switch standing := seen.Standing(); {
	case standing == status.Unseen:
		return Proof{Notes: notProven("aicr could not check the GPU nodes; aicr status says why")}, nil
	case standing != status.Healthy:
		return Proof{Failing: standing == status.Failing}, nil
	}
	o, err := seen.Record().AsProven(proven)
	if err == nil {
		err = cluster.Client.Apply(ctx, o)
	}
	return Proof{}, err
}

func notProven(cause string) []finding.Finding {
	return []finding.Finding{finding.Notef(NotProven, "the bundle and site that run were not kept for aicr rollout undo: %s", cause)}
}

// Proven returns the last record that was proven healthy. It is empty if there is none, or none that the user can read.
func Proven(ctx context.Context, cluster command.Cluster) (record.Record, error) {
	recorded, err := observe.FindRecord(ctx, cluster.Client, cluster.NamedNamespace)
	if kube.IsForbidden(err) {
		return record.Empty(cluster.Namespace), nil
	}
	if err != nil {
		return record.Empty(cluster.Namespace), err
	}
	return observe.ProvenIfReadable(ctx, cluster.Client, recorded.Namespace)
}
