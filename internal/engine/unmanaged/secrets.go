package unmanaged

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func (r *RunningRelease) readsSecrets() bool {
	isSecret := func(ref helmv2.ValuesReference) bool { return ref.Kind == "Secret" }
	return r.Manager != nil && slices.ContainsFunc(r.Manager.Spec.ValuesFrom, isSecret)
}

// ConfigMaps names those that it takes to tell which values came from a Secret.
func (r *RunningRelease) ConfigMaps() (refs []object.Ref) {
	if !r.readsSecrets() {
		return nil
	}
	for _, ref := range r.Manager.Spec.ValuesFrom {
		if ref.Kind == object.ConfigMap.Kind {
			refs = append(refs, object.ConfigMap.In(r.Manager.Namespace, ref.Name))
		}
	}
	return refs
}

// unexplained returns the values that a manager with Secrets has neither inline nor in a ConfigMap.
// The Secrets themselves would not tell: one may have changed since the release was made.
func (r *RunningRelease) unexplained(configMaps map[object.Ref]object.Object) []values.Path {
	if !r.readsSecrets() {
		return nil
	}
	public := []values.Map{r.Manager.GetValues()}
	for _, ref := range r.Manager.Spec.ValuesFrom {
		text := configMaps[object.ConfigMap.In(r.Manager.Namespace, ref.Name)].Text("data", ref.GetValuesKey())
		var layer values.Map
		switch {
		case ref.Kind != object.ConfigMap.Kind:
		case ref.TargetPath != "":
			public = append(public, values.Readings(ref.TargetPath+"="+strings.Trim(text, `'"`))...)
		case (yamlfile.Reader{}).Decode([]byte(text), &layer) == nil:
			public = append(public, layer)
		}
	}
	return slices.DeleteFunc(values.Leaves(r.Values), func(leaf values.Path) bool {
		return slices.ContainsFunc(public, func(layer values.Map) bool { return r.agrees(layer, leaf) })
	})
}

// agrees reports whether tree has the release's value at leaf.
func (r *RunningRelease) agrees(tree values.Map, leaf values.Path) bool {
	value, _ := values.Get(r.Values, leaf)
	other, has := values.Get(tree, leaf)
	return has && values.Equal(other, value)
}

// CollectSecrets notes the release's likely secrets, and all that came from a Secret.
func (r *RunningRelease) CollectSecrets(secrets *redact.Secrets) {
	secrets.Collect(r.Values)
	r.collectPaths(secrets, r.FromSecrets)
}

func (r *RunningRelease) collectPaths(secrets *redact.Secrets, paths []values.Path) {
	var texts []any
	for _, path := range paths {
		value, _ := values.Get(r.Values, path)
		texts = append(texts, value)
	}
	secrets.Collect(values.Map{"stringData": values.Map{"valuesFrom": texts}})
}

// CollectLost notes as secrets the values that next does not keep, if nothing shows where they came from.
func (r *RunningRelease) CollectLost(secrets *redact.Secrets, next values.Map) {
	if !r.LostItsManager() {
		return
	}
	r.collectPaths(secrets, slices.DeleteFunc(values.Leaves(r.Values), func(leaf values.Path) bool { return r.agrees(next, leaf) }))
}

// isSecret reports whether the value at leaf came from a Secret, or looks like a secret.
func (r *RunningRelease) isSecret(leaf values.Path) bool {
	value, set := values.Get(r.Values, leaf)
	alone := values.Map{}
	values.Set(alone, leaf, value)
	return set && (values.Covered(r.FromSecrets, leaf) || len(redact.Paths(alone)) > 0)
}

// LostItsManager reports whether Flux made the release, from a HelmRelease that is not in this cluster now.
// Any of its values may then have come from a Secret.
func (r *RunningRelease) LostItsManager() bool {
	return r.Manager == nil && strings.Contains(r.Manifest, helmv2.GroupVersion.Group+"/name:")
}
