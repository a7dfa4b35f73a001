package site

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
)

// checkDisabled refuses to disable what is not optional, or what the site still has entries for. Its aliases must be resolved.
func checkDisabled(index bundle.Index, s Site) error {
	for _, name := range s.Disabled {
		c, err := index.Component(name)
		if err != nil {
			return hint.Errorf("--disable %s: %w", name, err).WithHint("if it has left the bundle, drop the entry with --disable %s-", name)
		}
		if !c.Optional {
			refusal := hint.Errorf("--disable %s: the bundle's recipe does not mark it as optional", name)
			if optional := bundlefiles.Optional(index); len(optional) > 0 {
				refusal = refusal.WithHint("these are optional: %s", strings.Join(optional, ", "))
			}
			return refusal.WithHint("give it optional: true in the recipe and build the bundle again, or keep it with --disable %s-", name)
		}
		for _, entry := range s.componentEntries() {
			if entry.component == name {
				return hint.Errorf("%s is disabled, so the site's %s for it would have no effect", name, entry.field).WithHint("%s", entry.undo)
			}
		}
	}
	if !slices.ContainsFunc(index.Components, func(c bundle.Component) bool { return !slices.Contains(s.Disabled, c.Name) }) {
		return hint.Errorf("the site disables every component of the bundle").WithHint("to remove the stack, run aicr uninstall")
	}
	return nil
}
