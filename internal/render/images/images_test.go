package images

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

var digest = "sha256:" + strings.Repeat("0", 64)

func TestOf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		text string
		want []string
	}{
		{"spec: {containers: [{image: 'b:1'}, {image: 'a:1'}, {image: 'b:1'}]}", []string{"a:1", "b:1"}},
		{"spec: {args: [--config-reloader=example.com/a:1, --mode=a/b]}", []string{"example.com/a:1"}},
		{"spec: {env: [{name: AGENT_IMAGE, value: 'a:1'}]}", []string{"a:1"}},
		{"spec: {repository: example.com, image: a, version: v1}", []string{"example.com/a:v1"}},
		{"spec: {image: a, version: '" + digest + "'}", []string{"a@" + digest}},
		{"spec: {image: 'a:1', version: v2}", []string{"a:1"}},
		{"spec: {image: {repository: example.com/a, tag: v1}}", []string{"example.com/a:v1"}},
		{"spec: {args: [--worker-image, example.com/a:1, --pull-image, always]}", []string{"example.com/a:1"}},
		{"spec: {env: [{name: RELATED_IMAGE_A, value: 'a:1'}, {name: IMAGE_POLICY, value: Always}]}", []string{"a:1"}},
		{"spec: {initContainerImage: 'a:1', useImage: never}", []string{"a:1"}},
		{"{kind: ClusterPolicy, spec: {driver: {image: a, useNvidiaDriverCRD: true}, gds: {enabled: true, image: b}}}", nil},
		{"spec: {enabled: false, image: a}", nil},
		{"spec: {repository: example.com/not-an-image}", nil},
		{"{kind: ClusterPolicy, spec: {driver: {image: a}, vfioManager: {image: b}}}", []string{"a"}},
		{"{kind: ConfigMap, data: {a: '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {image: a}}'}}", []string{"a"}},
	} {
		var tree values.Map
		require.NoError(t, yamlfile.Reader{}.Decode([]byte(c.text), &tree))
		assert.Equal(t, c.want, Names(Of(tree)), c.text)
	}
}
