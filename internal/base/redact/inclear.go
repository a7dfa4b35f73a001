package redact

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// Location is a component's value, and all that lies below it.
type Location struct {
	Component string
	Path      values.Path
}

// ParseLocation reads COMPONENT:PATH.
func ParseLocation(text string) (Location, error) {
	component, rest, ok := values.CutComponent(text)
	if !ok || strings.Contains(rest, "=") { // what follows a "=" may be the secret, so no error quotes it
		return Location{}, errors.New("write it as COMPONENT:PATH, with no value")
	}
	path, err := values.ParsePath(rest)
	return Location{Component: component, Path: path}, err
}

func (l Location) String() string { return fmt.Sprintf("%s:%s", l.Component, l.Path) }

// Covers reports whether other is l, or lies below it.
func (l Location) Covers(other Location) bool {
	return l.Component == other.Component && l.Path.Covers(other.Path)
}

// InClear is a secret that a value holds. One in a list has the list's location.
type InClear struct {
	Location
	text string
}

// Find returns the secrets in a component's values. Storing one is refused, so it takes less than a report hides:
// no Secret's name, no key of one, no setting and no plain address.
func Find(component string, tree values.Map) (found []InClear) {
	each(tree, func(m match) {
		if m.isSecret() {
			found = append(found, InClear{Location: Location{Component: component, Path: leafOf(tree, m.path)}, text: m.text})
		}
	})
	return found
}

// Unallowed returns, sorted, where found has a secret that is neither allowed, nor stored already in the same place.
func Unallowed(found, stored []InClear, allowed []Location) (locations []Location) {
	for _, secret := range found {
		isStored := slices.ContainsFunc(stored, func(other InClear) bool { return other.text == secret.text && other.Covers(secret.Location) })
		if !isStored && !slices.ContainsFunc(allowed, func(l Location) bool { return l.Covers(secret.Location) }) {
			locations = append(locations, secret.Location)
		}
	}
	slices.SortFunc(locations, func(a, b Location) int { return cmp.Compare(a.String(), b.String()) })
	return slices.CompactFunc(locations, func(a, b Location) bool { return a.String() == b.String() })
}

// HasAny reports whether one of the secrets lies at l, or below it.
func (l Location) HasAny(secrets []InClear) bool {
	return slices.ContainsFunc(secrets, func(secret InClear) bool { return l.Covers(secret.Location) })
}

// shortestRepeated keeps a password like "grafana" from being found in every name that has the word.
const shortestRepeated = 10

// Repeats reports whether any text in value has one of the secrets in it.
func Repeats(value any, secrets []InClear) (repeats bool) {
	values.MapStrings(value, func(text string) string {
		repeats = repeats || slices.ContainsFunc(secrets, func(secret InClear) bool {
			return len(secret.text) >= shortestRepeated && strings.Contains(text, secret.text)
		})
		return text
	})
	return repeats
}

// leafOf returns the value that holds a match's path.
func leafOf(tree values.Map, path values.Path) values.Path {
	for i, key := range path {
		value, exists := tree[key]
		if !exists { // a variable's name
			return path[:i].Child("value")
		}
		var isMap bool
		if tree, isMap = value.(values.Map); !isMap {
			return path[:i+1]
		}
	}
	return path
}

// blank matches words in angle brackets, like <your-token>, and a reference to a vault.
const blank = `<([a-z0-9 _./-]+|[A-Z0-9 _.-]+|[A-Za-z _.-]+|path:.*)>`

var (
	// endsInSecret picks the names that are a secret's own, unlike tokenizer or passwordLength.
	endsInSecret = lazyRegexp(`(?i)(` + secretWord + `)[._-]?(value|data|string|json|b64|base64|hash|\d+)?$`)
	// lookalike picks those that only end like one.
	lookalike = lazyRegexp(`(?i)(by|com)pass$|(label|taint|topology|annotation|selector|public|cache|sort|group|partition)` +
		`[._-]?key$|(pad|eos|bos|unk|stop|first|per|output)[._-]?token$|\w\.\w.*/|^checksum/`)
	// secretItself picks the names that end in "secret", and do not mean a Kubernetes Secret.
	secretItself = lazyRegexp(`(?i)(client|jwt|shared|cookie|signing|api|app|hmac|session|consumer|key|oauth2?|smtp.?auth)` +
		`[._-]?secret$`)
	// objectName is words that hyphens or dots join, as people name a Secret or one of its keys. A later one may be a hash.
	objectName = lazyRegexp(`^([a-z]+|[a-z0-9]{1,6}|` +
		`([a-z]+\d{0,2}[a-z]*|[a-z0-9]{1,6})([./-]([a-z]+\d{0,2}[a-z]*|[a-z0-9]{1,10}))+)$`)
	// keyName is the name of a Secret's key, like admin-password or AWS_ACCESS_KEY_ID.
	keyName = lazyRegexp(`(?i)^([a-z]+[._-])*(password|token|secret|key|credentials?|user(name)?|id|crt|pem|json|ya?ml|conf)$|` +
		`(?-i:^[a-z]+([A-Z][a-z]+)*(Password|Token|Secret|Key|Id|ID)$)`)
	// describes picks the entries beside a secret that are none.
	describes = lazyRegexp(`(?i)(user|id|host|port|url|uri|server|endpoint|region|email|database|kind|version|source|store|dir|` +
		`method|class|prefix|role|keys)$`)
	// placeholder is what a script, a template or a reader is to fill in, or no value at all.
	placeholder = lazyRegexp(`(?s)^['"\\]*(\$(__\w+)?[({].*[)}]|[^\n]*{{.*}}|%\(\w+\)|` +
		`(\$[A-Z_]+|` + blank + `|%s|[|>~][+-]?|null|none|\[]?|{}?|{\w+:|-|)['"\\\s]*$)`)
	// address picks the names whose value is a secret only as a URL.
	address = lazyRegexp(`(webhook|url)$`)
	// randomWord is the part of an address that makes it a secret.
	randomWord = lazyRegexp(`[/=][\w-]*[A-Za-z0-9]{20,}`)
	// oauthEndpoint picks the addresses whose random word is a tenant's ID.
	oauthEndpoint = lazyRegexp(`/(token|userinfo|authorize|introspect|keys)$`)
)

// isSecret tells a secret from the other matches.
func (m match) isSecret() bool {
	name := strings.ToLower(m.name)
	switch {
	case showsSecret(m.text):
		return true
	case placeholder().MatchString(m.text):
		return false
	case name == "":
		return true
	case lookalike().MatchString(name), reference().MatchString(name), m.isUnder("labels", "matchLabels", "nodeSelector", "podLabels"):
		return false
	case strings.Contains(m.text, "://") && !strings.Contains(m.text, " "):
		return randomWord().MatchString(m.text) && !oauthEndpoint().MatchString(m.text)
	case address().MatchString(name):
		return false
	case strings.HasSuffix(name, "key") && keyName().MatchString(m.text):
		return false
	case name == "credentials" && m.isUnder("authorization"), strings.HasSuffix(name, "authorization.credentials"):
		return true
	case strings.HasSuffix(name, "secret") && !secretItself().MatchString(name), strings.HasSuffix(name, "credentials"):
		return !objectName().MatchString(m.text)
	case endsInSecret().MatchString(m.name):
		return true
	}
	return m.isHeld() && !describes().MatchString(name) && !keyName().MatchString(m.text) && strings.Trim(m.text, "0123456789") != ""
}

// showsSecret reports whether a text has a secret in it, whatever its key.
func showsSecret(text string) (found bool) {
	replaceInText(nil, text, func(m match) string {
		found = found || m.text == text || !indirection().MatchString(m.text) && m.isSecret()
		return ""
	})
	return found
}

func (m match) isUnder(keys ...string) bool {
	return len(m.path) > 1 && slices.Contains(keys, m.path[len(m.path)-2])
}

// isHeld reports whether m is an entry of a map of secrets, or of that map's data.
func (m match) isHeld() bool {
	parent := len(m.path) - 2
	if m.isUnder("data") {
		parent--
	}
	if parent < 0 || strings.Contains(m.path[parent], "/") { // a manifest's name says nothing of its fields
		return false
	}
	return holder().MatchString(m.path[parent]) && (!strings.HasPrefix(m.path[parent], "secure") || m.path[parent] == "secureJsonData")
}
