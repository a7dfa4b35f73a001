// Package suggest words the error for a name that is not among the known ones.
package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the quadratic distance computation; nobody mistypes a longer name.
const longestName = 256

// Nearest returns the known name that is fewest edits from name, if it takes no more than maxEdits.
func Nearest(name string, known []string, maxEdits int) (nearest string, found bool) {
	if len(name) > longestName {
		return "", false
	}
	for _, k := range slices.Sorted(slices.Values(known)) {
		edits := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k))
		if edits <= maxEdits {
			nearest = k
			found = true
			maxEdits = edits - 1
		}
	}
	return nearest, found
}

// Unknown returns the error for name, which should have been one of known.
func Unknown(what, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %.80q: there are none here", what, name)
	}
	nearest, _ := Nearest(name, known, math.MaxInt)
	if _, isClose := Nearest(name, known, max(2, len(nearest)/2)); isClose {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, nearest)
	}
	return fmt.Errorf("unknown %s %.80q: use one of %s", what, name, strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

// Find returns the item called name, or else the first that has it as an alias. For none, the error is Unknown's.
func Find[T any](what, name string, items []T, namesOf func(T) (name string, aliases []string)) (item T, err error) {
	var known []string
	for _, candidate := range items {
		own, _ := namesOf(candidate)
		if own == name {
			return candidate, nil
		}
		known = append(known, own)
	}
	for _, candidate := range items {
		if _, aliases := namesOf(candidate); slices.Contains(aliases, name) {
			return candidate, nil
		}
	}
	return item, Unknown(what, name, known)
}
