package values

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func apply(a Assignments) (Map, error) {
	tree := Map{"a": Map{"list": []any{"x"}}}
	return tree, a.Apply(func(string) (Map, error) { return tree, nil })
}

func TestAssignments(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		given Assignments
		path  string
		want  any
	}{
		{Assignments{Typed: []string{"c:n=1"}}, "n", int64(1)},
		{Assignments{String: []string{"c:n=1"}, Typed: []string{"c:n=2"}}, "n", "1"},
		{Assignments{JSON: []string{"c:n=9007199254740993"}}, "n", int64(9007199254740993)},
		{Assignments{JSON: []string{`c:nodeSelector={"a":1.5,"b":true}`}}, "nodeSelector", Map{"a": "1.5", "b": "true"}},
		{Assignments{Typed: []string{`c:labels."a.b/c"=1`}}, "labels", Map{"a.b/c": "1"}},
		{Assignments{Typed: []string{"c:a.list[1]=y"}}, "a.list", []any{"x", "y"}},
	} {
		tree, err := apply(c.given)
		require.NoError(t, err)
		got, _ := Get(tree, MustPath(c.path))
		assert.Equal(t, c.want, got)
	}
}

func TestBadAssignments(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ arg, want string }{
		{"a=1", "write it as COMPONENT:PATH=VALUE"},
		{"c:b=1,2", "write a comma"},
		{`c:"b=1`, "inside a quote"},
		{"c:b=1,d:e=2", "starts a second component"},
		{"c:a.list[3]=y", "leaves empty entries"},
		{"c:a.list.b=1", "does not fit"},
		{"c:nodeSelector.a.b=1", "a dot splits the label"},
		{"c:podLabels.nvidia.com/gpu=1", "a dot splits the label"},
		{"c:podLabels.app.kubernetes.io/x=1", "a dot splits the label"},
	} {
		t.Run(tc.arg, func(t *testing.T) {
			t.Parallel()
			_, err := apply(Assignments{Typed: []string{tc.arg}})
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

// Whatever the flags build must be a tree of the documented types, and the same each time.
func FuzzAssignments(f *testing.F) {
	f.Add(`c:a."b.c"=1`, `c:a.d[0].b={"c":null,"big":9007199254740993,"whole":2}`)
	f.Fuzz(func(t *testing.T, typed, json string) {
		given := Assignments{Typed: []string{typed}, JSON: []string{json}}
		tree, err := apply(given)
		if err != nil {
			return
		}
		again, err := apply(given)
		require.NoError(t, err)
		require.Equal(t, tree, again)
		Visit(tree, func(path Path, v any) {
			switch v := v.(type) {
			case nil, bool, string, int64, Map, []any:
			case float64:
				require.False(t, v == math.Trunc(v) && math.Abs(v) <= 1<<53, "%s is a whole number in a float", path)
			default:
				t.Fatalf("%s has the type %T", path, v)
			}
		})
	})
}
