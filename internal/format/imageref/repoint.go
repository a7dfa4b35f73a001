package imageref

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// namesSecretsInSections are the API groups whose resources take pull secrets by name, beside each repository.
var namesSecretsInSections = []string{"nvidia.com", "mellanox.com"}

// Repoint makes an object pull from the mirror at prefix, and with secret. Either may be "".
func Repoint(o object.Object, prefix, secret string) {
	for _, use := range In(o["spec"]) {
		if prefix != "" {
			use.Rename(func(start string) string { return Mirrored(prefix, start) })
		}
		inDriverPod := o.Kind() == gpuoperator.NVIDIADriver.Kind && len(use.Path) > 0 // a second list there breaks the operator
		if secret != "" && use.Section != nil && !inDriverPod && slices.Contains(namesSecretsInSections, o.Ref().Group()) {
			use.Section[PullSecretsKey] = componentspec.SecretNames.Add(use.Section[PullSecretsKey], secret)
		}
	}
	if path := object.PodSpecPath(o.Ref()); secret != "" && path != nil && o.Map(path...) != nil {
		pod := o.Map(path...)
		pod[PullSecretsKey] = componentspec.SecretObjects.Add(pod[PullSecretsKey], secret)
	}
}

// PullSecretsKey is the field of a pod, and of a section, that names pull secrets.
const PullSecretsKey = "imagePullSecrets"

// Changes returns what a mirror and a pull secret change in a component's tree, as a layer to put over it.
// manifests are the keys of tree that hold a manifest.
func Changes(tree values.Map, paths componentspec.Images, manifests []string, prefix, secret string) values.Map {
	layer := values.Map{}
	set := func(path values.Path, value any) {
		if was, _ := values.Get(tree, path); !values.Equal(was, value) {
			values.Set(layer, path, value)
		}
	}
	for text, start := range paths.Paths {
		path := values.MustPath(text)
		own, isSet := values.Get(tree, path)
		if isSet {
			start, _ = own.(string)
		}
		switch list, isList := own.([]any); {
		case prefix == "":
		case isList: // of variables or arguments, which no path can point into
			holder := values.DeepCopy(values.Map{"spec": list})
			Repoint(holder, prefix, "")
			set(path, holder["spec"])
		case start != "":
			set(path, Mirrored(prefix, start))
		}
	}
	for text, form := range paths.PullSecrets {
		if path := values.MustPath(text); secret != "" {
			own, _ := values.Get(tree, path)
			set(path, form.Add(own, secret))
		}
	}
	for _, key := range manifests {
		changed := object.Object(values.At[values.Map](tree, key)).Copy()
		Repoint(changed, prefix, secret)
		for _, leaf := range values.Leaves(changed) {
			value, _ := values.Get(changed, leaf)
			set(append(values.Path{key}, leaf...), value)
		}
	}
	return layer
}

// Trial returns Changes for any mirror and any secret, to learn which paths they need.
func Trial(tree values.Map, paths componentspec.Images, manifests []string) values.Map {
	return Changes(tree, paths, manifests, TrialPrefix, TrialSecret)
}

// What Trial sets.
const (
	TrialPrefix = "mirror.invalid/trial"
	TrialSecret = "trial-pull-secret"
)
