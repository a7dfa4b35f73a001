package redact

import (
	"regexp"
	"slices"

	"aicr.example/aicr/internal/base/values"
)

var (
	// settingName picks the keys that say how a secret is used, like tokenTTL.
	settingName = regexp.MustCompile(`(?i)(ttl|seconds|timeout|duration|interval|type|mode|policy|provider|length|audience|create)$`)
	// indirection picks the values that say where a secret is: a template, a variable or a file. A switch is none either.
	indirection = regexp.MustCompile(`^(?i:true|false|{{.*}}|\$\{.*}|\$\(.*\)|\$__\w+\{.*}|(?-i:\$[A-Z_]+)|/(etc|var|run|opt|mnt)/\S*)$`)
)

// each calls f for the likely secrets in tree, less the settings and references that Mask hides for safety.
// Those would be false alarms, and hiding them wherever they show would garble a report.
func each(tree values.Map, f func(match)) {
	replace(nil, tree, func(m match) string {
		if m.text != "" && !indirection.MatchString(m.text) && (m.name == "" || !settingName.MatchString(m.name)) &&
			!slices.ContainsFunc(m.path, values.IsTolerationsKey) {
			f(m)
		}
		return m.text
	})
}

// Paths returns where tree has what a report hides, sorted. A list's index is left out.
func Paths(tree values.Map) (paths []string) {
	each(tree, func(m match) { paths = append(paths, m.path.String()) })
	slices.Sort(paths)
	return slices.Compact(paths)
}
