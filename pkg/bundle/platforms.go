package bundle

import (
	"fmt"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/platform"
)

// Charts lists the components that have a chart, as a catalog of platforms takes them.
func (x Index) Charts() (releases []platform.Component) {
	for _, c := range x.Components {
		if c.HasChart() {
			releases = append(releases, platform.Component{Name: c.Name, Chart: c.Chart.Name})
		}
	}
	return releases
}

// validatePlatforms refuses a platform whose values Flux would not take from a site.
func (x Index) validatePlatforms() error {
	if err := x.Catalog.Validate(); err != nil {
		return err
	}
	if x.Platform != "" {
		_, err := x.Catalog.Choose(x.Platform)
		return err
	}
	for _, c := range x.Components {
		for _, path := range x.Catalog.Paths(c.Name) {
			if !values.Covered(c.Placeholders, path) {
				return fmt.Errorf("a platform sets %s:%s, which is not a placeholder; build the bundle again", c.Name, path)
			}
		}
	}
	return nil
}
