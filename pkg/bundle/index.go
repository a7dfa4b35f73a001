package bundle

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/format/requires"
)

// Validate refuses an index that contradicts itself. A bundle that was read has passed it.
func (x Index) Validate() error {
	if len(validation.IsDNS1123Label(x.Name)) > 0 {
		return fmt.Errorf("invalid name %q; build the bundle again", x.Name)
	}
	var earlier []string
	for _, c := range x.Components {
		if err := c.Validate(); err != nil {
			return err
		}
		if slices.Contains(earlier, c.Name) {
			return fmt.Errorf("the component %s is listed twice; build the bundle again", c.Name)
		}
		for _, name := range c.DependsOn { // this rules out a circle too
			if !slices.Contains(earlier, name) {
				return fmt.Errorf("%s depends on %s, which is not among the components before it; build the bundle again", c.Name, name)
			}
		}
		earlier = append(earlier, c.Name)
	}
	return x.validatePlatforms()
}

// requires lists what a reader must know beyond the basic format, in order to read x.
func (x Index) requires() (list requires.List) {
	if slices.ContainsFunc(x.Components, func(c Component) bool { return c.Optional }) {
		list = append(list, requires.Optional)
	}
	if !x.Catalog.IsZero() {
		list = append(list, requires.Platform)
	}
	if slices.ContainsFunc(x.Components, func(c Component) bool { return !c.Images.IsZero() }) {
		list = append(list, requires.Images)
	}
	if slices.ContainsFunc(x.Components, func(c Component) bool { return c.Chart.IsLocked() }) {
		list = append(list, requires.Lock)
	}
	if slices.ContainsFunc(x.Components, func(c Component) bool { return c.Chart.PlainVersion }) {
		list = append(list, requires.PlainVersion)
	}
	return list
}
