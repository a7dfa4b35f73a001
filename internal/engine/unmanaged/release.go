// Package unmanaged is about Helm releases that aicr did not install: which one stands for a component, and what site reproduces it.
// It does no I/O. Taking one over is for plan to decide.
package unmanaged

import (
	"cmp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
)

// Inventory is the cluster's Helm releases, and the HelmReleases of any namespace that may manage them.
type Inventory struct {
	Releases []helm.Release
	Managers []helmv2.HelmRelease
	// Names are the site's releaseNames.
	Names map[string]string
	// ConfigMaps has those of RunningRelease.ConfigMaps that could be read.
	ConfigMaps map[object.Ref]object.Object
	// Secrets has what those in each of RunningRelease.SecretNamespaces hold.
	Secrets map[string]Held
	// Forbidden, unless nil, is why the releases or their managers could not be read.
	Forbidden error
}

// RunningRelease is a Helm release and what manages it.
type RunningRelease struct {
	helm.Release
	// Manager is nil for a release of plain Helm's.
	Manager *helmv2.HelmRelease
	// FromSecrets are the values that may have come from one of the manager's Secrets, or where that is gone, that a Secret holds.
	FromSecrets []values.Path
}

// Find returns the release that stands for c: the one with its name and namespace, or else one of its chart.
// A chart that may run more than once counts only in the component's namespace.
func (inv *Inventory) Find(c bundle.Component) *RunningRelease {
	isNamed := func(r helm.Release) bool {
		return r.Name == cmp.Or(inv.Names[c.Name], c.Name) && r.Namespace == c.Namespace
	}
	i := slices.IndexFunc(inv.Releases, func(r helm.Release) bool { return isNamed(r) && r.Storage() == c.Namespace })
	if i < 0 {
		i = slices.IndexFunc(inv.Releases, isNamed)
	}
	if i < 0 {
		i = slices.IndexFunc(inv.Releases, func(r helm.Release) bool {
			return r.Chart.Metadata.Name == c.Chart.Name && (c.Singleton || r.Namespace == c.Namespace)
		})
	}
	if i < 0 || !c.HasChart() {
		return nil
	}
	r := &RunningRelease{Release: inv.Releases[i]}
	for _, manager := range inv.Managers {
		isLocal := manager.Spec.KubeConfig == nil
		if isLocal && manager.GetReleaseName() == r.Name && manager.GetStorageNamespace() == r.Storage() {
			r.Manager = &manager
		}
	}
	if r.Saved != nil {
		r.FromSecrets = r.Saved.FromSecrets
		return r
	}
	r.FromSecrets = append(r.unexplained(inv.ConfigMaps), r.heldIn(inv.Secrets)...)
	return r
}

// Is reports whether r has the name and namespace of c, so that it can be adopted as c.
func (r *RunningRelease) Is(c desired.Component) bool {
	return r != nil && r.Name == c.ReleaseName && r.Namespace == c.Namespace
}

// ManagerRef names the HelmRelease, which must exist.
func (r *RunningRelease) ManagerRef() object.Ref {
	return flux.HelmRelease.In(r.Manager.Namespace, r.Manager.Name)
}

// ChartRun returns what is known of the release's chart. Helm does not store its repository.
func (r *RunningRelease) ChartRun() componentspec.Chart {
	chart := componentspec.Chart{Name: r.Chart.Metadata.Name, Version: r.Chart.Metadata.Version}
	if r.HasDigest {
		chart.Repository = oci.Scheme
	}
	return chart
}

// ValuesBeside returns the release's values in the form closest to other that means the same to the chart:
// a default of the chart's is spelled out exactly where other has that path too.
func (r *RunningRelease) ValuesBeside(c bundle.Component, other values.Map) values.Map {
	tree := values.DeepCopy(r.Values)
	for _, leaf := range values.Leaves(other) {
		if fallback, known := values.Get(r.Chart.Defaults, leaf); known && isUnset(r.Values, leaf) {
			values.Set(tree, leaf, values.Copy(fallback))
		}
	}
	if r.Chart.Metadata.Version != c.Chart.Version { // the next chart has other defaults
		return tree
	}
	for _, leaf := range values.Leaves(r.Values) {
		if r.agrees(r.Chart.Defaults, leaf) && isUnset(other, leaf) {
			values.Delete(tree, leaf)
		}
	}
	return tree
}

// isUnset reports whether tree leaves path to the chart. A null above it does not.
func isUnset(tree values.Map, path values.Path) bool {
	_, set := values.Get(tree, path)
	return !set && len(reachable(tree, path)) == len(path)
}

// reachable returns path, or the part of it at which tree has something other than a map.
func reachable(tree values.Map, path values.Path) values.Path {
	for i := 1; i < len(path); i++ {
		if v, set := values.Get(tree, path[:i]); set {
			if _, isMap := v.(values.Map); !isMap {
				return path[:i]
			}
		}
	}
	return path
}

// ManagerSettings names what the HelmRelease does to the chart's objects that no value can.
func (r *RunningRelease) ManagerSettings() (fields []string) {
	if r.Manager == nil {
		return nil
	}
	spec := r.Manager.Spec
	if len(spec.PostRenderers) > 0 {
		fields = append(fields, "postRenderers")
	}
	if spec.CommonMetadata != nil {
		fields = append(fields, "commonMetadata")
	}
	if spec.Chart != nil && len(spec.Chart.Spec.ValuesFiles) > 0 {
		fields = append(fields, "chart.spec.valuesFiles")
	}
	if len(r.Manager.GetDriftDetection().Ignore) > 0 {
		fields = append(fields, "driftDetection.ignore")
	}
	return fields
}

// Differences says how r differs from c in anything but what a site can hold.
func (r *RunningRelease) Differences(c bundle.Component) (out []finding.Message) {
	chart := r.ChartRun()
	if r.Namespace != c.Namespace {
		out = append(out, finding.Messagef("it runs as the release %s in %s, and the bundle has it in %s; to adopt it, "+
			"build a bundle with namespace: %[2]s in the recipe", r.Name, r.Namespace, c.Namespace))
	}
	switch {
	case chart.Name == "":
		out = append(out, finding.Messagef("Helm's Secret for the release cannot be read, so its values are not known"))
	case chart.Name != c.Chart.Name:
		out = append(out, finding.Messagef("it runs the chart %s, and the bundle has %s", chart.Name, c.Chart.Name))
	case chart.Version != c.Chart.Version:
		out = append(out, finding.Messagef("it runs chart version %s, and the bundle has %s; to adopt without an upgrade, "+
			"build a bundle with version: %[1]s in the recipe", chart.Version, c.Chart.Version))
	}
	if status := r.Info.Status; status != "" && status != "deployed" {
		out = append(out, finding.Messagef("its latest revision is %s, so those values may not be the ones that run", status))
	}
	if fields := r.ManagerSettings(); len(fields) > 0 {
		out = append(out, finding.Messagef("%s has %s, which a site cannot hold", r.ManagerRef(), strings.Join(fields, " and ")))
	}
	return out
}
