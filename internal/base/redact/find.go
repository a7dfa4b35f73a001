package redact

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
)

// filePath matches a file by its folder, by its lower case or by its ending, since base64 may begin with a slash too.
const filePath = `/(etc|var|run|opt|mnt)/\S*|\.{0,2}(/[a-z0-9_.-]+){2,}|[\w./-]*/[\w.-]+\.(json|ya?ml|pem|key|crt|txt)`

var (
	// settingName picks the keys that say how a secret is used, like tokenTTL.
	settingName = lazyRegexp(`(?i)(ttl|seconds|timeout|duration|interval|type|mode|policy|provider|length|audience|create)$`)
	// indirection picks the values that say where a secret is: a template, a variable or a file. A switch is none either.
	indirection = lazyRegexp(`^((?i:true|false)|{{.*}}|\$\{.*}|\$\(.*\)|\$__\w+\{.*}|\$[A-Z_]+|` + filePath + `)$`)
)

// each calls f for the likely secrets in tree, less the settings and references that Mask hides for safety.
// Those would be false alarms, and hiding them wherever they show would garble a report.
func each(tree values.Map, f func(match)) {
	var visit replaceFunc
	visit = func(m match) string {
		switch {
		case m.text == "", settingName().MatchString(m.name), slices.ContainsFunc(m.path, values.IsTolerationsKey):
		case indirection().MatchString(m.text): // a command or a template may have a secret in it
			replaceInText(m.path, m.text, visit)
		default:
			f(m)
		}
		return m.text
	}
	replace(nil, tree, visit)
}

// Paths returns where tree has what a report hides, sorted. A list's index is left out.
func Paths(tree values.Map) (paths []string) {
	each(tree, func(m match) { paths = append(paths, m.path.String()) })
	slices.Sort(paths)
	return slices.Compact(paths)
}
