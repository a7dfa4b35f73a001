package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
)

// ErrUntracked is returned where nothing names the Application that applies an export.
var ErrUntracked = errors.New("the record has no " + argo.TrackingAnnotation + " to name its Application")

// Delivery reads the objects between Git and the releases of an exported stack.
func Delivery(ctx context.Context, client *kube.Client, recorded record.Record, stack *desired.Stack) (d health.Delivery, err error) {
	if recorded.Deployer().Release == argo.Application {
		parent, found := argo.OwnerOf(recorded.Stored(), recorded.Namespace)
		if !found {
			return d, ErrUntracked
		}
		d.Users = []object.Ref{parent}
		d.Live, err = Objects(ctx, client, d.Users)
		return d, err
	}
	if parent, found := flux.OwnerOf(recorded.Stored()); found {
		live, err := client.Get(ctx, parent)
		if err != nil {
			return d, err
		}
		if source := flux.ReadKustomization(live).Spec.SourceRef; live != nil {
			ref := object.Ref{APIVersion: flux.OCIRepository.APIVersion, Kind: source.Kind}
			d.Users = append(d.Users, ref.In(cmp.Or(source.Namespace, parent.Namespace), source.Name))
		}
		d.Users = append(d.Users, parent)
	}
	d.Own = record.Stages(stack, recorded.Deployer().FetchesBundle)
	if recorded.Deployer().FetchesBundle {
		d.Digest = recorded.Source().Artifact.Digest
	}
	d.Live, err = Objects(ctx, client, slices.Concat(d.Users, d.Own))
	return d, err
}
