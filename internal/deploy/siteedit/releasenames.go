package siteedit

import (
	"maps"
	"slices"

	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

// WithReleaseNames returns s with each of names for whose component it has none. Helm cannot rename a release,
// so leaving a name out must never drop it.
func WithReleaseNames(s site.Site, names map[string]string) site.Site {
	all := map[string]string{}
	maps.Copy(all, names)
	maps.Copy(all, s.ReleaseNames)
	s.ReleaseNames = all
	return s
}

// withoutDeparted drops from a stored site the names of the releases that have left the bundle.
func withoutDeparted(s site.Site, b *bundle.Bundle) site.Site {
	s.ReleaseNames = maps.Clone(s.ReleaseNames)
	maps.DeleteFunc(s.ReleaseNames, func(name, _ string) bool {
		c, err := b.Component(name)
		return err != nil || !c.HasChart()
	})
	return s
}

func releaseNameEntries(s site.Site) (entries []Entry) {
	for _, component := range slices.Sorted(maps.Keys(s.ReleaseNames)) {
		entries = append(entries, Entry{Flag: "releaseNames", Value: component + "=" + s.ReleaseNames[component]})
	}
	return entries
}
