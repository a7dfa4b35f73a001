package node

import (
	"path"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/recipes"
)

// Table returns a function that reads one of the built-in tables in recipes/nodes, once.
func Table[T any](name string) func() T { return yamlfile.Embedded[T](recipes.Files, "nodes/"+name) }

// globs are shell patterns.
type globs []string

func (g globs) match(text string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		if !strings.ContainsAny(pattern, "*[") {
			return pattern == text
		}
		matches, _ := path.Match(pattern, text) // a test checks the patterns
		return matches
	})
}
