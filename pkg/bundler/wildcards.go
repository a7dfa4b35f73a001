package bundler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
)

// replaceWildcards comes after findGates, and before schedule adds to the lists.
func (b *build) replaceWildcards() error {
	if !b.ReplaceWildcards {
		return nil
	}
	usual := componentspec.SafeReplacement(nil, b.gates)
	if len(usual) == 0 {
		return hint.Errorf("--replace-wildcards would tolerate nvidia.com/gpu, which is a gate here").WithHint("give the gate a key of its own")
	}
	var replaced []string
	for _, p := range b.parts {
		for _, r := range b.wildcardsOf(p) {
			values.Set(p.tree, r.Path, r.Value)
			name := fmt.Sprintf("%s:%s", p.Name, r.Path)
			if on, isSwitch := r.Value.(bool); isSwitch {
				name += fmt.Sprintf(" (now %t)", on)
			}
			replaced = append(replaced, name)
		}
	}
	if len(replaced) == 0 {
		return errors.New("--replace-wildcards has no effect: drop it, as no list of the recipe's own has a wildcard that passes a gate")
	}
	b.Notes = append(b.Notes, fmt.Sprintf("replaced the wildcards with %s at %s", usual[0], strings.Join(replaced, ", ")))
	return nil
}

// wildcardsOf leaves out what --values and the --set flags gave: those are refused, never rewritten.
func (b *build) wildcardsOf(p *part) []componentspec.Replacement {
	return slices.DeleteFunc(p.Traits.WildcardReplacements(p.tree, b.gates), func(r componentspec.Replacement) bool {
		_, given := values.Get(b.own[p.Name], r.Path)
		return given
	})
}

// offerReplacement adds the flag to a refusal of NVIDIA's files, where it would help.
func (b *build) offerReplacement(refusal error) error {
	fromNVIDIA := b.anyPart(func(p *part) bool { return p.Traits.FromNVIDIA })
	if refusal == nil || !fromNVIDIA || !b.anyPart(func(p *part) bool { return len(b.wildcardsOf(p)) > 0 }) {
		return refusal
	}
	return hint.Wrap(refusal).WithHint("or add --replace-wildcards, which tolerates nvidia.com/gpu in the place of all the recipe's wildcards")
}
