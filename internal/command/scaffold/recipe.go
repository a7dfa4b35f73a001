package scaffold

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/recipe"
)

// recipeFile is as much of a recipe as init writes.
type recipeFile struct {
	yamlfile.Header
	Name       string      `json:"name"`
	Dynamic    []string    `json:"dynamic"`
	Components []component `json:"components"`
}

type component struct {
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Namespace string   `json:"namespace,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
	Optional  bool     `json:"optional,omitempty"`
}

// draftRecipe has each component that runs in any cluster. Where none does, it has the GPU Operator.
func draftRecipe(registry *recipe.Registry, known []recipe.Component, clusters []*cluster) (*recipeFile, error) {
	draft := &recipeFile{Header: yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Recipe"}, Name: "fleet", Dynamic: []string{"all"}}
	isEmptyFleet := !slices.ContainsFunc(clusters, func(c *cluster) bool { return len(c.running) > 0 })
	for _, k := range known {
		var versions, namespaces []string
		for _, c := range clusters {
			if r := c.running[k.Name]; r != nil {
				versions = append(versions, cmp.Or(r.Chart.Metadata.Version, k.Chart.Version))
				namespaces = append(namespaces, r.Namespace)
			}
		}
		isOperator := gpuoperator.IsOperator(k.Name, k.Chart.Name)
		switch {
		case len(versions) > 0:
			found := component{Name: k.Name, Version: newest(versions), Optional: !isOperator && len(versions) < len(clusters)}
			if namespace := commonest(namespaces); namespace != k.Namespace {
				found.Namespace = namespace
			}
			draft.Components = append(draft.Components, found)
		case isEmptyFleet && isOperator:
			draft.Components = append(draft.Components, component{Name: k.Name, Version: k.Chart.Version})
		}
	}
	return draft, draft.addDependencies(registry)
}

// newest picks among versions that differ, since a chart can be upgraded and often not downgraded.
func newest(versions []string) string {
	return slices.MaxFunc(versions, func(a, b string) int {
		first, firstErr := semver.NewVersion(a)
		second, secondErr := semver.NewVersion(b)
		if firstErr != nil || secondErr != nil {
			return cmp.Compare(a, b)
		}
		return first.Compare(second)
	})
}

// commonest returns the first of the texts that are there most often.
func commonest(texts []string) string {
	counts := map[string]int{}
	for _, text := range texts {
		counts[text]++
	}
	return slices.MaxFunc(texts, func(a, b string) int { return counts[a] - counts[b] })
}

// addDependencies gives the components the order that they have in the built-in recipes, for a cluster that joins later.
func (r *recipeFile) addDependencies(registry *recipe.Registry) error {
	indexOf := func(name string) int {
		return slices.IndexFunc(r.Components, func(c component) bool { return c.Name == name })
	}
	for _, name := range recipe.Builtin() {
		builtin, err := registry.Load(name)
		if err != nil {
			return err
		}
		for _, c := range builtin.Components {
			for _, needed := range c.DependsOn {
				if i := indexOf(c.Name); i >= 0 && indexOf(needed) >= 0 && !slices.Contains(r.Components[i].DependsOn, needed) {
					r.Components[i].DependsOn = append(r.Components[i].DependsOn, needed)
				}
			}
		}
	}
	return nil
}
