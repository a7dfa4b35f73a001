// Package redact keeps passwords, tokens and keys out of reports.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// Hidden replaces a secret.
const Hidden = "(hidden)"

const (
	// plainSecretWord matches the words that name a secret even in the middle of a text.
	plainSecretWord = `passw(?:or)?d|passphrase|bindpw|secret|token|credentials?|dockerconfigjson|` +
		`(?:api|access|private|license|signing|encryption|routing|service|auth|tls|client|account|secret|master|ssh|ngc)[._-]?key`
	// secretWord matches the words that a secret's key, variable or flag ends in.
	secretWord = plainSecretWord + `|pass$|pwd$|authorization|webhook(?:.?url)?$|api.?url|dsn$|(?-i:^KEY$)|[a-z0-9][._-]key$`
)

var (
	secretName = lazyRegexp(`(?i)passw|` + secretWord)
	// holder picks the maps whose every entry is a secret, whatever its own key. A subchart like external-secrets is none.
	holder = lazyRegexp(`(?i)(secret|(^|[^-])secrets|credentials|secure\w*|^stringData)$`)
	// reference picks the names that point at a secret and do not hold one.
	reference = lazyRegexp(`(?i)(name|ref|file|path|secrets|imagepullsecret|enabled|namespace|automount.*)$|^existing|passwordkey$`)
)

// IsName reports whether a key or variable with this name is likely to hold a secret.
func IsName(name string) bool {
	return hasClue(name) && secretName().MatchString(name) && !reference().MatchString(name)
}

// Mask returns a copy of v, which stands at path, with each likely secret replaced by Hidden.
func Mask(path values.Path, v any) any {
	return Replace(path, v, func(string) string { return Hidden })
}

// Replace returns a copy of v, which stands at path, with each likely secret passed through f.
// It takes a secret by its key, by an environment variable's name, or by its look.
func Replace(path values.Path, v any, f func(secret string) string) any {
	return replace(path, v, func(m match) string { return f(m.text) })
}

// match is a text that may be a secret.
type match struct {
	// path has no list's index, and ends in a variable's name where that stands for the key "value".
	path values.Path
	// name is the key, variable or flag that suggests a secret. It is "" for a Secret's data, and where the text itself shows it.
	name string
	text string
}

// replaceFunc returns what takes the place of a match.
type replaceFunc func(match) string

func replace(path values.Path, v any, f replaceFunc) any {
	switch v := v.(type) {
	case values.Map:
		out := make(values.Map, len(v))
		for key, item := range v {
			at := path.Child(key)
			if name, _ := v["name"].(string); key == "value" && IsName(name) {
				at = path.Child(name)
			}
			if data, isMap := item.(values.Map); isMap && (key == "stringData" || key == "data" && v["kind"] == "Secret") {
				out[key] = replaceAll(at, data, f)
			} else {
				out[key] = replace(at, item, f)
			}
		}
		return out
	case []any:
		return replaceInList(path, v, f)
	case string:
		switch {
		case v != "" && isSecretPath(path):
			return f(match{path: path, name: path[len(path)-1], text: v})
		case isEncodedKey(v):
			return f(match{path: path, text: v})
		}
		return replaceInManifests(path, v, f)
	case int64, float64, json.Number:
		if isSecretPath(path) {
			return f(match{path: path, name: path[len(path)-1], text: string(values.JSON(v))})
		}
	}
	return v
}

func replaceAll(path values.Path, data values.Map, f replaceFunc) values.Map {
	out := make(values.Map, len(data))
	for key, item := range data {
		switch item.(type) {
		case int64, float64, json.Number:
			item = string(values.JSON(item))
		}
		out[key] = values.MapStrings(item, func(text string) string { return f(match{path: path.Child(key), text: text}) })
	}
	return out
}

// isEncodedKey reports whether text is a private key's PEM in base64.
func isEncodedKey(text string) bool {
	if !strings.HasPrefix(text, "LS0tLS1CRUdJTi") { // "-----BEGIN"
		return false
	}
	plain, _ := base64.StdEncoding.DecodeString(text) // what decodes before an error is enough
	return strings.Contains(string(plain), "PRIVATE KEY")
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
		return hasClue(parent) && holder().MatchString(parent) && last != "key" && !reference().MatchString(last)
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
			out[i] = f(match{path: path, name: previous, text: text})
		case value != "" && isSecretFlag(flag):
			out[i] = flag + "=" + f(match{path: path, name: flag, text: value})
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
