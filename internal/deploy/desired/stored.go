package desired

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/pkg/site"
)

// Requires lists what a reader of a record or an export must know in order to read s.
func Requires(s site.Site) (list requires.List) {
	add := func(entry string, used bool) {
		if used {
			list = append(list, entry)
		}
	}
	add(requires.RunAs, s.Flux.RunAs != "")
	add(requires.LiteralSecrets, s.Flux.LiteralSecrets)
	add(requires.TolerationLists, len(s.TolerationLists) > 0)
	add(requires.Platform, s.Platform != "")
	add(requires.Enforce, s.Enforce)
	add(requires.Drivers, len(s.Drivers) > 0)
	add(requires.Sharing, len(s.Sharing) > 0)
	add(requires.Disabled, len(s.Disabled) > 0)
	add(requires.SecretValues, len(s.SecretValues) > 0)
	add(requires.AllowSecrets, len(s.AllowSecrets) > 0)
	add(requires.Images, s.Images != site.Images{})
	add(requires.Verify, s.Verify != site.Signer{})
	add(requires.Test, s.Test != nil)
	add(requires.ReleaseNames, len(s.ReleaseNames) > 0)
	return list
}

// checkStorable refuses a site that aicr could write to a record or an export, and then not read.
func checkStorable(s site.Site) error {
	const (
		maxDepth = values.MaxDepth - 3 // an export's state has the values under site.values.COMPONENT
		// The rest of that state needs room too.
		maxSize  = yamlfile.MaxSize * 9 / 10
		maxItems = yamlfile.MaxItems * 9 / 10
	)
	for _, component := range slices.Sorted(maps.Keys(s.Values)) {
		if values.Depth(s.Values[component]) > maxDepth {
			return fmt.Errorf("the site's values for %s are nested more than %d levels deep, which aicr cannot store: flatten them",
				component, maxDepth)
		}
	}
	if data := yamlfile.Marshal(map[string]site.Site{"site": s}); len(data) > maxSize || yamlfile.Items(data) > maxItems {
		return hint.Errorf("the site is too large to store: the limits are %d KiB, and %d lines and commas", maxSize>>10, maxItems).
			WithHint("move large values into the bundle")
	}
	return nil
}
