package desired

import (
	"fmt"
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

// SecretNotes says for each value from a Secret that a chart is rendered without it.
func (st *Stack) SecretNotes() (notes []string) {
	for _, c := range st.Components {
		for _, secret := range c.SecretValues {
			const format = "%s:%s comes from the Secret %s, and was rendered with a stand-in"
			notes = append(notes, fmt.Sprintf(format, c.Name, secret.Path, secret.Secret))
		}
	}
	return notes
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
