// Package desired turns a bundle and a site into the objects that one cluster gets, and says how they differ from earlier ones.
// It reads no cluster and no chart.
package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// Stack is a filled bundle.
type Stack struct {
	Bundle *bundle.Bundle
	Site   site.Site
	// Namespace holds the Flux objects.
	Namespace string
	// Namespaces and their quotas come before any release.
	Namespaces []object.Object
	// Components are those that the site has not disabled.
	Components []Component
	// LeftOut are the objects in the bundle's kustomization.yaml that only disabled components need.
	LeftOut []object.Object
	Gates   scheduling.Gates
	// Operator is nil where the bundle has no GPU Operator.
	Operator *gpuoperator.Operator
	Warnings []string
}

// Component is one filled component. Its Chart is the mirror's, where the site has one.
type Component struct {
	bundle.Component
	// ReleaseName is that of its Helm release. Its Flux objects and its Application have the component's name.
	ReleaseName string
	Values      values.Map
	// Bundled are the objects as the bundle has them, and Filled as the cluster gets them.
	Bundled, Filled bundlefiles.Component
	// SiteMap is nil for a release without placeholders.
	SiteMap object.Object
	// SecretValues come from Secrets, and Values has a marker for each.
	SecretValues []flux.SecretValue
	// MayHoldSecrets says that Values are a running release's, and that any of them may have come from a Secret.
	MayHoldSecrets bool
	// FromSecrets are those of a running release's Values that did.
	FromSecrets []values.Path
}

// New fills b for s, with the Flux objects in namespace.
func New(b *bundle.Bundle, s site.Site, namespace string) (*Stack, error) {
	filled, err := site.Fill(b, s)
	if err != nil {
		return nil, err
	}
	if err := checkStorable(s); err != nil {
		return nil, err
	}
	st := &Stack{
		Bundle:    b,
		Site:      s,
		Namespace: cmp.Or(namespace, flux.DefaultNamespace),
		Gates:     filled.Gates,
		Warnings:  filled.Warnings,
	}
	if st.Namespaces, err = bundlefiles.Objects(b, bundlefiles.NamespacesFile); err != nil {
		return nil, err
	}
	enabled := bundlefiles.Without(b, s.Disabled)
	for i, bundled := range enabled.Components {
		c := Component{Component: bundled, ReleaseName: s.ReleaseName(bundled.Name), Values: filled.Components[i].Values}
		c.SecretValues = flux.SecretValues(filled.Components[i].SecretValues)
		for j := range c.SecretValues {
			c.SecretValues[j].Literal = s.Flux.LiteralSecrets
		}
		if c.Bundled, err = bundlefiles.Read(b, bundled); err != nil {
			return nil, err
		}
		for _, o := range filled.Components[i].Manifests {
			c.Filled.Manifests = append(c.Filled.Manifests, flux.Mark(o, c.Name))
		}
		if c.HasChart() {
			if err := st.fillRelease(&c, filled.Components[i].SiteValues, bundlefiles.ReleasesBefore(enabled.Index, bundled)); err != nil {
				return nil, err
			}
		}
		if _, err := object.CheckSize(c.SiteMap); err != nil {
			return nil, err
		}
		if gpuoperator.IsOperator(c.Name, c.Chart.Name) {
			st.Operator = &gpuoperator.Operator{Component: c.Name, Namespace: c.Namespace, Version: c.Chart.Version, Values: c.Values}
			st.Operator.Owner = gpuoperator.Owner{Namespace: st.Namespace, HasOperator: true}
		}
		st.Components = append(st.Components, c)
	}
	st.warnOfIdleEnforce()
	return st, st.leaveOutDisabled()
}

func (st *Stack) fillRelease(c *Component, siteValues values.Map, dependsOn []string) error {
	var release helmv2.HelmRelease
	if err := values.To(c.Bundled.Release, &release); err != nil {
		return fmt.Errorf("the bundle's HelmRelease %s: %w", c.Name, err)
	}
	c.Filled.Source = c.Bundled.Source.Copy()
	if c.Bundled.Defaults != nil {
		c.Filled.Defaults = c.Bundled.Defaults.Copy()
	}
	if flux.RequireSite(&release) {
		c.SiteMap = flux.SiteMap(c.Name, c.ValuesKey, siteValues)
	}
	flux.ReadSecrets(&release, c.SecretValues)
	flux.DependOn(&release, dependsOn)
	release.Spec.ReleaseName = c.ReleaseName
	settings := st.Site.Flux
	release.Spec.ServiceAccountName = settings.RunAs
	if secret, ok := settings.ChartSecrets[c.Name]; ok {
		c.Filled.Source.Set(secret.Name, "spec", "secretRef", "name")
	}
	if st.hasRegistryMirror() {
		c.Chart.Repository = strings.TrimRight(settings.ChartMirror, "/")
		if c.Chart.IsLocked() && c.Chart.UsesOCIRepository() {
			c.Chart.Lock.Manifest = helm.MirrorDigest(c.Chart)
		}
		c.Filled.Source = flux.Source(c.Name, c.Chart, st.Access())
		flux.PointAt(&release, c.Chart)
	}
	flux.FollowSource(&release, c.Filled.Source)
	c.Filled.Release = flux.WriteRelease(release)
	for _, o := range c.FluxObjects() {
		o.Set(st.Namespace, "metadata", "namespace")
	}
	return nil
}

// Access is how Flux reaches the site's registry.
func (st *Stack) Access() flux.Access {
	f := st.Site.Flux
	return flux.Access{
		SecretRef:          f.SecretRef.Name,
		CertSecretRef:      f.CertSecretRef.Name,
		Provider:           f.Provider,
		ServiceAccountName: f.ServiceAccountName,
		Insecure:           f.Insecure,
	}
}

func (st *Stack) hasRegistryMirror() bool {
	return strings.HasPrefix(st.Site.Flux.ChartMirror, "oci://")
}

// MirrorFolder returns the site's chart mirror if that is a folder, and otherwise "".
func (st *Stack) MirrorFolder() string {
	if st.hasRegistryMirror() {
		return ""
	}
	return st.Site.Flux.ChartMirror
}

// CheckFetchable refuses a chart source that a controller in the cluster cannot fetch.
func (st *Stack) CheckFetchable() error {
	if dir := st.MirrorFolder(); dir != "" {
		return hint.Errorf("the site's flux.chartMirror is the folder %s, which the cluster cannot fetch from", dir).
			WithHint("copy it to a registry with: aicr mirror %s oci://REGISTRY/PREFIX, and set chartMirror to that", dir)
	}
	return nil
}

// FluxObjects returns the component's objects in Flux's namespace, with the HelmRelease after all that it reads.
func (c Component) FluxObjects() []object.Object {
	objects := []object.Object{c.Filled.Source, c.Filled.Defaults, c.SiteMap, c.Filled.Release}
	return slices.DeleteFunc(objects, func(o object.Object) bool { return o == nil })
}

// Tree returns the component's values, and each manifest under its KIND/NAME.
func (c Component) Tree() values.Map {
	tree := maps.Clone(c.Values)
	for _, o := range c.Filled.Manifests {
		tree[o.Key()] = values.Map(o)
	}
	return tree
}

// Objects returns every object, in the order of applying.
func (st *Stack) Objects() []object.Object {
	out := slices.Clone(st.Namespaces)
	for _, c := range st.Components {
		out = slices.Concat(out, c.FluxObjects(), c.Filled.Manifests)
	}
	return out
}

// Component finds a component by its name. It returns nil for one that is not there, and on a nil Stack.
func (st *Stack) Component(name string) *Component {
	if st != nil {
		if i := slices.IndexFunc(st.Components, func(c Component) bool { return c.Name == name }); i >= 0 {
			return &st.Components[i]
		}
	}
	return nil
}

// Owns reports whether an object is a part of the component's Helm release. annotation returns one of the object's.
func (c Component) Owns(annotation func(key string) string) bool {
	return annotation(helm.ReleaseAnnotation) == c.ReleaseName && annotation(helm.NamespaceAnnotation) == c.Namespace
}

// OwnerOf returns the component that Owns an object, or nil.
func (st *Stack) OwnerOf(annotation func(key string) string) *Component {
	if i := slices.IndexFunc(st.Components, func(c Component) bool { return c.Owns(annotation) }); i >= 0 {
		return &st.Components[i]
	}
	return nil
}
