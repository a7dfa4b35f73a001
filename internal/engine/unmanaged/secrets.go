package unmanaged

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/flux"
)

func (r *RunningRelease) readsSecrets() bool {
	isSecret := func(ref helmv2.ValuesReference) bool { return ref.Kind == object.Secret.Kind }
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

// The labels that Flux puts on a release's objects, as its manifest has them.
var (
	managerLabel     = helmv2.GroupVersion.Group + "/name:"
	managerNamespace = regexp.MustCompile(regexp.QuoteMeta(helmv2.GroupVersion.Group) + `/namespace: "?([a-z0-9-]+)`)
)

// SecretNamespaces says where the Secrets may be that a release without its manager has taken values from.
// Flux has labelled the release's objects with the manager's namespace.
func (r *RunningRelease) SecretNamespaces() []string {
	if !r.LostItsManager() {
		return nil
	}
	namespaces := []string{r.Namespace, r.Storage()}
	if match := managerNamespace.FindStringSubmatch(r.Manifest); match != nil {
		namespaces = append(namespaces, match[1])
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// Held is what some Secrets hold.
type Held struct {
	// texts are single values, and files the texts that are Helm values.
	texts map[string]bool
	files []values.Map
}

// HeldBy reads each key of the secrets in both ways that Flux can.
func HeldBy(secrets []corev1.Secret) Held {
	held := Held{texts: map[string]bool{}}
	for _, secret := range secrets {
		for _, data := range secret.Data {
			value, _ := flux.ThroughSet(string(data))
			held.texts[string(data)] = true
			held.texts[strings.TrimSpace(string(data))] = true
			held.texts[value] = true
			var file values.Map
			if (yamlfile.Reader{}).Decode(data, &file) == nil {
				held.files = append(held.files, file)
			}
		}
	}
	delete(held.texts, "")
	return held
}

// holds reports whether value, or anything inside it, is one of the texts. A boolean would match by chance.
func (h Held) holds(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, h.holds)
	case values.Map:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), h.holds)
	case string:
		return h.texts[value]
	case bool, nil:
		return false
	}
	return h.texts[string(values.JSON(value))]
}

// heldIn returns the values that a Secret in one of SecretNamespaces holds.
func (r *RunningRelease) heldIn(secrets map[string]Held) []values.Path {
	namespaces := r.SecretNamespaces()
	return slices.DeleteFunc(values.Leaves(r.Values), func(leaf values.Path) bool {
		value, _ := values.Get(r.Values, leaf)
		return !slices.ContainsFunc(namespaces, func(namespace string) bool {
			held := secrets[namespace]
			return held.holds(value) || slices.ContainsFunc(held.files, func(file values.Map) bool { return r.agrees(file, leaf) })
		})
	})
}

// HowToSupply says how a site gets the values that import leaves out.
const HowToSupply = "helm get values shows them; put each text in a Secret in Flux's namespace, and add " +
	"--set-secret COMPONENT:PATH=SECRET/KEY to aicr install; for a list or a switch add --values COMPONENT:FILE, which stores it " +
	"in clear, and needs --allow-secret COMPONENT:PATH if it looks like a secret"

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

// SecretPaths returns the values that came from a Secret, look like secrets, or repeat one that does under another key.
func (r *RunningRelease) SecretPaths() []values.Path {
	paths := slices.Clone(r.FromSecrets)
	found := redact.Find(r.Name, r.Values)
	for _, secret := range found {
		paths = append(paths, secret.Path)
	}
	for _, leaf := range values.Leaves(r.Values) {
		if value, _ := values.Get(r.Values, leaf); !values.Covered(paths, leaf) && redact.Repeats(value, found) {
			paths = append(paths, leaf)
		}
	}
	return paths
}

// isHiddenInReports takes more than SecretPaths does: also a value that may as well be a Secret's name.
func isHiddenInReports(leaf values.Path, value any) bool {
	alone := values.Map{}
	values.Set(alone, leaf, value)
	return len(redact.Paths(alone)) > 0
}

// LostItsManager reports whether Flux made the release, from a HelmRelease that is not in this cluster now.
// Any of its values may then have come from a Secret.
func (r *RunningRelease) LostItsManager() bool {
	return r.Manager == nil && strings.Contains(r.Manifest, managerLabel)
}

// ManifestAsRead returns a text that tells LostItsManager and SecretNamespaces all that the manifest does.
func (r *RunningRelease) ManifestAsRead() string {
	if !strings.Contains(r.Manifest, managerLabel) {
		return ""
	}
	return managerLabel + "\n" + strings.ReplaceAll(managerNamespace.FindString(r.Manifest), `"`, "")
}
