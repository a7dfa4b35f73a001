package recipe

import (
	"fmt"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/recipes"
)

const platformsFile = "platforms.yaml"

var builtinPlatforms = yamlfile.Embedded[platform.Catalog](recipes.Files, platformsFile)

// BuiltinPlatforms returns those of recipes/platforms.yaml. Treat the result as read-only.
func BuiltinPlatforms() platform.Catalog { return builtinPlatforms() }

// OwnPlatforms returns those of the user's file.
func (r *Registry) OwnPlatforms() platform.Catalog { return r.platforms }

// addPlatforms takes the platforms of the user's file, with each component under its own name.
func (r *Registry) addPlatforms(list []platform.Platform) error {
	r.platforms.Platforms = list
	for _, p := range list {
		for _, layer := range append([]platform.Values{p.Values}, p.Alternatives...) {
			for _, name := range layer.Components() {
				e, err := r.find(name)
				if err != nil {
					return fmt.Errorf("the platform %s: %w", p.Name, err)
				}
				if e.Helm.DefaultRepository == "" {
					return fmt.Errorf("the platform %s: %s has no chart, so values have no effect there: remove them", p.Name, e.Name)
				}
				if e.Name != name {
					layer[e.Name] = values.Merge(layer[e.Name], layer[name])
					delete(layer, name)
				}
			}
		}
	}
	return r.platforms.Validate()
}
