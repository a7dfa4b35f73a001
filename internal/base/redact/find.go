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
func each(tree values.Map, f func(path values.Path, secret string)) {
	replace(nil, tree, func(path values.Path, secret string) string {
		if secret != "" && !indirection.MatchString(secret) && !settingName.MatchString(path[len(path)-1]) &&
			!slices.ContainsFunc(path, values.IsTolerationsKey) {
			f(path, secret)
		}
		return secret
	})
}

// Paths returns where tree has a likely secret, sorted. A list's index is left out.
func Paths(tree values.Map) (paths []string) {
	each(tree, func(path values.Path, _ string) { paths = append(paths, path.String()) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// InClearFormat is the warning that a secret, by its name, is written to a place.
const InClearFormat = "%s looks like a secret, and is written in clear to %s; keep it in a Secret, and give the chart that Secret's name"
