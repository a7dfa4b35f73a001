// Package deployer holds the facts about each tool that applies a stack. The files that an export has for it are in command/export.
package deployer

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
)

// Tool is one way by which a stack reaches its cluster.
type Tool struct {
	// Name is what --deployer takes, and what records and exports store.
	Name string
	// Namespace is the default for the tool's own objects, and for the record.
	Namespace string
	// Release is the kind of object that stands for a release. A tool that runs outside the cluster has none, and a Script.
	Release object.Ref
	// Script is the file in an export's folder that applies it.
	Script string
	// Reapply says how to have the export applied again where no command does it. It is a format that takes the folder.
	Reapply string
	// FetchesBundle says that the cluster gets the bundle from a registry, so that the export has only the site.
	FetchesBundle bool
	// Settings are the fields of a site's flux section that have an effect, and MirrorSettings those that do with an oci:// chartMirror.
	Settings, MirrorSettings []string
}

// registryAccess are the settings by which Flux reaches a registry.
var registryAccess = []string{"secretRef", "certSecretRef", "provider", "serviceAccountName", "insecure"}

const reapplyWithFlux = "commit all of %s, and let Flux apply it"

// Direct is aicr install on a cluster.
var Direct = Tool{
	Namespace:      flux.DefaultNamespace,
	Release:        flux.HelmRelease,
	Settings:       []string{"chartMirror", "chartSecrets", "literalSecrets", "runAs"},
	MirrorSettings: registryAccess,
}

// Flux applies an export that has the bundle's files.
var Flux = Tool{
	Name:           "flux",
	Namespace:      flux.DefaultNamespace,
	Release:        flux.HelmRelease,
	Reapply:        reapplyWithFlux,
	Settings:       []string{"chartMirror", "chartSecrets", "literalSecrets", "runAs", "gitRepository"},
	MirrorSettings: registryAccess,
}

// FluxFromRegistry applies the export of a pushed bundle.
var FluxFromRegistry = Tool{
	Name:          Flux.Name,
	Namespace:     flux.DefaultNamespace,
	Release:       flux.HelmRelease,
	Reapply:       reapplyWithFlux,
	FetchesBundle: true,
	Settings:      append([]string{"chartMirror", "chartSecrets", "literalSecrets", "runAs", "verify"}, registryAccess...),
}

// ArgoCD applies an export of Applications.
var ArgoCD = Tool{
	Name:      "argocd",
	Namespace: "argocd",
	Release:   argo.Application,
	Reapply:   "sync the Argo CD Application that applies %s",
	Settings:  []string{"chartMirror"},
}

// Helm is the helm program. It has no objects of its own, so its record goes where every cluster has room.
var Helm = Tool{
	Name:           "helm",
	Namespace:      "kube-system",
	Script:         "install.sh",
	Settings:       []string{"chartMirror"},
	MirrorSettings: []string{"insecure"},
}

// All are the tools that an export can be for, with the default first.
var All = []Tool{Flux, ArgoCD, Helm}

// Names returns those of All.
func Names() (names []string) {
	for _, tool := range All {
		names = append(names, tool.Name)
	}
	return names
}

// For returns the tool that applies an export. isPushed says that its bundle is in a registry. An unknown name has no other facts.
func For(name string, isPushed bool) Tool {
	if name == Flux.Name && isPushed {
		return FluxFromRegistry
	}
	if i := slices.Index(Names(), name); i >= 0 {
		return All[i]
	}
	return Tool{Name: name}
}

// MakesHelmReleases reports whether Flux's helm-controller installs the releases.
func (t Tool) MakesHelmReleases() bool { return t.Release == flux.HelmRelease }

// Pins reports whether the tool fetches chart by its digest. Flux can, through an OCIRepository.
func (t Tool) Pins(chart componentspec.Chart) bool {
	return t.MakesHelmReleases() && chart.UsesOCIRepository() && chart.Lock.Manifest != ""
}

// RunsInCluster reports whether a controller fetches the charts, and undoes what others change.
func (t Tool) RunsInCluster() bool { return t.Script == "" }

// StackNamespace returns the namespace by which marks on nodes and workloads name a stack whose record is in namespace.
// It stays the same when a folder goes to another tool, and so to that tool's namespace.
func (t Tool) StackNamespace(namespace string) string {
	if t.MakesHelmReleases() {
		return namespace
	}
	return flux.DefaultNamespace
}
