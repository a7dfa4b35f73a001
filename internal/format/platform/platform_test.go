package platform_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/platform"
)

func parse[T any](t *testing.T, text string) (out T) {
	t.Helper()
	require.NoError(t, yamlfile.Reader{Name: "test"}.Decode([]byte(text), &out))
	return out
}

func TestUnder(t *testing.T) {
	t.Parallel()
	const a, b, c, otherA = "{name: A, value: a}", "{name: B, value: b}", "{name: C, value: c}", "{name: A, value: other}"
	for _, tc := range []struct {
		name                          string
		own, platform, defaults, want string
	}{
		{"own wins", "{x: 1}", "{x: 2, z: 3}", "{x: 4, w: 5}", "{x: 1, z: 3}"},
		{"all three lists", "{env: [" + c + "]}", "{env: [" + a + "]}", "{env: [" + b + "]}", "{env: [" + c + "," + b + "," + a + "]}"},
		{"own variable wins", "{env: [" + otherA + "]}", "{env: [" + a + "," + b + "]}", "{}", "{env: [" + otherA + "," + b + "]}"},
		{"default is replaced", "{}", "{env: [" + a + "]}", "{env: [" + otherA + "," + b + "]}", "{env: [" + a + "," + b + "]}"},
		{"own null wins", "{t: null}", "{t: {env: [" + a + "]}}", "{}", "{t: null}"},
		{"a plain list is whole", "{}", "{args: [a]}", "{args: [b]}", "{args: [a]}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			got := platform.Under(parse[values.Map](t, tc.own), parse[values.Map](t, tc.platform), parse[values.Map](t, tc.defaults))
			assert.Equal(t, parse[values.Map](t, tc.want), got)
		})
	}
}

func TestMissing(t *testing.T) {
	t.Parallel()
	p := parse[platform.Platform](t, "{name: p, values: {op: {x: 1, env: [{name: A, value: a}]}}, alternatives: [{op: {nri: true}}]}")
	for _, tc := range []struct {
		name       string
		final, own string
		want       []string
	}{
		{"nothing set", "{}", "{}", []string{"op:env", "op:x"}},
		{"all set, among more", "{op: {x: 1, env: [{name: B}, {name: A, value: a}]}}", "{}", nil},
		{"another value", "{op: {x: 1, env: [{name: A, value: b}]}}", "{}", []string{"op:env"}},
		{"the site's choice", "{op: {x: 1, env: [{name: A, value: b}]}}", "{op: {env: [{name: A, value: b}]}}", nil},
		{"an alternative", "{op: {nri: true}}", "{}", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			assert.Equal(t, tc.want, p.Missing(parse[platform.Values](t, tc.final), parse[platform.Values](t, tc.own)))
		})
	}
}

func TestDue(t *testing.T) {
	t.Parallel()
	rule := parse[platform.Rule](t,
		"{component: dra, path: root, when: {component: op, path: driver, is: false}, value: /, valueFrom: dir, otherwise: /run}")
	for _, tc := range []struct {
		name               string
		before, after, own string
		want               any
	}{
		{"no change", "{}", "{dra: {root: /run}}", "{}", nil},
		{"turned off", "{}", "{op: {driver: false}, dra: {root: /run}}", "{}", "/"},
		{"a folder", "{}", "{op: {driver: false, dir: /opt}}", "{}", "/opt"},
		{"usual folder", "{}", "{op: {driver: false, dir: /run}}", "{}", "/"},
		{"turned on", "{op: {driver: false}}", "{op: {driver: true}, dra: {root: /}}", "{}", "/run"},
		{"another value", "{}", "{op: {driver: false}, dra: {root: /mine}}", "{}", nil},
		{"set by hand", "{}", "{op: {driver: false}, dra: {root: /run}}", "{dra: {root: /run}}", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			value, due := rule.Due(parse[platform.Values](t, tc.before), parse[platform.Values](t, tc.after), parse[platform.Values](t, tc.own))
			if assert.Equal(t, tc.want != nil, due) && due {
				assert.Equal(t, tc.want, value)
			}
		})
	}
}

func TestBadCatalogsAreRefused(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ text, want string }{
		{"platforms: [{name: K3s}]", "invalid platform name"},
		{"platforms: [{name: a}, {name: a}]", "listed twice"},
		{"platforms: [{name: a, nodes: {label: 'a b'}}]", "invalid label"},
		{"platforms: [{name: a, values: {op: {}}}]", "has no values"},
		{"platforms: [{name: a, alternatives: [{}]}]", "empty alternative"},
		{"platforms: [{name: a, values: {op: {Skyhook/a: {x: 1}}}}]", "is a manifest"},
		{"platforms: [{name: a, values: {op: {tolerations: []}}}]", "--toleration"},
		{"platforms: [{name: a, unsupported: x, values: {o: {x: 1}}}]", "no effect"},
		{"follows: [{component: a}]", "needs component, path"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, yamlfile.Reader{Name: "test"}.Decode([]byte(tc.text), &platform.Catalog{}), tc.want)
		})
	}
}
