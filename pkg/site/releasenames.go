package site

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
)

// ReleaseName returns the name of a component's Helm release.
func (s Site) ReleaseName(component string) string {
	return cmp.Or(s.ReleaseNames[component], component)
}

func normalizedReleaseNames(names map[string]string) (map[string]string, error) {
	for _, component := range slices.Sorted(maps.Keys(names)) {
		if name := names[component]; len(name) > helm.MaxReleaseName || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%s: %q is not a Helm release's name: use up to %d lower-case letters, digits, '-' and '.'",
				component, name, helm.MaxReleaseName)
		}
	}
	return union(names, nil), nil
}

// checkReleaseNames refuses a name for what has no release, and one release for two components. A disabled one may keep its name.
func checkReleaseNames(index bundle.Index, s Site) error {
	for _, name := range slices.Sorted(maps.Keys(s.ReleaseNames)) {
		c, err := index.Component(name)
		if err != nil || !c.HasChart() {
			return hint.Errorf("the site's releaseNames has %s, and the bundle has no such component with a chart", name).
				WithHint("correct or remove the entry")
		}
		for _, other := range index.Components {
			if other.Name != name && other.HasChart() && other.Namespace == c.Namespace && s.ReleaseName(other.Name) == s.ReleaseName(name) {
				return hint.Errorf("the site's releaseNames makes %s in %s the release of both %s and %s",
					s.ReleaseName(name), c.Namespace, name, other.Name).WithHint("give each its own")
			}
		}
	}
	return nil
}
