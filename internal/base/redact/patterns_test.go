package redact

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

func TestWhateverAPatternMatchesHasAClue(t *testing.T) {
	t.Parallel()
	patterns := []string{secretName().String(), holder().String()}
	for _, pattern := range credentials {
		patterns = append(patterns, "(?is)"+pattern)
	}
	dice := rand.New(rand.NewPCG(1, 1))
	for _, pattern := range patterns {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		require.NoError(t, err)
		for range 2000 {
			text := example(parsed.Simplify(), dice)
			require.True(t, hasClue(text), "%q, which %s matches, has no clue", text, pattern)
		}
	}
}

// example returns one of the shortest texts for a random choice among re's alternatives, with its letters in any case that re takes.
func example(re *syntax.Regexp, dice *rand.Rand) string {
	var text strings.Builder
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			for re.Flags&syntax.FoldCase != 0 && dice.IntN(2) == 0 {
				r = unicode.SimpleFold(r)
			}
			text.WriteRune(r)
		}
	case syntax.OpCharClass:
		bounds := re.Rune[2*dice.IntN(len(re.Rune)/2):]
		text.WriteRune(bounds[0] + dice.Int32N(bounds[1]-bounds[0]+1))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteRune('.')
	case syntax.OpAlternate:
		return example(re.Sub[dice.IntN(len(re.Sub))], dice)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			text.WriteString(example(part, dice))
		}
	}
	return text.String()
}
