package diff

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/render/chart"
)

func tree(t *testing.T, text string) values.Map {
	var out values.Map
	require.NoError(t, yamlfile.Reader{Exact: true}.Decode([]byte(text), &out))
	return out
}

// parsedPair returns a component in the namespace "home" that renders to the given objects before and after.
func parsedPair(t *testing.T, before, after []string) *pair {
	rendered := func(texts []string) side {
		s := side{component: &desired.Component{}}
		s.component.Namespace = "home"
		for _, text := range texts {
			s.docs = append(s.docs, chart.FromObject(tree(t, text)))
		}
		return s
	}
	p := &pair{old: rendered(before), new: rendered(after)}
	require.NoError(t, p.old.parse(&p.new))
	require.NoError(t, p.new.parse(&p.old))
	return p
}

func texts(changes []Change) (out []string) {
	for _, c := range changes {
		out = append(out, c.Text)
	}
	return out
}

func TestRandomFieldsAreMaskedOnBothSides(t *testing.T) {
	old, next := tree(t, "{a: 1, list: [1, 1], b: 1}"), tree(t, "{a: 2, list: [2, 2, 2], b: 2}")
	again := tree(t, "{a: 3, list: [3, 2, 3], b: 2}")
	maskDifferences(old, next, again)
	maskDifferences(next, next, again)
	assert.Equal(t, values.Map{"a": randomValue, "list": []any{randomValue, int64(1)}, "b": int64(1)}, old)
	assert.Equal(t, values.Map{"a": randomValue, "list": []any{randomValue, int64(2), randomValue}, "b": int64(2)}, next)
}
