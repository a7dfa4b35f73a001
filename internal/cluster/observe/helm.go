package observe

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
)

// HelmState reads every Helm release, and notes the secrets of those that stand for a component of b. names are a site's releaseNames.
func HelmState(ctx context.Context, client *kube.Client, b *bundle.Bundle, names map[string]string) (*unmanaged.Inventory, error) {
	var err error
	state := &unmanaged.Inventory{Names: names, ConfigMaps: map[object.Ref]object.Object{}, Secrets: map[string]unmanaged.Held{}}
	state.Releases, err = HelmReleases(ctx, client, "")
	if len(state.Releases) > 0 {
		state.Managers, err = kube.ListAs[helmv2.HelmRelease](ctx, client, flux.HelmRelease, kube.Filter{})
	}
	if kube.IsForbidden(err) {
		state.Forbidden = err
		return state, nil
	}
	if err != nil {
		return nil, err
	}
	for _, c := range b.Components {
		release := state.Find(c)
		if release == nil {
			continue
		}
		switch {
		case release.Saved == nil:
			err = readOrigins(ctx, client, state, release)
		case release.Saved.WithoutValues:
			err = hint.Errorf("the snapshot %s lacks the values of the release %s in %s", client.Host(), release.Name, release.Namespace).
				WithHint("take it again with this bundle: aicr snapshot BUNDLE -o FILE")
		}
		if err != nil {
			return nil, err
		}
		state.Find(c).CollectSecrets(redact.From(ctx))
	}
	return state, nil
}

// readOrigins adds to state what tells which of a release's values came from a Secret.
func readOrigins(ctx context.Context, client *kube.Client, state *unmanaged.Inventory, release *unmanaged.RunningRelease) (err error) {
	for _, ref := range release.ConfigMaps() {
		// Without it, its values count as a Secret's.
		if state.ConfigMaps[ref], err = client.Get(ctx, ref); err != nil && !kube.IsForbidden(err) {
			return err
		}
	}
	for _, namespace := range release.SecretNamespaces() {
		if _, read := state.Secrets[namespace]; read {
			continue
		}
		// Whoever may list Helm's Secrets in every namespace may list these too.
		secrets, err := kube.ListAs[corev1.Secret](ctx, client, object.Secret.In(namespace, ""), kube.Filter{Labels: "owner!=helm"})
		if err != nil {
			return err
		}
		state.Secrets[namespace] = unmanaged.HeldBy(secrets)
	}
	return nil
}
