package unused

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

// nearest returns the known key that was likeliest meant, or nil. leaf is a value at or below the unknown key.
func nearest(keys values.Map, unknown, leaf values.Path) values.Path {
	parent := unknown[:len(unknown)-1]
	name := unknown[len(unknown)-1]
	siblings := values.At[values.Map](keys, parent...)
	// The whole path, with some levels left out before it.
	if deeper, found := endingIn(keys, leaf); found && len(leaf) > 1 {
		return deeper
	}
	// A slip of the finger.
	if sibling, found := suggest.Nearest(name, slices.Collect(maps.Keys(siblings)), max(2, len(name)/3)); found {
		if whole := slices.Concat(parent.Child(sibling), leaf[len(unknown):]); has(keys, whole) {
			return whole
		}
		return parent.Child(sibling)
	}
	// One level too many, as in the values of an umbrella chart.
	if shorter := slices.Concat(parent, leaf[len(unknown):]); len(leaf) > len(unknown) && has(keys, shorter) {
		return shorter
	}
	// The right name in the wrong place, or else whatever is spelled most like it.
	byText := map[string]values.Path{}
	var sameName []string
	values.Visit(keys, func(p values.Path, _ any) {
		byText[p.String()] = slices.Clone(p)
		if p[len(p)-1] == leaf[len(leaf)-1] {
			sameName = append(sameName, p.String())
		}
	})
	if sameName == nil {
		sameName = slices.Collect(maps.Keys(byText))
	}
	text, _ := suggest.Nearest(leaf.String(), sameName, math.MaxInt)
	return byText[text]
}

// endingIn returns the shortest known path whose last keys are those of tail. Of equals it takes the first in the alphabet.
func endingIn(keys values.Map, tail values.Path) (shortest values.Path, found bool) {
	values.Visit(keys, func(p values.Path, _ any) {
		if len(p) <= len(tail) || !p[len(p)-len(tail):].Equal(tail) {
			return
		}
		if !found || cmp.Or(len(p)-len(shortest), slices.Compare(p, shortest)) < 0 {
			shortest = slices.Clone(p)
			found = true
		}
	})
	return shortest, found
}

func has(keys values.Map, p values.Path) bool {
	_, found := values.Get(keys, p)
	return found
}
