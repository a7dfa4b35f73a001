package diff

import (
	"encoding/base64"
	"fmt"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
)

// secrets adds to the run's what the values and the rendered Secrets of both sides hold.
func (p *pair) secrets() *redact.Secrets {
	known := p.runSecrets.Copy()
	collect := func(tree values.Map) {
		redact.Replace(nil, tree, func(secret string) string {
			known.Add(secret)
			return secret
		})
	}
	for _, s := range []side{p.old, p.new} {
		if s.component != nil {
			collect(s.component.Tree())
		}
		for _, data := range s.secretData() {
			collect(values.Map{"stringData": data})
		}
	}
	return known
}

// secretData returns the plain content of each Secret that changes.
func (s side) secretData() (out []values.Map) {
	for _, o := range s.objects {
		if o.Kind() == "Secret" {
			out = append(out, values.Merge(o.Map("stringData"), decoded(o.Map("data"))))
		}
	}
	return out
}

// addValuesInSecrets notes each value that the chart writes somewhere into a Secret.
func (p *pair) addValuesInSecrets(known *redact.Secrets) {
	for _, s := range []side{p.old, p.new} {
		if data := s.secretData(); len(data) > 0 {
			content := fmt.Sprint(data)
			values.MapStrings(s.component.Tree(), func(text string) string {
				if len(text) > 3 && strings.Contains(content, text) {
					known.Add(text)
				}
				return text
			})
		}
	}
}

// unhideable names the values from a Secret that change, and have a part that no search finds where a chart has copied it.
func (p *pair) unhideable() (paths []string) {
	old := p.old.component
	if old == nil {
		return nil
	}
	for _, path := range old.FromSecrets {
		was, had := values.Get(old.Values, path)
		now, _ := values.Get(p.new.component.Values, path)
		if had && !values.Equal(was, now) && !redact.IsSearchable(was) {
			paths = append(paths, path.String())
		}
	}
	return paths
}

// hiddenAndChanged replaces a secret that only the new side has.
const hiddenAndChanged = "(hidden+changed)"

// hider takes the secrets out of objects. It must see an object's old side before its new one.
type hider struct {
	known *redact.Secrets
	// old holds the secrets that the old side has shown so far.
	old map[string]bool
}

func newHider(known *redact.Secrets) hider { return hider{known: known, old: map[string]bool{}} }

func (h hider) hideOld(o object.Object) any {
	return h.hide(o, func(secret string) string {
		h.old[secret] = true
		return redact.Hidden
	})
}

func (h hider) hideNew(o object.Object) any {
	return h.hide(o, func(secret string) string {
		if h.old[secret] {
			return redact.Hidden
		}
		return hiddenAndChanged
	})
}

// hide returns a copy of o with each secret passed through replacement.
func (h hider) hide(o object.Object, replacement func(secret string) string) any {
	replace := func(text string) string {
		if strings.HasPrefix(text, "(hidden") || text == randomValue {
			return text
		}
		return replacement(text)
	}
	tree := values.DeepCopy(o)
	values.Visit(tree, func(path values.Path, v any) {
		fields, _ := v.(values.Map)
		isSecretData := o.Kind() == "Secret" && len(path) == 1 && path[0] != "metadata"
		for key, value := range fields {
			// A checksum of a Secret would let a weak one be guessed.
			if isSecretData || strings.HasPrefix(key, "checksum/") {
				fields[key] = replace(fmt.Sprint(value))
			}
		}
	})
	return values.MapStrings(redact.Replace(nil, tree, replace), func(text string) string { return h.known.Replace(text, replace) })
}

func decoded(data values.Map) values.Map {
	return values.MapStrings(data, func(text string) string {
		plain, _ := base64.StdEncoding.DecodeString(text) // what does not decode is hidden as it stands
		return string(plain)
	}).(values.Map)
}
