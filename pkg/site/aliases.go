package site

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/bundle"
)

// ResolveAliases renames, in place, each component that the site calls by an alias.
// Where the site uses two names for one component, what it has under the alias wins.
func (s Site) ResolveAliases(index bundle.Index) {
	resolveKeys(index, s.Values, func(own, aliased map[string]any) map[string]any { return values.Merge(own, aliased) })
	resolveKeys(index, s.DeploySelectors, func(_, aliased string) string { return aliased })
	resolveKeys(index, s.ReleaseNames, func(_, aliased string) string { return aliased })
	resolveKeys(index, s.TolerationLists, union)
	resolveKeys(index, s.SecretValues, union)
	for i, text := range s.AllowSecrets {
		if component, path, ok := values.CutComponent(text); ok {
			s.AllowSecrets[i] = index.NameOf(component) + ":" + path
		}
	}
	for _, names := range [][]string{s.GPUClients, s.Disabled} {
		for i, name := range names {
			names[i] = index.NameOf(name)
		}
	}
}

func union[T any](own, aliased map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, own)
	maps.Copy(both, aliased)
	return both
}

func resolveKeys[T any](index bundle.Index, byComponent map[string]T, combine func(own, aliased T) T) {
	for _, key := range slices.Sorted(maps.Keys(byComponent)) {
		if name := index.NameOf(key); name != key {
			byComponent[name] = combine(byComponent[name], byComponent[key])
			delete(byComponent, key)
		}
	}
}
