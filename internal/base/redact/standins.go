package redact

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// StandIns hide secrets in values that are saved in order to be compared later. Each secret gets a number, so that equal values
// stay equal and others differ, and nothing can be worked out from it. Call Keep first, then Learn and Add, and then the rest.
// The zero value is ready to use. They are not safe for concurrent use.
type StandIns struct {
	numbers map[string]int
	// harmless only look like secrets.
	harmless map[string]bool
	known    Secrets
	// wholes are secrets for certain, and are hidden wherever one is a whole value, however short.
	wholes map[string]bool
}

var standIn = regexp.MustCompile(`\(secret-\d+\)`)

// HasStandIn reports whether a secret was taken out of a value.
func HasStandIn(value any) bool { return standIn.Match(values.JSON(value)) }

// CollectStandIns notes each stand-in in tree as a secret.
func (s *Secrets) CollectStandIns(tree values.Map) {
	for _, found := range standIn.FindAll(values.JSON(tree), -1) {
		s.Add(string(found))
	}
}

// Keep notes values that are no secret, and that others are compared with.
func (s *StandIns) Keep(tree values.Map) {
	each(tree, func(m match) { set(&s.harmless, m.text, true) })
	values.MapStrings(tree, func(text string) string {
		s.known.Public(text)
		return text
	})
}

// Public notes names that have to stay whole. A secret that is one of them is hidden only under its own key.
func (s *StandIns) Public(names ...string) { s.known.Public(names...) }

// Learn notes the likely secrets in tree, so that they are hidden under any other key too.
func (s *StandIns) Learn(tree values.Map) {
	for _, m := range s.secretsIn(tree) {
		s.Add(m.text)
	}
}

// Add notes a secret.
func (s *StandIns) Add(secret string) {
	s.For(secret)
	s.known.Add(secret)
}

// AddCertain is Add for a text that the user has called a secret.
func (s *StandIns) AddCertain(secret string) {
	s.Add(secret)
	set(&s.wholes, secret, secret != "" && !indirection().MatchString(secret))
}

// hiddenNumber takes the place of a number that came from a Secret. A chart may not render with a text there.
const hiddenNumber = int64(9999)

// All takes each text and number in a value for a secret, and returns the value without them. A switch says too little.
func (s *StandIns) All(value any) any {
	switch value := value.(type) {
	case values.Map:
		out := values.Map{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			out[key] = s.All(value[key])
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = s.All(item)
		}
		return out
	case string:
		if value == "" {
			return value
		}
		s.Add(value)
		return s.For(value)
	case bool, nil:
		return value
	}
	s.Add(string(values.JSON(value)))
	return hiddenNumber
}

// For returns a secret's stand-in.
func (s *StandIns) For(secret string) string {
	if s.numbers[secret] == 0 {
		set(&s.numbers, secret, len(s.numbers)+1)
	}
	return fmt.Sprintf("(secret-%d)", s.numbers[secret])
}

// secretsIn returns them in a fixed order, so that the same values always get the same numbers.
func (s *StandIns) secretsIn(tree values.Map) (found []match) {
	each(tree, func(m match) {
		if !s.harmless[m.text] && !standIn.MatchString(m.text) && !slices.ContainsFunc(m.path, placesPods) {
			found = append(found, m)
		}
	})
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(a.path.String(), b.path.String()) })
	return found
}

// placesPods picks the keys whose values are matched against nodes, which show them to anyone.
func placesPods(key string) bool {
	return values.IsTolerationsKey(key) || slices.Contains([]string{"nodeSelector", "nodeSelectors", "affinity", "matchLabels"}, key)
}

// In returns a copy of tree without its likely secrets, and without the known ones under any other key.
func (s *StandIns) In(tree values.Map) values.Map {
	secrets := map[[2]string]string{}
	for _, m := range s.secretsIn(tree) {
		secrets[[2]string{m.path.String(), m.text}] = s.For(m.text)
	}
	hide := func(m match) string { return cmp.Or(secrets[[2]string{m.path.String(), m.text}], m.text) }
	masked := replace(nil, tree, func(m match) string {
		if hidden := hide(m); hidden != m.text {
			return hidden
		}
		return replaceInText(m.path, m.text, hide)
	})
	return s.search("", tree, masked).(values.Map)
}

// search hides the known secrets in masked, which was made from original and stands under key.
func (s *StandIns) search(key string, original, masked any) any {
	if placesPods(key) {
		return values.Copy(original)
	}
	switch masked := masked.(type) {
	case values.Map:
		for key, item := range masked {
			masked[key] = s.search(key, values.At[any](original.(values.Map), key), item)
		}
	case []any:
		for i, item := range masked {
			masked[i] = s.search(key, original.([]any)[i], item)
		}
	case string:
		if _, wasText := original.(string); !wasText && !standIn.MatchString(masked) { // a number that is a setting
			return original
		}
		return s.Text(masked)
	}
	return masked
}

// Text returns text without the known secrets.
func (s *StandIns) Text(text string) string {
	switch {
	case s.known.public[text]:
		return text
	case s.wholes[text]:
		return s.For(text)
	}
	// Secrets.Replace takes a stand-in for a URL's password, unless it starts like Hidden.
	const marked = "(hidden:"
	text = s.known.Replace(strings.ReplaceAll(text, "(secret-", marked), func(spelling string) string {
		if number := cmp.Or(s.numbers[spelling], s.numbers[strings.Trim(spelling, `\"'`)]); number > 0 {
			return fmt.Sprint(marked, number, ")")
		}
		return Hidden
	})
	return strings.ReplaceAll(text, marked, "(secret-")
}

// Hide is Text for a message, which nothing is compared with.
func (s *StandIns) Hide(message string) string { return s.known.Hide(message) }

func set[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
