package imageref

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
)

var digest = "sha256:" + strings.Repeat("0", 64)

func TestSplit(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		image string
		want  [2]string
	}{
		{"busybox", [2]string{"busybox", ""}},
		{"example.com:5000/a", [2]string{"example.com:5000/a", ""}},
		{"example.com:5000/a/b:v1", [2]string{"example.com:5000/a/b", "v1"}},
		{"a@" + digest, [2]string{"a", "@" + digest}},
		{"a:1@" + digest, [2]string{"a", "1@" + digest}},
		{"$(IMAGE):1", [2]string{"$(IMAGE):1", ""}},
	} {
		t.Run(tc.image, func(t *testing.T) {
			t.Parallel()
			name, version := Split(tc.image)
			assert.Equal(t, tc.want, [2]string{name, version})
		})
	}
}

func TestMirrored(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, want string }{
		{"nvcr.io/nvidia/driver:1", "m.example/p/nvcr.io/nvidia/driver:1"},
		{"quay.io", "m.example/p/quay.io"},
		{"busybox:1.36", "m.example/p/docker.io/busybox:1.36"},
		{"bitnami/kubectl", "m.example/p/docker.io/bitnami/kubectl"},
		{"Host:5000/a@" + digest, "m.example/p/host-5000/a@" + digest},
		{"m.example/p/own", "m.example/p/own"},
		{"m.example/pp/other", "m.example/p/m.example/pp/other"},
		{"", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, tc.want, Mirrored("m.example/p", tc.name))
		})
	}
}

func TestCheckPrefix(t *testing.T) {
	t.Parallel()
	for _, good := range []string{"m.example", "localhost:5000/a/b"} {
		assert.NoError(t, CheckPrefix(good))
	}
	for _, bad := range []string{"mirror", "https://m.example", "m.example/A", "m.example/a:1", "m.example/a b", "{{ x }}"} {
		assert.Error(t, CheckPrefix(bad), bad)
	}
}

func TestRepoint(t *testing.T) {
	t.Parallel()
	read := func(text string) (o object.Object) {
		require.NoError(t, yamlfile.Reader{}.Decode([]byte(text), (*values.Map)(&o)))
		return o
	}
	const pod, policy = "{apiVersion: v1, kind: Pod, spec: ", "{apiVersion: mellanox.com/v1, kind: Policy, spec: "
	const driver = "{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, spec: "
	for _, tc := range []struct{ before, after string }{
		{pod + "{containers: [{image: a, args: [--x-image, q.io/b, --y-image=q.io/c]}]}}", pod + "{imagePullSecrets: [{name: s}], " +
			"containers: [{image: m.io/docker.io/a, args: [--x-image, m.io/q.io/b, --y-image=m.io/q.io/c]}]}}"},
		{policy + "{a: {repository: q.io, image: b}}}", policy + "{a: {repository: m.io/q.io, image: b, imagePullSecrets: [s]}}}"},
		{"{spec: {a: {repository: q.io, image: b}}}", "{spec: {a: {repository: m.io/q.io, image: b}}}"},
		{"{spec: {sideImage: {registry: q.io, repository: a/b}}}", "{spec: {sideImage: {registry: m.io/q.io, repository: a/b}}}"},
		{driver + "{repository: m.io, image: a, gdrcopy: {repository: q.io, image: b}}}", driver +
			"{repository: m.io, image: a, imagePullSecrets: [s], gdrcopy: {repository: m.io/q.io, image: b}}}"},
	} {
		t.Run(tc.before, func(t *testing.T) {
			o := read(tc.before)
			for range 2 { // the second changes nothing
				Repoint(o, "m.io", "s")
				assert.Equal(t, read(tc.after), o)
			}
		})
	}
}

func TestAnOperatorsVariableWithoutATagGetsTheOperators(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ operator, variable, want string }{
		{"q.io/a/operator:v1", "q.io/a/init", "q.io/a/init:v1"},
		{"q.io/a/operator:v1@" + digest, "q.io/a/init", "q.io/a/init:v1"},
		{"m.io/q.io/a/operator:v1", "q.io/a/init", "q.io/a/init:v1"},
		{"q.io/a/operator@" + digest, "q.io/a/init", "q.io/a/init"},
		{"q.io/a/operator:v1", "q.io/a/init:v2", "q.io/a/init:v2"},
		{"q.io/a/operator:v1", "q.io/b/init", "q.io/b/init"},
	} {
		t.Run(tc.operator+" "+tc.variable, func(t *testing.T) {
			t.Parallel()
			uses := In(values.Map{"image": tc.operator, "env": []any{values.Map{"name": "INIT_IMAGE", "value": tc.variable}}})
			assert.Equal(t, tc.want, uses[0].Image)
		})
	}
}

func TestAnImagePathMayHoldAListOfVariables(t *testing.T) {
	t.Parallel()
	env := func(image string) values.Map {
		return values.Map{"env": []any{values.Map{"name": "INIT_IMAGE", "value": image}, values.Map{"name": "MODE", "value": "a/b"}}}
	}
	paths := componentspec.Images{Paths: map[string]string{"env": ""}}
	tree := env("q.io/init")
	assert.Equal(t, env("m.io/q.io/init"), Changes(tree, paths, nil, "m.io", ""))
	assert.Equal(t, env("q.io/init"), tree)
	assert.Empty(t, Changes(tree, paths, nil, "", "secret"))
}
