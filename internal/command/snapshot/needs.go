package snapshot

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/flux"
)

// borrowedKinds are those that charts often make, and leave to others to define.
var borrowedKinds = []object.Ref{
	{APIVersion: "monitoring.coreos.com/v1", Kind: "ServiceMonitor"},
	{APIVersion: "monitoring.coreos.com/v1", Kind: "PodMonitor"},
	{APIVersion: "monitoring.coreos.com/v1", Kind: "PrometheusRule"},
	{APIVersion: "cert-manager.io/v1", Kind: "Certificate"},
	{APIVersion: "cert-manager.io/v1", Kind: "Issuer"},
}

// readNeeds reads what any bundle's pods may name. Where a kind may not be listed, it gets those that are known to be named.
func (t *taker) readNeeds(ctx context.Context) error {
	for _, kind := range []object.Ref{object.Namespace, object.RuntimeClass, object.PriorityClass} {
		found, err := t.tryList(ctx, kind)
		if err != nil {
			return err
		}
		t.keep(found...)
	}
	var named []object.Ref
	var namespaces []string
	for _, c := range t.components {
		named = append(named, object.Namespace.In("", c.Namespace))
		namespaces = append(namespaces, c.Namespace)
	}
	if err := t.readConfigMapNames(ctx, distinct(namespaces)); err != nil {
		return err
	}
	live := slices.Concat(t.ofKind(object.DaemonSet), t.ofKind(object.Deployment), t.ofKind(object.StatefulSet))
	for _, stack := range t.stacks {
		named = append(named, placement.RuntimeClasses(workload.OfStack(stack, live))...)
		for _, need := range compat.NeedsOfValues(stack) {
			named = append(named, need.Ref)
		}
	}
	if err := t.get(ctx, named...); err != nil {
		return err
	}
	return t.readDefinitions(ctx)
}

func (t *taker) readConfigMapNames(ctx context.Context, namespaces []string) error {
	for _, namespace := range namespaces {
		found, err := t.tryList(ctx, object.ConfigMap.In(namespace, ""))
		if err != nil {
			return err
		}
		for _, o := range found {
			isRecord := slices.Contains([]object.Ref{record.Ref(namespace), record.CopyRef(namespace), record.ProvenRef(namespace)}, o.Ref())
			if !isRecord {
				t.keep(trim.Name(o))
			} else if t.objects[o.Ref()] == nil && !t.hasGap(o.Ref()) { // its name alone would pass for a damaged record
				t.addGap(o.Ref(), "the snapshot was taken for another namespace; take it again with -n "+namespace)
			}
		}
	}
	return nil
}

// readDefinitions reads the CRDs that check may hold a bundle's objects against.
func (t *taker) readDefinitions(ctx context.Context) error {
	kinds := append(slices.Clone(borrowedKinds), flux.HelmRelease)
	for _, stack := range t.stacks {
		for _, c := range stack.Components {
			for _, manifest := range c.Filled.Manifests {
				if kind := manifest.Ref().In("", ""); kind.IsCustom() && !slices.Contains(kinds, kind) {
					kinds = append(kinds, kind)
				}
			}
		}
	}
	for _, kind := range kinds {
		crd, err := t.client.CRD(ctx, kind)
		if err != nil {
			return err
		}
		t.keep(crd)
	}
	return nil
}

// tryList lists a kind for a caller that has another way where that is refused.
func (t *taker) tryList(ctx context.Context, kind object.Ref) ([]object.Object, error) {
	found, err := t.client.List(ctx, kind, kube.Filter{})
	if kube.IsForbidden(err) {
		return nil, nil
	}
	return found, t.noteRead(kind, err)
}
