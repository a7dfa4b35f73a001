package snapshot

import (
	"context"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// readSharing saves the data of the ConfigMaps from which the device plugin and the MIG manager learn how to share a GPU.
func (t *taker) readSharing(ctx context.Context) error {
	var refs []object.Ref
	for _, stack := range t.stacks {
		refs = append(refs, compat.SharingConfigMaps(stack.Operator)...)
	}
	for _, policy := range t.ofKind(gpuoperator.ClusterPolicy) {
		for _, namespace := range t.operatorNamespaces {
			refs = append(refs, compat.SharingConfigMaps(new(gpuoperator.FromPolicy(policy, nil, namespace)))...)
		}
	}
	for _, ref := range refs {
		live, err := t.fetch(ctx, ref)
		if err != nil {
			return err
		}
		if live != nil {
			t.objects[ref] = &item{live: live, role: trim.Installed}
		}
	}
	return nil
}
