package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
)

// Record reads the record in namespace. Where it is missing although a stack is installed, it is Lost, and read from its copy.
func Record(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	recorded, err := readRecord(ctx, client, namespace)
	recorded.CollectSecrets(redact.From(ctx))
	return recorded, err
}

func readRecord(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	o, err := client.Get(ctx, record.Ref(namespace))
	switch {
	case err != nil:
		return record.Empty(namespace), err
	case o != nil:
		return record.Decode(o)
	}
	lost, err := lostRecord(ctx, client, namespace)
	if err != nil || !lost.Lost {
		return lost, err
	}
	// What was just seen may be the work of a first install that began after the first look.
	o, err = client.Get(ctx, record.Ref(namespace))
	if o != nil {
		return record.Decode(o)
	}
	return lost, err
}

// lostRecord returns an empty record unless something that install made is there: a copy alone may have outlived its stack.
func lostRecord(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	empty := record.Empty(namespace)
	o, err := client.Get(ctx, record.CopyRef(namespace))
	if err != nil {
		return empty, err
	}
	copied, err := record.Decode(o)
	if err != nil { // there is none, or it is damaged
		copied = empty
	}
	// Without permission to list, install still finds the releases when it plans.
	releases, err := client.List(ctx, flux.HelmRelease.In(namespace, ""), kube.Filter{Labels: flux.ManagedLabel})
	if err != nil && !kube.IsForbidden(err) {
		return empty, err
	}
	listed, err := Objects(ctx, client, record.Refs(copied.Objects))
	if err != nil || !slices.ContainsFunc(slices.AppendSeq(releases, maps.Values(listed)), plan.WasInstalled) {
		return empty, err
	}
	copied.Lost = true
	return copied.Unstored(), nil
}

// FindRecord is Record, but for the namespace "" it looks where each deployer keeps the record by default.
func FindRecord(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	recorded, err := Record(ctx, client, cmp.Or(namespace, flux.DefaultNamespace))
	if namespace != "" || recorded.Exists() || recorded.Lost || err != nil && !kube.IsForbidden(err) {
		return recorded, err
	}
	for _, tool := range deployer.All {
		if tool.Namespace == flux.DefaultNamespace {
			continue
		}
		// One that may not be read counts as absent, and the answer for Flux's namespace stands.
		if o, _ := client.Get(ctx, record.Ref(tool.Namespace)); o.Label(flux.ManagedLabel) != "" {
			exported, err := record.Decode(o)
			exported.CollectSecrets(redact.From(ctx))
			if err != nil || exported.IsExported() {
				return exported, err
			}
		}
	}
	return recorded, err
}
