// Package fleetfile is the file that lists a fleet's clusters, and the waves in which they get a change.
package fleetfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/deployer"
)

// Default is where the fleet commands look for it.
const Default = "fleet.yaml"

// NameLabel is a label that every cluster has, with its name as the value.
const NameLabel = "name"

// Fleet is the file. After Read, its paths start from the current folder, and it has at least one wave.
type Fleet struct {
	yamlfile.Header
	// Clusters are all that the fleet has.
	Clusters []Cluster `json:"clusters"`
	// Waves are in the order of rolling out. Left out, each cluster is a wave, in the order of the file.
	Waves []Wave `json:"waves,omitempty"`

	// path is the file's own.
	path string
	// waveOf has the index of each cluster's wave, by the cluster's name.
	waveOf map[string]int
}

// Cluster is one entry. Its paths are relative to the fleet file.
type Cluster struct {
	// Name is how reports call the cluster. It is also the label "name".
	Name string `json:"name"`
	// Labels are for a wave's select, and for -l.
	Labels map[string]string `json:"labels,omitempty"`
	// Context is the kubeconfig's context. Without it and without kubeconfig, aicr never connects to the cluster.
	Context string `json:"context,omitempty"`
	// Kubeconfig is a file to use in place of the usual one.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Namespace holds the Flux objects and the record.
	Namespace string `json:"namespace,omitempty"`
	// Sites are site files, of which the later wins. Left out, the site on record stays.
	Sites []string `json:"sites,omitempty"`
	// Snapshot is a file from aicr fleet snapshot, with which check and diff need no cluster.
	Snapshot string `json:"snapshot,omitempty"`
	// Nodes is a plain list of nodes, in place of a snapshot. It shows neither the site that the cluster has, nor its pods.
	Nodes string `json:"nodes,omitempty"`
	// Export is the folder from which Git deploys the cluster.
	Export string `json:"export,omitempty"`
	// Deployer applies that folder: flux, argocd or helm.
	Deployer string `json:"deployer,omitempty"`
}

// Wave is clusters that get a change together.
type Wave struct {
	// Name is what --wave takes.
	Name string `json:"name"`
	// Select is a label selector. A cluster is in the first wave that selects it; left out, that is every other cluster.
	Select string `json:"select,omitempty"`
	// Soak is how long the clusters must stay healthy before the next wave starts, like 1h.
	Soak Duration `json:"soak,omitempty"`
	// Parallel is how many clusters change at once. Left out, it is 1.
	Parallel int `json:"parallel,omitempty"`
	// MaxFailed is how many clusters may fail without stopping the rollout.
	MaxFailed int `json:"maxFailed,omitempty"`
}

// AtOnce is Parallel with its default.
func (w Wave) AtOnce() int { return max(w.Parallel, 1) }

// Duration is written as Go writes one.
type Duration time.Duration

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText refuses a bare number, whose unit nobody could be sure of.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a time: write it like 30m or 1h", text)
	}
	*d = Duration(parsed)
	return nil
}

// IsConnectable reports whether the entry says how to reach the cluster. The current context could be any cluster.
func (c Cluster) IsConnectable() bool { return c.Context != "" || c.Kubeconfig != "" }

// IsUnwatched reports whether aicr writes the cluster's export, and is not to reach the cluster itself.
func (c Cluster) IsUnwatched() bool { return c.Export != "" && !c.IsConnectable() }

// Saved returns the file that stands for the cluster, or "".
func (c Cluster) Saved() string { return cmp.Or(c.Snapshot, c.Nodes) }

// Matches reports whether selector picks the cluster.
func (c Cluster) Matches(selector labels.Selector) bool { return selector.Matches(c.allLabels()) }

func (c Cluster) allLabels() labels.Set { return labels.Merge(c.Labels, labels.Set{NameLabel: c.Name}) }

// Validate checks what one entry can get wrong.
func (c Cluster) Validate() error {
	_, hasNameLabel := c.Labels[NameLabel]
	_, labelErr := labels.ValidatedSelectorFromSet(c.Labels)
	switch {
	case c.Name == "" || len(validation.IsValidLabelValue(c.Name)) > 0:
		return fmt.Errorf("%q is not a cluster's name: use up to 63 letters, digits, '-', '_' and '.'", c.Name)
	case labelErr != nil:
		return fmt.Errorf("%s: labels: %w", c.Name, labelErr)
	case hasNameLabel:
		return fmt.Errorf("%s: the label %s is always the cluster's name; remove it", c.Name, NameLabel)
	case !c.IsConnectable() && c.Saved() == "" && c.Export == "":
		return fmt.Errorf("%s: nothing says which cluster this is; give it a context, a kubeconfig, a snapshot or an export", c.Name)
	case c.Snapshot != "" && c.Nodes != "":
		return fmt.Errorf("%s: its snapshot has the nodes, so nodes would have no effect; remove that", c.Name)
	case c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0:
		return fmt.Errorf("%s: %q is not a namespace's name: use lower-case letters, digits and '-'", c.Name, c.Namespace)
	case slices.Contains(c.Sites, "") || slices.Contains(c.Sites, "-") || c.Saved() == "-":
		return fmt.Errorf("%s: each of sites, snapshot and nodes must name a file", c.Name)
	case c.Deployer != "" && c.Export == "":
		return fmt.Errorf("%s: deployer has no effect without export; add that, or remove it", c.Name)
	case c.Deployer != "" && !slices.Contains(deployer.Names(), c.Deployer):
		return fmt.Errorf("%s: %w", c.Name, suggest.Unknown("deployer", c.Deployer, deployer.Names()))
	}
	return nil
}

// Validate checks what one wave can get wrong.
func (w Wave) Validate() error {
	if w.Name == "" || w.Parallel < 0 || w.MaxFailed < 0 {
		return errors.New("a wave needs a name, and neither parallel nor maxFailed may be negative")
	}
	if _, err := labels.Parse(w.Select); err != nil {
		return fmt.Errorf("%s: select %q is not a label selector (%w): write it like stage=canary", w.Name, w.Select, err)
	}
	return nil
}

// Path returns the file's own.
func (f *Fleet) Path() string { return f.path }

// Relative returns one of the file's paths as it is from the file's folder.
func (f *Fleet) Relative(path string) string {
	if rel, err := filepath.Rel(filepath.Dir(f.path), path); err == nil && path != "" {
		return filepath.ToSlash(rel)
	}
	return path
}

// Named returns the cluster of that name.
func (f *Fleet) Named(name string) (c Cluster, found bool) {
	if i := slices.IndexFunc(f.Clusters, func(c Cluster) bool { return c.Name == name }); i >= 0 {
		return f.Clusters[i], true
	}
	return c, false
}

// WaveOf returns the index of the wave of one of the file's clusters.
func (f *Fleet) WaveOf(c Cluster) int { return f.waveOf[c.Name] }

// WaveNamed returns a wave's index.
func (f *Fleet) WaveNamed(name string) (int, error) {
	var names []string
	for _, w := range f.Waves {
		names = append(names, w.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, suggest.Unknown("wave", name, names)
}
