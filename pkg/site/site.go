// Package site holds what one cluster adds to a bundle, and the one function that combines the two.
package site

import (
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// Site is what a cluster asked for. The lists that follow from it are computed again on every run,
// so that a new bundle's defaults and the site's additions both survive an upgrade.
type Site struct {
	// Platform names one of the bundle's platforms. Its values go below the site's own.
	Platform string `json:"platform,omitempty"`
	// Accelerated is for the pods that belong on GPU nodes.
	Accelerated scheduling.Placement `json:"accelerated,omitzero"`
	// System is for controllers.
	System scheduling.Placement `json:"system,omitzero"`
	// Gates are further taints that hold pods off a node until it is hardened. No toleration may pass one.
	Gates scheduling.Gates `json:"gates,omitempty"`
	// TolerationLists take the place of the bundle's lists, by component and path. They stay exactly as written,
	// so that adopting a release restarts no pod. The tolerations of Accelerated and System are added after them.
	TolerationLists map[string]map[string][]corev1.Toleration `json:"tolerationLists,omitempty"`
	// Values fill the other placeholders, by component.
	Values map[string]map[string]any `json:"values,omitempty"`
	// GPUClients step aside for driver upgrades. Each is a component, or a workload as KIND/NAMESPACE/NAME.
	GPUClients []string `json:"gpuClients,omitempty"`
	// DeploySelectors put a component where an operand runs.
	DeploySelectors map[string]string `json:"deploySelectors,omitempty"`
	// ExcludeNodes are label selectors of the nodes that the GPU Operator leaves alone.
	ExcludeNodes []string `json:"excludeNodes,omitempty"`
	// DeployLabels turn single DaemonSets of the GPU Operator off or on for some nodes.
	DeployLabels []DeployLabel `json:"deployLabels,omitempty"`
	// Enforce keeps node labels and client selectors in force through admission policies.
	Enforce bool `json:"enforce,omitempty"`
	// Drivers give pools of nodes a driver of their own. Other GPU nodes get the bundle's.
	Drivers []Driver `json:"drivers,omitempty"`
	// Sharing has pools of nodes share their GPUs, by time-slicing or by MIG.
	Sharing []Share `json:"sharing,omitempty"`
	// Test is a Job that has to pass on each canary node before a new driver goes to any other. aicr pins it to the node.
	Test *batchv1.Job `json:"test,omitempty"`
	// Disabled are optional components that this cluster does without.
	Disabled []string `json:"disabled,omitempty"`
	// ReleaseNames are, by component, the names of Helm releases that are not called after their component.
	// --adopt records them, and a later site file need not repeat them.
	ReleaseNames map[string]string `json:"releaseNames,omitempty"`
	// SecretValues are values that come from a Secret, by component and path, each as SECRET/KEY.
	SecretValues map[string]map[string]string `json:"secretValues,omitempty"`
	// AllowSecrets are the values, each COMPONENT:PATH, that may be stored in clear although they look like secrets.
	AllowSecrets []string `json:"allowSecrets,omitempty"`
	// Images say where pods pull from.
	Images Images `json:"images,omitzero"`
	// Verify says whose signature a new bundle must have. aicr checks it; Flux checks flux.verify.
	Verify Signer `json:"verify,omitzero"`
	// Flux says how Flux reaches registries, and as whom it acts.
	Flux Flux `json:"flux,omitzero"`
}

// DeployLabel turns operands on or off on the nodes that a label selector matches.
type DeployLabel struct {
	// Nodes is a label selector.
	Nodes string `json:"nodes"`
	// Labels say for each operand whether it runs there, like {driver: false}.
	Labels map[string]bool `json:"labels"`
}

// Validate checks the selector. The operands depend on the bundle, and Fill checks them.
func (d DeployLabel) Validate() error {
	if len(d.Labels) == 0 {
		return errors.New("an entry of deployLabels needs labels, like {driver: false}")
	}
	_, err := gpuoperator.ParseNodeSelector(d.Nodes)
	return err
}

type file struct {
	yamlfile.Header
	Site
}

// Parse reads a site file. Errors call it name.
func Parse(name string, data []byte) (Site, error) {
	var f file
	if err := (yamlfile.Reader{Name: name}).DecodeKind(data, "Site", &f); err != nil {
		return Site{}, err
	}
	s, err := f.Normalized()
	if err != nil {
		return Site{}, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// Marshal returns the site as a file.
func (s Site) Marshal() []byte {
	return yamlfile.Marshal(file{yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Site"}, s})
}
