package recipe

import "slices"

// BuiltinComponent returns the built-in registry's entry for a component of a bundle, which says more than a bundle carries.
// It returns nil for a user's own component, even one of the same name.
func BuiltinComponent(name string, aliases []string, chart Chart) (*Component, error) {
	r := builtinRegistry()
	i := slices.IndexFunc(r.entries, func(e entry) bool { return e.Name == name })
	if i < 0 {
		return nil, nil
	}
	builtin, err := r.component(draft{entry: r.entries[i], version: chart.Version})
	if err != nil || builtin.Chart.Name != chart.Name || !slices.Equal(builtin.Aliases, aliases) {
		return nil, err
	}
	return &builtin, nil
}
