package observe

import (
	"context"
	"sync"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Needs says which of the objects that a stack needs the cluster has.
func Needs(ctx context.Context, client *kube.Client, needs []compat.Need) (map[object.Ref]compat.Presence, error) {
	var mu sync.Mutex
	found := map[object.Ref]compat.Presence{}
	err := parallel.Each(ctx, needs, func(ctx context.Context, need compat.Need) error {
		presence, err := presenceOf(ctx, client, need.Ref)
		mu.Lock()
		defer mu.Unlock()
		found[need.Ref] = presence
		return err
	})
	return found, err
}

func presenceOf(ctx context.Context, client *kube.Client, ref object.Ref) (compat.Presence, error) {
	exists, err := client.Serves(ctx, ref)
	if exists && ref.Name != "" {
		var live object.Object
		live, err = client.Get(ctx, ref)
		exists = live != nil
	}
	switch {
	case kube.IsForbidden(err):
		return compat.Forbidden, nil
	case exists:
		return compat.Present, nil
	}
	return compat.Absent, err
}

// SharingConfigMaps reads the ConfigMaps that say how an operator shares GPUs. It leaves out one that may not be read.
func SharingConfigMaps(ctx context.Context, client *kube.Client, operator *gpuoperator.Operator) (map[object.Ref]object.Object, error) {
	found := map[object.Ref]object.Object{}
	for _, ref := range compat.SharingConfigMaps(operator) {
		live, err := client.Get(ctx, ref)
		switch {
		case err == nil:
			found[ref] = live
		case !kube.IsForbidden(err):
			return nil, err
		}
	}
	return found, nil
}
