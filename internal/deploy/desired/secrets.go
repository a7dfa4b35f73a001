package desired

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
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

// SecretOf names the Secret from which tool reads one of c's values.
func (st *Stack) SecretOf(c Component, v flux.SecretValue, tool deployer.Tool) object.Ref {
	if tool.MakesHelmReleases() {
		return object.Secret.In(st.Namespace, v.Secret)
	}
	return object.Secret.In(c.Namespace, v.Secret)
}

// WithLiterals returns a copy of the stack in which Flux also takes literally each value that isLiteral picks.
func (st *Stack) WithLiterals(isLiteral func(Component, flux.SecretValue) bool) *Stack {
	next := *st
	next.Components = slices.Clone(st.Components)
	for i, c := range st.Components {
		if len(c.SecretValues) == 0 {
			continue
		}
		chosen := slices.Clone(c.SecretValues)
		for j, v := range chosen {
			chosen[j].Literal = v.Literal || isLiteral(c, v)
		}
		release := flux.ReadRelease(c.Filled.Release)
		flux.ReadSecrets(&release, chosen)
		next.Components[i].SecretValues = chosen
		next.Components[i].Filled.Release = flux.WriteRelease(release)
	}
	return &next
}
