package record

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/oci"
)

// Export says that the record came with the files of install --export.
type Export struct {
	Deployer string `json:"deployer"`
	// Folder is the export's path from the top of its Git checkout, or outside one as it was typed.
	Folder string `json:"folder"`
}

// IsExported reports whether something other than aicr applies the stack.
func (r Record) IsExported() bool { return r.Export.Deployer != "" }

// Deployer returns the tool that applies the stack.
func (r Record) Deployer() deployer.Tool {
	if !r.IsExported() {
		return deployer.Direct
	}
	return deployer.For(r.Export.Deployer, oci.IsReference(r.Bundle.Reference))
}

// Fetched returns the reference from which Flux gets the bundle, or "".
func (r Record) Fetched() string {
	if !r.Deployer().FetchesBundle {
		return ""
	}
	return r.Bundle.Reference
}

// StackNamespace is the namespace by which marks on nodes and workloads name the stack.
func (r Record) StackNamespace() string { return r.Deployer().StackNamespace(r.Namespace) }

// neverDeleted are the kinds whose deletion would take with it what others keep in them.
var neverDeleted = []string{object.Namespace.Kind, "CustomResourceDefinition"}

// Inventory lists the objects of a stack that are to go with it, in the order of applying.
func Inventory(stack *desired.Stack) (owned []Owned) {
	for _, o := range stack.Objects() {
		if !slices.Contains(neverDeleted, o.Kind()) {
			owned = append(owned, Owned{Ref: o.Ref(), Component: o.Label(flux.ComponentLabel)})
		}
	}
	return owned
}

// Stages names the source and the Kustomizations that a Flux export of stack can have, in the order in which they act.
func Stages(stack *desired.Stack, fetchesBundle bool) (refs []object.Ref) {
	if fetchesBundle {
		refs = append(refs, flux.OCIRepository.In(stack.Namespace, flux.BundleName), flux.Kustomization.In(stack.Namespace, flux.BundleName))
	}
	for _, c := range stack.Components {
		if len(c.Filled.Manifests) > 0 {
			refs = append(refs, flux.Kustomization.In(stack.Namespace, flux.ManifestsName(c.Name)))
		}
	}
	return refs
}
