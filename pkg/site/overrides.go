package site

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

// checkWildcardOverrides refuses a built-in component whose values have lost a list that overrides its chart's wildcard.
// bundle.yaml does not say which lists those are, and a stored bundle may lack one, so the built-in registry is asked.
func checkWildcardOverrides(c bundle.Component, tree values.Map) error {
	inDoubt := slices.ContainsFunc(c.Scheduling.Tolerations, func(t componentspec.TolerationPath) bool {
		return t.Base == nil && len(values.At[[]any](tree, t.Path...)) == 0
	})
	if !inDoubt {
		return nil
	}
	builtin, err := recipe.BuiltinComponent(c.Name, c.Aliases, c.Chart)
	if builtin == nil {
		return err
	}
	return c.Scheduling.CheckWildcardOverrides(c.Name, tree, builtin.Traits.WildcardOverrides)
}
