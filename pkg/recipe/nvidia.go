package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
)

// This file reads the registry and the generated recipes of NVIDIA's AICR.

func isNVIDIA(doc yamlfile.Document, kind string) bool {
	h, err := doc.Header()
	return err == nil && h.Kind == kind && strings.HasPrefix(h.APIVersion, "aicr.nvidia.com/")
}

// nvidiaEntry holds the fields of a registry entry that only NVIDIA's file has.
type nvidiaEntry struct {
	// Manifest is where NVIDIA's registry describes a component with no chart.
	Manifest manifestEntry `json:"manifest"`
	// Kustomize is in NVIDIA's registry, and aicr refuses such a component.
	Kustomize any `json:"kustomize"`
	// HealthCheck is in NVIDIA's registry, and aicr does not act on it.
	HealthCheck any `json:"healthCheck"`
	// PodScheduling is in NVIDIA's registry, and aicr does not act on it.
	PodScheduling any `json:"podScheduling"`
	// Validations is in NVIDIA's registry, and aicr does not act on it.
	Validations any `json:"validations"`

	dir   string // NVIDIA's recipes folder
	known Chart
	dead  []componentspec.Refusal
	// switchedOff are its paths of workloads that are off by default.
	switchedOff []string
}

type manifestEntry struct {
	// DefaultNamespace is for recipes that name none.
	DefaultNamespace string `json:"defaultNamespace"`
}

// adopt completes an entry of NVIDIA's with what the built-in entry knows about the same chart.
// The paths stay NVIDIA's, so that lint judges that file.
func (r *Registry) adopt(e entry, dir string) entry {
	e.dir = dir
	ours, err := r.find(e.Name)
	if err != nil {
		return e
	}
	e.known = Chart{Repository: ours.Helm.DefaultRepository, Name: ours.Helm.DefaultChart, Version: ours.Helm.DefaultVersion}
	e.known.PlainVersion = ours.PlainVersion
	e.PlainVersion = e.PlainVersion || ours.PlainVersion
	e.HostAccess = ours.HostAccess
	e.CriticalPriority = ours.CriticalPriority
	e.Singleton = ours.Singleton
	if e.Helm.chartName() == ours.Helm.DefaultChart { // another chart has other images
		e.Images = ours.Images
	}
	e.Helm.Timeout = ours.Helm.Timeout
	e.Helm.ProvenVersions = ours.Helm.ProvenVersions
	e.Helm.DisableWait = ours.Helm.DisableWait
	e.Helm.DisableOpenAPIValidation = ours.Helm.DisableOpenAPIValidation
	e.Values = values.Map{}
	for _, leaf := range values.Leaves(ours.Values) {
		if leaf[len(leaf)-1] == "tolerations" { // these override a chart's wildcard
			list, _ := values.Get(ours.Values, leaf)
			values.Set(e.Values, leaf, list)
		}
	}
	s := &e.NodeScheduling
	known := ours.NodeScheduling
	s.BaseTolerations = known.BaseTolerations
	s.ByVersion = known.ByVersion
	s.GateExempt = known.GateExempt
	s.OtherPods = known.OtherPods
	s.SetsNodeLabels = known.SetsNodeLabels
	s.Refused = known.Refused
	// An optional workload that is off by default stays unswitched, so that lint reports its paths as reaching no pod.
	s.Switches = slices.DeleteFunc(slices.Clone(known.Switches), func(s componentspec.Switch) bool { return !s.Default })
	for _, off := range known.Switches {
		for _, p := range slices.Concat(s.System.TolerationPaths, s.System.NodeSelectorPaths) {
			if !off.Default && off.Paths.Covers(p) {
				e.switchedOff = append(e.switchedOff, p.String())
			}
		}
	}
	selectorPaths := slices.Concat(s.Accelerated.NodeSelectorPaths, s.System.NodeSelectorPaths)
	for _, refusal := range known.Refused {
		if refusal.Unless == nil && slices.ContainsFunc(selectorPaths, refusal.Path.Equal) {
			e.dead = append(e.dead, refusal)
		}
	}
	for _, p := range s.System.NodeSelectorPaths {
		sibling := p[:len(p)-1].Child("tolerations")
		if slices.ContainsFunc(known.Accelerated.TolerationPaths, sibling.Equal) {
			const reason = "it places a pod for all nodes, which a system selector would take off the GPU nodes"
			e.dead = append(e.dead, componentspec.Refusal{Path: p, Reason: reason})
		}
	}
	return e
}

// nvidiaValues reads the component's values.yaml beside NVIDIA's registry, if there is one.
func (e entry) nvidiaValues() (values.Map, error) {
	if e.dir == "" {
		return nil, nil
	}
	v, err := source{path: filepath.Join(e.dir, "components", e.Name, "values.yaml")}.values()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return v, err
}

type recipeResult struct {
	yamlfile.Header
	Metadata        any         `json:"metadata"`
	Criteria        values.Map  `json:"criteria"`
	Constraints     any         `json:"constraints"`
	Validation      any         `json:"validation"`
	ComponentRefs   []nvidiaRef `json:"componentRefs"`
	DeploymentOrder []string    `json:"deploymentOrder"`
}

type nvidiaRef struct {
	Name               string     `json:"name"`
	Namespace          string     `json:"namespace"`
	Chart              string     `json:"chart"`
	Type               string     `json:"type"`
	Source             string     `json:"source"`
	Version            string     `json:"version"`
	ValuesFile         string     `json:"valuesFile"`
	Overrides          values.Map `json:"overrides"`
	DependencyRefs     []string   `json:"dependencyRefs"`
	ManifestFiles      []string   `json:"manifestFiles"`
	Tag                any        `json:"tag"`
	Path               any        `json:"path"`
	Patches            any        `json:"patches"`
	Cleanup            any        `json:"cleanup"`
	ExpectedResources  any        `json:"expectedResources"`
	HealthCheckAsserts any        `json:"healthCheckAsserts"`
}

func (r *Registry) loadNVIDIA(src source, doc yamlfile.Document, l *loaded) error {
	var file recipeResult
	if err := doc.Decode(&file); err != nil {
		return err
	}
	l.name = "nvidia-aicr"
	l.warnings.ignore(map[string]bool{"constraints": file.Constraints != nil, "validation": file.Validation != nil})
	position := func(ref nvidiaRef) int {
		if i := slices.Index(file.DeploymentOrder, ref.Name); i >= 0 {
			return i
		}
		return len(file.DeploymentOrder)
	}
	slices.SortStableFunc(file.ComponentRefs, func(a, b nvidiaRef) int { return position(a) - position(b) })
	for _, ref := range file.ComponentRefs {
		if slices.ContainsFunc(l.drafts, func(d draft) bool { return d.entry.Name == ref.Name }) {
			return fmt.Errorf("%s: the component %s is listed twice; keep one", src.path, ref.Name)
		}
		d, err := r.nvidiaDraft(ref, filepath.Dir(src.path), l)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", src.path, ref.Name, err)
		}
		l.drafts = append(l.drafts, d)
	}
	return nil
}

func (r *Registry) nvidiaDraft(ref nvidiaRef, dir string, l *loaded) (draft, error) {
	e, err := r.find(ref.Name)
	if err != nil {
		l.warnings.notRegistered = append(l.warnings.notRegistered, ref.Name)
	}
	e.Name = ref.Name
	e.dir = cmp.Or(e.dir, dir) // a built-in entry then carries NVIDIA's values too
	e.Helm.DefaultRepository = cmp.Or(ref.Source, e.Helm.DefaultRepository)
	d := draft{entry: e, namespace: ref.Namespace, dependsOn: ref.DependencyRefs, parameters: map[string]string{}}
	if e.Helm.DefaultRepository != "" {
		d.version = ref.Version
		d.entry.Helm.DefaultChart = cmp.Or(ref.Chart, e.Helm.DefaultChart)
	}
	if strings.EqualFold(ref.Type, "Kustomize") {
		d.entry.Kustomize = true
	}
	if err := d.entry.validName(); err != nil {
		return d, err
	}
	// Patches would change what is installed, so the warning says whose they are.
	l.warnings.ignore(map[string]bool{
		"patches of " + ref.Name: ref.Patches != nil, "cleanup": ref.Cleanup != nil, "tag": ref.Tag != nil, "path": ref.Path != nil,
		"expectedResources": ref.ExpectedResources != nil, "healthCheckAsserts": ref.HealthCheckAsserts != nil,
	})
	dirs := []string{dir, filepath.Join(dir, "recipes")}
	if i := slices.IndexFunc(r.entries, func(e entry) bool { return e.dir != "" }); i >= 0 {
		dirs = append(dirs, r.entries[i].dir)
	}
	if ref.ValuesFile != "" {
		file, err := findIn(dirs, ref.ValuesFile)
		if err != nil {
			return d, err
		}
		// NVIDIA's AICR lays a values file over the component's values.yaml, where there is one.
		layers := []source{file}
		if base, err := findIn(dirs, "components/"+ref.Name+"/values.yaml"); err == nil && base != file {
			layers = []source{base, file}
		}
		for _, layer := range layers {
			v, err := layer.values()
			if err != nil {
				return d, err
			}
			d.values = values.Merge(d.values, v)
		}
	}
	d.values = values.Merge(d.values, ref.Overrides)
	d.off = d.values["enabled"] == false
	for _, refusal := range e.NodeScheduling.Refused {
		if _, set := values.Get(d.values, refusal.Path); set && refusal.Unless == nil {
			values.Delete(d.values, refusal.Path)
			l.warnings.texts = append(l.warnings.texts, fmt.Sprintf("%s:%s is left out: %s", ref.Name, refusal.Path, refusal.Reason))
		}
	}
	return d, d.renderManifests(ref.ManifestFiles, dirs, l)
}

func findIn(dirs []string, name string) (source, error) {
	for _, dir := range dirs {
		if _, err := os.Stat(relativeTo(dir, name)); err == nil {
			return source{path: relativeTo(dir, name)}, nil
		}
	}
	return source{}, hint.Errorf("cannot find %s in %s", name, strings.Join(dirs, " or ")).
		WithHint("put NVIDIA's recipes/components folder beside the recipe or the --registry file, or remove that line from the recipe")
}
