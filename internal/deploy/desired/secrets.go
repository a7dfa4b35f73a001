package desired

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
)

// WithSecretMarkers returns a copy of a running release's values, with the marker for each that comes from a Secret.
func (c Component) WithSecretMarkers(running values.Map) values.Map {
	tree := values.DeepCopy(running)
	for _, secret := range c.SecretValues {
		if _, set := values.Get(tree, secret.Path); set {
			values.Set(tree, secret.Path, secret.Marker())
		}
	}
	return tree
}

// PullSecretNamespaces lists where the site's pull secret must be, if it has one.
func (st *Stack) PullSecretNamespaces() (namespaces []string) {
	for _, c := range st.Components {
		if st.Site.Images.PullSecret != "" && c.HasChart() && !slices.Contains(namespaces, c.Namespace) {
			namespaces = append(namespaces, c.Namespace)
		}
	}
	return namespaces
}
