package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/platform"
)

// Recipe is a resolved recipe.
type Recipe struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Dynamic is what every bundle of it leaves open, as in bundler.Options.
	Dynamic []string `json:"dynamic,omitempty"`
	// Components are in the order of installation.
	Components []Component `json:"components"`
	// Warnings name what the files asked for and aicr does not do.
	Warnings []string `json:"warnings,omitempty"`

	// Platforms are those of the registry file.
	Platforms platform.Catalog `json:"-"`
}

// Component is a registry entry with a recipe's choices applied.
type Component struct {
	Name      string   `json:"name"`
	Aliases   []string `json:"aliases,omitempty"`
	Namespace string   `json:"namespace"`
	// Chart is the zero Chart for a component of manifests alone.
	Chart     Chart    `json:"chart,omitzero"`
	DependsOn []string `json:"dependsOn,omitempty"`
	// Optional lets a site disable the component.
	Optional bool `json:"optional,omitempty"`
	// Values are the Helm values, and each manifest under its KIND/NAME.
	Values map[string]any `json:"values,omitempty"`
	// Manifests are the keys of Values that hold a manifest, in the order of applying.
	Manifests       []string          `json:"manifests,omitempty"`
	LabelParameters map[string]string `json:"labelParameters,omitempty"`

	// Traits are what the registry says beyond the chart.
	Traits componentspec.Traits `json:"-"`
}

// Chart names one version of a Helm chart.
type Chart = componentspec.Chart

// defaultTimeout is twice Flux's own, which a slow image pull can use up.
const defaultTimeout = 10 * time.Minute

func (r *Registry) resolve(l loaded) (*Recipe, error) {
	if len(validation.IsDNS1123Label(l.name)) > 0 {
		return nil, fmt.Errorf("invalid recipe name %q: give the recipe a name of lower-case letters, digits and '-'", l.name)
	}
	out := &Recipe{Name: l.name, Description: l.description, Dynamic: l.dynamic, Platforms: r.platforms}
	enabled := map[string]bool{}
	for _, d := range l.drafts {
		enabled[d.entry.Name] = !d.off
	}
	for _, d := range l.drafts {
		if d.off {
			continue
		}
		c, err := r.component(d)
		if err == nil {
			c.DependsOn, err = r.dependencies(d, enabled)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.entry.Name, err)
		}
		out.Components = append(out.Components, c)
		l.warnings.ignoreIn(d.entry)
	}
	if len(out.Components) == 0 {
		return nil, errors.New("the recipe has no component: list one under components, or add \"extends: default\"")
	}
	for _, d := range l.drafts {
		l.warnings.texts = append(l.warnings.texts, leftBehind(d.entry, out.Components)...)
	}
	out.Warnings = l.warnings.lines()
	var err error
	out.Components, err = inOrder(out.Components)
	return out, err
}

// leftBehind words each value that still names a Service in the namespace that a recipe moved e out of.
func leftBehind(e entry, components []Component) (warnings []string) {
	usual := e.Helm.DefaultNamespace
	moved := slices.IndexFunc(components, func(c Component) bool { return c.Name == e.Name && c.Namespace != usual })
	if usual == "" || moved < 0 {
		return nil
	}
	for _, c := range components {
		values.Visit(c.Values, func(p values.Path, v any) {
			if text, _ := v.(string); strings.Contains(text, "."+usual+".svc") {
				warnings = append(warnings, fmt.Sprintf("%s:%s names a Service in %s, and the recipe moves %s from there to %s; "+
					"if it is that component's, change the value in the recipe too",
					c.Name, p, usual, e.Name, components[moved].Namespace))
			}
		})
	}
	return warnings
}

// dependencies leaves out those that a recipe turned off.
func (r *Registry) dependencies(d draft, enabled map[string]bool) ([]string, error) {
	var out []string
	for _, name := range d.dependsOn {
		if _, listed := enabled[name]; !listed {
			if e, err := r.find(name); err == nil {
				name = e.Name
			}
		}
		on, listed := enabled[name]
		if !listed {
			unknown := suggest.Unknown("component", name, slices.Collect(maps.Keys(enabled)))
			return nil, fmt.Errorf("it depends on a component that the recipe lacks: %w", unknown)
		}
		if on {
			out = append(out, name)
		}
	}
	slices.Sort(out)
	return slices.Compact(out), nil
}

func (r *Registry) component(d draft) (Component, error) {
	e := d.entry
	c := Component{
		Name:            e.Name,
		Aliases:         e.ValueOverrideKeys,
		Namespace:       d.targetNamespace(),
		LabelParameters: d.parameters,
		Optional:        d.optional,
	}
	if len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		return c, fmt.Errorf("invalid namespace %q: use lower-case letters, digits and '-'", c.Namespace)
	}
	if e.Kustomize != nil {
		return c, hint.Errorf("it is a Kustomize component, which aicr cannot install").
			WithHint("build it with kustomize, and list the result under manifests")
	}
	if e.Helm.DefaultRepository != "" || e.Helm.DefaultChart != "" || d.version != "" {
		c.Chart = Chart{
			Repository: strings.TrimRight(e.Helm.DefaultRepository, "/"),
			Name:       cmp.Or(e.Helm.chartName(), e.Name),
			Version:    cmp.Or(r.versions[e.Name], d.version, e.Helm.DefaultVersion),
		}
		c.Chart.PlainVersion = e.PlainVersion
		if c.Chart.Version == "" && c.Chart.Name == e.known.Name { // NVIDIA's registry leaves some versions to its recipes
			c.Chart.Version = e.known.Version
		}
		if err := c.Chart.Validate(); err != nil {
			return c, err
		}
	}
	c.Traits = componentspec.Traits{
		Rules:                    e.NodeScheduling.rules(c.Chart.Version),
		Timeout:                  cmp.Or(time.Duration(e.Helm.Timeout), defaultTimeout),
		DisableWait:              e.Helm.DisableWait,
		RetryInstallSoon:         e.Helm.DisableWait, // Flux then does not wait for the chart's CRDs either
		DisableOpenAPIValidation: e.Helm.DisableOpenAPIValidation,
		HostAccess:               e.HostAccess,
		CriticalPriority:         e.CriticalPriority,
		Singleton:                e.Singleton,
		ProvenVersions:           e.Helm.ProvenVersions,
		NodeCountPaths:           e.NodeScheduling.NodeCountPaths,
		Switches:                 e.NodeScheduling.Switches,
		Images:                   e.Images.at(c.Chart.Version),
		GPUClient:                d.gpuClient,
		FromNVIDIA:               e.dir != "",
		Known:                    e.known,
		Dead:                     e.dead,
	}
	c.Traits.WildcardOverrides = c.Traits.FindWildcardOverrides(e.Values)
	objects := values.Map{}
	for _, o := range d.objects {
		o = o.Copy()
		o.DefaultNamespace(c.Namespace)
		for _, subject := range o.Items("subjects") {
			if subject.Kind() == "ServiceAccount" && subject["namespace"] == nil {
				subject["namespace"] = cmp.Or(o.Ref().Namespace, c.Namespace)
			}
		}
		objects[o.Key()] = values.Map(o)
		c.Manifests = append(c.Manifests, o.Key())
		if i := slices.IndexFunc(r.objects, func(k objectKind) bool { return k.Kind == o.Kind() }); i >= 0 {
			r.objects[i].register(&c.Traits, o.Key())
		}
	}
	c.Values = values.Merge(objects, e.Values, d.values)
	return c, nil
}

// inOrder puts each component after its dependencies, and otherwise keeps the recipe's order.
func inOrder(components []Component) ([]Component, error) {
	byName := map[string]Component{}
	for _, c := range components {
		byName[c.Name] = c
	}
	var out []Component
	done := map[string]bool{}
	var place func(name string, waiting []string) error
	place = func(name string, waiting []string) error {
		if done[name] {
			return nil
		}
		if i := slices.Index(waiting, name); i >= 0 {
			return fmt.Errorf("dependsOn runs in a circle, %s -> %s: remove one of these", strings.Join(waiting[i:], " -> "), name)
		}
		for _, dependency := range byName[name].DependsOn {
			if err := place(dependency, append(waiting, name)); err != nil {
				return err
			}
		}
		done[name] = true
		out = append(out, byName[name])
		return nil
	}
	for _, c := range components {
		if err := place(c.Name, nil); err != nil {
			return nil, err
		}
	}
	return out, nil
}
