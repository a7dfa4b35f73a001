package site

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
)

// normalizedLists copies a site's TolerationLists. It leaves each list as it is written, since any change restarts pods.
func normalizedLists(lists map[string]map[string][]corev1.Toleration) (out map[string]map[string][]corev1.Toleration, err error) {
	for component, byPath := range lists {
		for text, list := range byPath {
			path, err := values.ParsePath(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", component, err)
			}
			values.Put(&out, component, path, append([]corev1.Toleration{}, list...))
		}
	}
	return out, nil
}

// checkLists refuses a list for anything but an open toleration path.
func (f *filler) checkLists() error {
	for _, component := range slices.Sorted(maps.Keys(f.site.TolerationLists)) {
		for _, text := range slices.Sorted(maps.Keys(f.site.TolerationLists[component])) {
			name := component + ":" + text
			path := values.MustPath(text)
			c, err := f.bundle.Component(component)
			t, registered := c.Scheduling.TolerationAt(path)
			switch {
			case err != nil || !registered || !t.Path.Equal(path):
				return hint.Errorf("the site's tolerationLists has %s, which is not a toleration path of this bundle", name).
					WithHint("spell it as aicr inspect does, or drop the list with: --unset %s", report.Shell(name))
			case !values.Covered(c.Placeholders, path):
				message := "the site's toleration list for " + name + " has nowhere to go: this bundle has no placeholder there"
				f.noteBaked(message, "--unset "+report.Shell(name), dynamic(name))
			}
		}
	}
	return nil
}

// TolerationsAt returns the list that the site puts at a path, or nil where the bundle's stays in charge.
func (s Site) TolerationsAt(component string, t componentspec.TolerationPath, defaults values.Map) ([]any, error) {
	add := t.For(s.Accelerated, s.System)
	own, hasOwn := s.TolerationLists[component][t.Path.String()]
	if !hasOwn {
		return t.Extend(defaults, add)
	}
	list := values.From(own).([]any)
	tree := values.Map{}
	values.Set(tree, t.Path, list)
	if extended, err := t.Extend(tree, add); extended != nil || err != nil {
		return extended, err
	}
	return list, nil
}
