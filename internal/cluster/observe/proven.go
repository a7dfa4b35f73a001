package observe

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
)

var errUnreadable = errors.New("the last bundle and site that were proven healthy cannot be read")

// Proven reads the last record in namespace that was proven healthy. It is empty if there is none.
func Proven(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	o, err := client.Get(ctx, record.ProvenRef(namespace))
	if o == nil {
		return record.Empty(namespace), err
	}
	proven, err := record.Decode(o)
	if err != nil {
		return record.Empty(namespace), hint.Errorf("%w: %s", errUnreadable, hint.Cause(err)).
			WithHint("install a bundle that worked: aicr install BUNDLE --wait")
	}
	proven.CollectSecrets(redact.From(ctx))
	return proven, nil
}

// ProvenIfReadable is Proven for a caller that can do without. One that is forbidden or damaged counts as absent.
func ProvenIfReadable(ctx context.Context, client *kube.Client, namespace string) (record.Record, error) {
	proven, err := Proven(ctx, client, namespace)
	if kube.IsForbidden(err) || errors.Is(err, errUnreadable) {
		return proven, nil
	}
	return proven, err
}
