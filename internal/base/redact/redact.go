// Package redact keeps passwords, tokens and keys out of reports.
package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// Hidden replaces a secret.
const Hidden = "(hidden)"

var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|pass$|pwd$|secret|token|credential|authorization|webhook(.?url)?$|api.?url|dsn$|` +
		`(?-i:^KEY$)|[a-z0-9][._-]key$|` +
		`(api|access|private|license|signing|encryption|routing|service|auth|tls|client|account)[._-]?key`)
	// holder picks the maps whose every entry is a secret, whatever its own key. A subchart like external-secrets is none.
	holder = regexp.MustCompile(`(?i)(secret|(^|[^-])secrets|credentials|secure\w*|^stringData)$`)
	// reference picks the names that point at a secret and do not hold one.
	reference = regexp.MustCompile(`(?i)(name|ref|file|path|secrets|imagepullsecret|enabled|namespace|automount.*)$|^existing|passwordkey$`)
	// inText finds credentials inside a longer text. Each alternative captures the secret alone.
	inText = regexp.MustCompile(`(?is)` + strings.Join([]string{
		`://[^\s/:@]*:((?:\d*[^\d\s/"][^\s"]*|/[^\s"]*|\d+))@`, // a URL's password, which is not a port before a path
		`://([^\s/:@]{16,})@`, // a token in a URL's place for the user
		`\w:([^\s"]+)@(?:tcp|unix)\(`,
		`://(?:hooks\.slack\.com|discord\.com/api/webhooks|[\w.-]+\.webhook\.office\.com)/([^\s"]+)`,
		`-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END`,
		`(?:\bBearer|authorization"?[ \t]*[:=][ \t]*"?\w+) +([^\s"]+)`,
		`(?:passw(?:or)?d|secret|token|(?:api|license|access).?key)"?[ \t]*[:=][ \t]*"?([^\s",]+)`,
	}, "|"))
)

// IsName reports whether a key or variable with this name is likely to hold a secret.
func IsName(name string) bool { return secretName.MatchString(name) && !reference.MatchString(name) }

// Mask returns a copy of v, which stands at path, with each likely secret replaced by Hidden.
func Mask(path values.Path, v any) any {
	return Replace(path, v, func(string) string { return Hidden })
}

// Replace returns a copy of v, which stands at path, with each likely secret passed through f.
// It takes a secret by its key, by an environment variable's name, or by its look.
func Replace(path values.Path, v any, f func(secret string) string) any {
	return replace(path, v, func(_ values.Path, secret string) string { return f(secret) })
}

// replaceFunc returns what takes the place of the secret at path.
type replaceFunc func(path values.Path, secret string) string

func replace(path values.Path, v any, f replaceFunc) any {
	switch v := v.(type) {
	case values.Map:
		out := make(values.Map, len(v))
		for key, item := range v {
			at := path.Child(key)
			if name, _ := v["name"].(string); key == "value" && IsName(name) {
				at = path.Child(name)
			}
			if data, isMap := item.(values.Map); isMap && key == "data" && v["kind"] == "Secret" {
				out[key] = replaceAll(at, data, f)
			} else {
				out[key] = replace(at, item, f)
			}
		}
		return out
	case []any:
		return replaceInList(path, v, f)
	case string:
		if v != "" && isSecretPath(path) {
			return f(path, v)
		}
		return replaceInText(v, func(secret string) string { return f(path, secret) })
	case int64, float64, json.Number:
		if isSecretPath(path) {
			return f(path, string(values.JSON(v)))
		}
	}
	return v
}

func replaceAll(path values.Path, data values.Map, f replaceFunc) values.Map {
	out := make(values.Map, len(data))
	for key, item := range data {
		out[key] = values.MapStrings(item, func(secret string) string { return f(path.Child(key), secret) })
	}
	return out
}

// isSecretPath reports whether the value at path is a secret by its own key, or by that of a map above it.
func isSecretPath(path values.Path) bool {
	if len(path) == 0 {
		return false
	}
	last := path[len(path)-1]
	if strings.HasPrefix(path[0], "Secret/") { // a manifest, whose kind and labels are no secret
		return len(path) > 1 && (path[1] == "data" || path[1] == "stringData")
	}
	if IsName(last) {
		return true
	}
	return slices.ContainsFunc(path[:len(path)-1], func(parent string) bool {
		if parent == "stringData" {
			return true
		}
		return holder.MatchString(parent) && last != "key" && !reference.MatchString(last)
	})
}

// replaceInList also reads list as arguments, which give a secret after its flag, or in one word with it.
func replaceInList(path values.Path, list []any, f replaceFunc) []any {
	out := make([]any, len(list))
	previous := ""
	for i, item := range list {
		text, _ := item.(string)
		flag, value, _ := strings.Cut(text, "=")
		switch {
		case isSecretFlag(previous) && text != "" && !strings.HasPrefix(text, "-"):
			out[i] = f(path, text)
		case value != "" && isSecretFlag(flag):
			out[i] = flag + "=" + f(path, value)
		default:
			out[i] = replace(path, item, f)
		}
		previous = text
	}
	return out
}

func isSecretFlag(s string) bool {
	return strings.HasPrefix(s, "-") && !strings.Contains(s, "=") && IsName(s)
}

func replaceInText(text string, f func(string) string) string {
	if !strings.ContainsAny(text, ":=- ") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range inText.FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			start := match[group]
			end := match[group+1]
			if start >= 0 {
				out.WriteString(text[done:start] + f(text[start:end]))
				done = end
			}
		}
	}
	return out.String() + text[done:]
}
