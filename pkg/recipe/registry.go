// Package recipe reads the component registry and recipes, and resolves them into the components to bundle.
package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/recipes"
)

// Registry knows, for each component, its chart and the value paths that place its pods.
type Registry struct {
	entries []entry
	objects []objectKind
	// own are the names in the user's file.
	own []string
	// platforms are those in the user's file.
	platforms platform.Catalog
	// versions win over those of recipes and entries, by component.
	versions map[string]string
}

type registryFile struct {
	yamlfile.Header
	// Components add to the built-in ones, or replace those of the same name.
	Components []entry `json:"components"`
	// Objects say where kinds of manifest take tolerations.
	Objects []objectKind `json:"objects"`
	// Platforms add to the built-in ones, or replace those of the same name.
	Platforms []platform.Platform `json:"platforms"`
}

// objectKind says where a kind of manifest takes tolerations.
type objectKind struct {
	// Kind is the manifest's.
	Kind string `json:"kind"`
	// TolerationPath holds its tolerations.
	TolerationPath values.Path `json:"tolerationPath"`
	// Class says which nodes its pods belong on.
	Class scheduling.Class `json:"class"`
	// NodeSelectorPath holds its node selector.
	NodeSelectorPath values.Path `json:"nodeSelectorPath"`
	// WorkloadSelectorPath takes the labels of pods that hardening must not interrupt.
	WorkloadSelectorPath values.Path `json:"workloadSelectorPath"`
	// Fixed are the tolerations that its operator always adds.
	Fixed []scheduling.Toleration `json:"fixed"`
	// GateExempt is the reason why its pods may pass the gate, if they may.
	GateExempt string `json:"gateExempt"`
}

func (k objectKind) Validate() error {
	classes := []scheduling.Class{scheduling.Accelerated, scheduling.System, scheduling.AllNodes}
	if k.Kind == "" || k.TolerationPath == nil || !slices.Contains(classes, k.Class) {
		return errors.New("an entry of objects needs kind, tolerationPath, and a class of accelerated, system or all-nodes")
	}
	return nil
}

// register adds the paths of the manifest called key, unless the component's own entry has them.
func (k objectKind) register(t *componentspec.Traits, key string) {
	in := func(p values.Path) values.Path { return append(values.Path{key}, p...) }
	if _, registered := t.TolerationAt(in(k.TolerationPath)); !registered {
		t.Tolerations = append(t.Tolerations, componentspec.TolerationPath{
			Path: in(k.TolerationPath), Class: k.Class, Fixed: k.Fixed, GateExempt: k.GateExempt,
		})
	}
	if k.NodeSelectorPath != nil && k.Class != scheduling.AllNodes {
		t.Selectors = append(t.Selectors, componentspec.SelectorPath{Path: in(k.NodeSelectorPath), Class: k.Class})
	}
	if k.WorkloadSelectorPath != nil {
		t.WorkloadSelectors = append(t.WorkloadSelectors, componentspec.SelectorPath{Path: in(k.WorkloadSelectorPath)})
	}
}

var builtinFile = yamlfile.Embedded[registryFile](recipes.Files, "registry.yaml")

func builtinRegistry() *Registry {
	return &Registry{entries: slices.Clone(builtinFile().Components), objects: builtinFile().Objects}
}

// LoadRegistry returns the built-in registry. The entries of file, unless that is "",
// add to it or replace those of the same name.
func LoadRegistry(file string) (*Registry, error) {
	r := builtinRegistry()
	if file == "" {
		return r, nil
	}
	var user registryFile
	data, err := yamlfile.Read(file)
	if err != nil {
		return nil, err
	}
	doc, err := yamlfile.Reader{Name: file}.Parse(data)
	if err != nil {
		return nil, err
	}
	fromNVIDIA := isNVIDIA(doc, "ComponentRegistry")
	if fromNVIDIA {
		err = doc.Decode(&user)
	} else {
		err = doc.DecodeKind("ComponentRegistry", &user)
	}
	if err != nil {
		return nil, err
	}
	if len(user.Components)+len(user.Objects)+len(user.Platforms) == 0 {
		return nil, fmt.Errorf("%s has no effect, as it lists no component: add one, or drop --registry", file)
	}
	seen := map[string]bool{}
	for i, e := range user.Components {
		if seen[e.Name] {
			return nil, fmt.Errorf("%s: the component %s is listed twice; keep one", file, e.Name)
		}
		seen[e.Name] = true
		r.own = append(r.own, e.Name)
		if fromNVIDIA {
			user.Components[i] = r.adopt(e, filepath.Dir(file))
		}
	}
	r.entries = append(user.Components, slices.DeleteFunc(r.entries, func(e entry) bool { return seen[e.Name] })...)
	r.objects = append(user.Objects, r.objects...)
	if err := r.addPlatforms(user.Platforms); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return r, nil
}

// WithVersions returns a registry that resolves the named components at other versions.
func (r *Registry) WithVersions(byComponent map[string]string) *Registry {
	other := *r
	other.versions = byComponent
	return &other
}

// Names lists the components of the user's file, or, without one, the built-in components.
func (r *Registry) Names() []string {
	if r.own != nil {
		return slices.Clone(r.own)
	}
	var names []string
	for _, e := range r.entries {
		names = append(names, e.Name)
	}
	return names
}

// Lacking lists the built-in components that have no counterpart in NVIDIA's registry, if that is the user's file.
func (r *Registry) Lacking() (names []string) {
	nvidias := slices.DeleteFunc(slices.Clone(r.entries), func(e entry) bool { return e.dir == "" })
	for _, e := range r.entries {
		hasCounterpart := slices.ContainsFunc(nvidias, func(other entry) bool { return other.known.Name == e.Helm.DefaultChart })
		if len(nvidias) > 0 && e.dir == "" && !hasCounterpart {
			names = append(names, e.Name)
		}
	}
	return names
}

// find looks a component up by its name, then by its aliases.
func (r *Registry) find(name string) (entry, error) {
	return suggest.Find("component", name, r.entries, func(e entry) (string, []string) { return e.Name, e.ValueOverrideKeys })
}

// Alone resolves one component with the registry's defaults, as a recipe of only that component would.
// Where the registry names no version, and the chart is a built-in one, it takes the built-in version.
func (r *Registry) Alone(name string) (*Recipe, error) {
	e, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if e.Helm.DefaultRepository == "" && e.Kustomize == nil {
		return nil, fmt.Errorf("%s: it has no chart, and only a recipe brings its manifests; lint it with --recipe", e.Name)
	}
	if e.dir != "" { // lint judges NVIDIA's file, not what the built-in entry adds to it
		e.Values = nil
	}
	d := draft{entry: e, version: cmp.Or(e.Helm.DefaultVersion, e.known.Version)}
	d.values, err = e.nvidiaValues()
	if err != nil {
		return nil, err
	}
	return r.resolve(loaded{name: e.Name, drafts: []draft{d}})
}
