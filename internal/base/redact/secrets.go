package redact

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"aicr.example/aicr/internal/base/values"
)

// Secrets are those that one run has read. Whatever reads values adds to them, and others' text passes through Hide.
// They are safe for concurrent use. A nil *Secrets learns nothing, and hides only a URL's password.
type Secrets struct {
	mu sync.Mutex
	// replacements has what to print for each spelling of a secret.
	replacements map[string]string
	public       map[string]bool
}

type contextKey struct{}

// Into returns a context that carries s to the code that reads bundles and records.
func (s *Secrets) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, s)
}

// From returns the run's secrets, or nil.
func From(ctx context.Context) *Secrets {
	s, _ := ctx.Value(contextKey{}).(*Secrets)
	return s
}

// Collect notes the likely secrets in a tree of values. The keys above them are public.
func (s *Secrets) Collect(tree values.Map) {
	each(tree, func(m match) {
		s.Public(m.path...)
		s.Add(m.text)
		key := m.path[len(m.path)-1]
		s.hideAs(key+"="+m.text, key+"="+Hidden)
		if plain, err := base64.StdEncoding.DecodeString(m.text); err == nil && slices.Contains(m.path, "data") && utf8.Valid(plain) {
			s.Add(string(plain))
		}
	})
}

// Public notes names that reports must be able to show. If a password is "grafana", blanking that word would only give it away.
func (s *Secrets) Public(names ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.public == nil {
		s.public = map[string]bool{}
	}
	for _, name := range names {
		s.public[name] = true
	}
}

// shortest keeps a word like "admin" from being blanked all over a report.
const shortest = 6

// Add notes a secret in each spelling that a program may quote it in. A short one is hidden only inside quotes.
func (s *Secrets) Add(secret string) {
	if secret == "" {
		return
	}
	s.hideAs(string(values.JSON(secret)), `"`+Hidden+`"`)
	for _, quote := range []string{`\"`, `"`, `'`} {
		s.hideAs(quote+secret+quote, quote+Hidden+quote)
	}
	if len(secret) < shortest {
		return
	}
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	inGo := unquoted(strconv.Quote(secret))
	for _, spelling := range []string{
		secret, inGo, unquoted(strconv.Quote(inGo)), unquoted(string(values.JSON(secret))),
		strings.ReplaceAll(secret, "'", "''"), strings.ReplaceAll(secret, "'", `'\''`),
		url.QueryEscape(secret), url.PathEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret)),
	} {
		s.hideAs(spelling, Hidden)
	}
	for line := range strings.Lines(secret) { // a message may indent a key, or quote a part of it
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			s.hideAs(line, Hidden)
		}
	}
}

// IsSearchable reports whether Hide would find every part of a value in any text: it has no switch, no number and no short word.
func IsSearchable(value any) bool {
	isLost := func(item any) bool { return !IsSearchable(item) }
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, isLost)
	case values.Map:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), isLost)
	case string:
		return len(value) >= shortest && !indirection().MatchString(value)
	}
	return value == nil
}

// shortestLine keeps the ordinary lines of a configuration file, like "enabled: true", from counting as secrets by themselves.
const shortestLine = 24

func (s *Secrets) hideAs(text, replacement string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacements == nil {
		s.replacements = map[string]string{}
	}
	s.replacements[text] = replacement
}

var urlPassword = regexp.MustCompile(`(://[^\s/:@\[]*:)([^\s/]+)@`)

// Hide returns text without the secrets, and without the password of any URL.
func (s *Secrets) Hide(text string) string {
	return s.Replace(text, func(string) string { return Hidden })
}

// Replace is Hide with what f returns for each secret in place of Hidden.
func (s *Secrets) Replace(text string, f func(secret string) string) string {
	if pairs := s.foundIn(text); len(pairs) > 0 {
		for i := 0; i < len(pairs); i += 2 {
			pairs[i+1] = strings.Replace(pairs[i+1], Hidden, f(pairs[i]), 1)
		}
		text = strings.NewReplacer(pairs...).Replace(text)
	}
	if !strings.Contains(text, "@") {
		return text
	}
	return urlPassword.ReplaceAllStringFunc(text, func(match string) string {
		if strings.Contains(match, ":(hidden") { // diff has a replacement of its own for one that changes
			return match
		}
		return urlPassword.ReplaceAllString(match, "${1}"+Hidden+"@")
	})
}

// Mask returns a copy of tree without its likely secrets, and without the known ones under any other key.
func (s *Secrets) Mask(tree values.Map) values.Map {
	return values.MapStrings(Mask(nil, tree), s.Hide).(values.Map)
}

// Arg wraps an argument of fmt.Sprintf, so that it is searched for secrets and the format's own words are not.
func (s *Secrets) Arg(value any) fmt.Formatter { return arg{s, value} }

type arg struct {
	secrets *Secrets
	value   any
}

func (a arg) Format(state fmt.State, verb rune) {
	fmt.Fprint(state, a.secrets.Hide(fmt.Sprintf(fmt.FormatString(state, verb), a.value)))
}

// Sprintf is fmt.Sprintf with each argument searched.
func (s *Secrets) Sprintf(format string, args ...any) string {
	searched := make([]any, len(args))
	for i, value := range args {
		searched[i] = s.Arg(value)
	}
	return fmt.Sprintf(format, searched...)
}

// Copy returns the secrets so far, for work that adds some of its own. No name is public to those.
func (s *Secrets) Copy() *Secrets {
	copied := &Secrets{}
	if s == nil {
		return copied
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	copied.replacements = maps.Clone(s.replacements)
	maps.DeleteFunc(copied.replacements, func(spelling, _ string) bool { return s.isPublic(spelling) })
	return copied
}

// CollectURLs notes the password of each URL in text, which a library may quote without the scheme.
func (s *Secrets) CollectURLs(text string) {
	for _, match := range urlPassword.FindAllStringSubmatch(text, -1) {
		s.Add(match[2])
		s.hideAs(":"+match[2]+"@", ":"+Hidden+"@")
	}
}

// foundIn returns each spelling that text has, the longest first, followed by its replacement.
func (s *Secrets) foundIn(text string) (pairs []string) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []string
	for spelling := range s.replacements {
		if strings.Contains(text, spelling) && !s.isPublic(spelling) {
			found = append(found, spelling)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, spelling := range found {
		pairs = append(pairs, spelling, s.replacements[spelling])
	}
	return pairs
}

// isPublic reports whether text is a public name, or some of the words that hyphens join in one.
func (s *Secrets) isPublic(text string) bool {
	for name := range maps.Keys(s.public) {
		if strings.Contains("-"+name+"-", "-"+text+"-") {
			return true
		}
	}
	return false
}
